debian git zsh strace
command -v npm >/dev/null || debian nodejs npm
