"""Overviews: the round, the log, and a member's own."""
