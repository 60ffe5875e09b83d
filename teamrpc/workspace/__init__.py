"""Git and the files around a caller. It knows nothing of the board."""
