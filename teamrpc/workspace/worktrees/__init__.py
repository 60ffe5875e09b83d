"""A repository's worktrees, and putting a seat's on another branch without losing a file."""
