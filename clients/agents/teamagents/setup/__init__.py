"""`team setup`: changing a host's settings files so that its sessions join the team."""
