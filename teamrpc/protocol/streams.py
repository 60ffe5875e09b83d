"""A program may be started with stdin, stdout or stderr closed, and the next file opened would take that place."""

import os
import sys


def open_missing() -> None:
    """Put the null device where a standard stream is closed."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.open(os.devnull, os.O_RDWR), mode))  # noqa: SIM115 (it stays open)
            os.set_inheritable(getattr(sys, name).fileno(), True)
