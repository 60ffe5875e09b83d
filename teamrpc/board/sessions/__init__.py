"""How members come and go: by name, as seats, or inside an agent host."""
