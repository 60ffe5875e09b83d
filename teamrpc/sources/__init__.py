"""Where cards and settings come from: the team file, the task file, trackers, and git itself."""
