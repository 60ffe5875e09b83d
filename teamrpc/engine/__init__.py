"""Carrying out calls: one connection's requests, waits and notifications."""
