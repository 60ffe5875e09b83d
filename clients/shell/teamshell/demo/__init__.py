"""`team demo`: a night of `team run` in a scratch repository. Only the agents are scripted."""
