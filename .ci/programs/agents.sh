# What `team run` drives, beyond the hosts themselves: their ACP adapters, and the agents that have ACP built in.
conda_forge hosts-node nodejs=24

agents_packages=(
  @agentclientprotocol/claude-agent-acp@0.117.1
  @agentclientprotocol/codex-acp@2.14.1
  pi-acp@0.0.34
  opencode-ai@1.19.5
  @qwen-code/qwen-code@0.24.4
  @github/copilot@1.0.102
)
if [ "$(cat "$CI_TOOLS/agents/.installed" 2>/dev/null)" != "${agents_packages[*]}" ]; then
  PATH="$CI_TOOLS/hosts-node/bin:$PATH" npm install --prefix "$CI_TOOLS/agents" --no-audit --no-fund --loglevel error \
    --save-exact "${agents_packages[@]}"
  echo "${agents_packages[*]}" >"$CI_TOOLS/agents/.installed"
fi
