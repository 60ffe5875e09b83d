"""The shared store, for many machines."""
