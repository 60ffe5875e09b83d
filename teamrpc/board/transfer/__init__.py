"""Export and import of the whole board."""
