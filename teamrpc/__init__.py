"""One board for the coding agents on a repository."""

__version__ = "0.1.0"
