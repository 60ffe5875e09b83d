# The Team page: a browser, a font for its screenshot, an accessibility checker, and checks of its scripts and styles.
debian chromium fonts-inter
page_packages="axe-core@4.14.1 @biomejs/biome@2.6.12 typescript@7.1.2"
if [ "$(cat "$CI_TOOLS/page/.installed" 2>/dev/null)" != "$page_packages" ]; then
  npm install --silent --no-audit --no-fund --prefix "$CI_TOOLS/page" $page_packages
  echo "$page_packages" >"$CI_TOOLS/page/.installed"
fi
(cd clients/page && "$CI_TOOLS/page/node_modules/.bin/biome" ci --error-on-warnings)
"$CI_TOOLS/page/node_modules/.bin/tsc" --project clients/page
