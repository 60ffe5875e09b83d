"""What `team run` keeps on the board. The runner decides what follows an attempt, and these rules record it."""
