"""Who is on the team, and who is there right now."""
