# The editors that the tests drive, the checks of the two plugins, and the extension's package.
debian tmux chromium
conda_forge editors nvim=0.12.2 helix=25.07.1 stylua=2.5.2 selene=0.29.0
conda_forge code-server code-server=4.114.0
ln -sf "$CI_TOOLS"/editors/bin/{nvim,hx} "$CI_TOOLS/bin/"
# The package's own script takes whichever node is on PATH, and code-server needs the one that came with it.
printf '#!/bin/sh\nexec "%s/bin/node" "%s/share/code-server/out/node/entry.js" "$@"\n' \
  "$CI_TOOLS/code-server" "$CI_TOOLS/code-server" >"$CI_TOOLS/bin/code-server"
chmod +x "$CI_TOOLS/bin/code-server"

(
  cd clients/nvim
  "$CI_TOOLS/editors/bin/stylua" --check .
  "$CI_TOOLS/editors/bin/selene" --quiet --no-summary .
)
(
  cd clients/vscode
  PATH="$CI_TOOLS/code-server/bin:$PATH"
  [ node_modules/.package-lock.json -nt package-lock.json ] || npm ci --silent --no-audit --no-fund
  npm run --silent check
  npm run --silent package >/dev/null
)
