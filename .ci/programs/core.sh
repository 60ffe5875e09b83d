debian git git-lfs zsh strace bubblewrap procps sqlite3 util-linux fusefat dosfstools
command -v npm >/dev/null || debian nodejs npm
[ -d "$CI_TOOLS/jsonrpc/node_modules/vscode-jsonrpc" ] ||
  npm install --silent --ignore-scripts --prefix "$CI_TOOLS/jsonrpc" vscode-jsonrpc@10.0.2
