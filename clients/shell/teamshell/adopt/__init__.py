"""`team adopt`: a reader for each kind of backlog, and the command that hands their records to the board."""
