"""Mail between members, and the wakes that it causes."""
