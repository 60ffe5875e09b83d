"""Parsing the team file and the task file."""
