"""The broker, and the trackers that it mirrors into the board."""
