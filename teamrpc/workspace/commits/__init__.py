"""Questions about commits, which need no worktree: what they change, where they come from, and how they merge."""
