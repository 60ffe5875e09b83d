"""Every param's name, so that the shell can tell one from a member's name without loading every method."""

# Written from the method table by `python -m teamrpc.protocol.reference`.
FIELD_NAMES = "acceptance alias assignee base blocked_by branches busy card cards changes commit cursor deadline description detail empty event exit failure for goal holder home id ids key kind label labels lane limit member milestone mine mode more name needs note on outcome output parent paths plan planning priority process question re read ready reason release remind replace repos retry_after rev scope_out seats sent show since state status step takeover text timeout title tmux_pane to verified verify wait".split()  # noqa: E501, SIM905  # fmt: skip
