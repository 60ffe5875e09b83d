"""Taking in another tool's backlog as the board's own cards, as often as it changes there."""
