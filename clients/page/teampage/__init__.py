"""The Team page: the round in a browser."""
