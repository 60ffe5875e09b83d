"""The one way to make a worktree that works, and the one way to run a command in it."""
