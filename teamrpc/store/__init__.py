"""Where the board is kept: transactions, named SQL, migrations and bells. Nothing else knows a database."""
