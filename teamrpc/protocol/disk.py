"""Making a write outlast a power cut."""

import fcntl
import os


def flush(descriptor: int) -> None:
    """On macOS `fsync` leaves the data in the drive's cache, and only F_FULLFSYNC empties that."""
    if (full_sync := getattr(fcntl, "F_FULLFSYNC", None)) is not None:
        try:
            fcntl.fcntl(descriptor, full_sync)
            return
        except OSError:
            pass  # Not every filesystem has it.
    os.fsync(descriptor)
