"""Agent hosts as team members: their hooks, tools, set-up and seats."""
