"""Taking a card from backlog to landed."""
