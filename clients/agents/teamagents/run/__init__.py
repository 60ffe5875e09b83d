"""`team run`: unattended seats."""
