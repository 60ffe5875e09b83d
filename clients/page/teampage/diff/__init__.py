"""A card's changes, from git to HTML."""
