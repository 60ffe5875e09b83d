"""Cards: their fields, blockers and lanes, and the table of moves between lanes."""
