# The agent hosts that the tests run against mocks of their model APIs. pi needs a newer Node than Debian's.
debian tmux bubblewrap socat procps
conda_forge hosts-node nodejs=24

hosts_packages=(
  @anthropic-ai/claude-code@2.1.358
  @openai/codex@0.177.4
  @google/gemini-cli@0.72.0
  @earendil-works/pi-coding-agent@1.11.0
  typescript@7.1.2
  @types/node@24.10.1
  @biomejs/biome@2.6.12
)
if [ "$(cat "$CI_TOOLS/hosts/.installed" 2>/dev/null)" != "${hosts_packages[*]}" ]; then
  PATH="$CI_TOOLS/hosts-node/bin:$PATH" npm install --prefix "$CI_TOOLS/hosts" --no-audit --no-fund --loglevel error \
    --save-exact "${hosts_packages[@]}"
  echo "${hosts_packages[*]}" >"$CI_TOOLS/hosts/.installed"
fi

# The pi extension is checked against pi's own types, so a copy is put where the compiler finds those.
(
  export PATH="$CI_TOOLS/hosts/node_modules/.bin:$CI_TOOLS/hosts-node/bin:$PATH"
  cd clients/agents
  biome ci --error-on-warnings
  copy=$(mktemp --directory "$CI_TOOLS/hosts/check-XXXXXX")
  trap 'rm -r "$copy"' EXIT
  cp teamagents/pi/*.ts "$copy"
  cd "$copy"
  tsc --noEmit --strict --skipLibCheck --allowImportingTsExtensions --module preserve --target es2023 --types node ./*.ts
)
