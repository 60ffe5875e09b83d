"""Telling that a file has changed, without reading it each time."""

import os
import stat
import time

LARGEST_FILE = 64 * 1024 * 1024
ABSENT = "absent"


def stamp(path: str) -> str:
    try:
        status = os.stat(path)
    except OSError:
        return ABSENT
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def text_of(path: str) -> str:
    """The start of a small file; empty if there is none. A FIFO in its place does not block."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            data = os.read(descriptor, 120_000)
        finally:
            os.close(descriptor)
    except OSError:
        return ""
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        return data.decode("utf-16", "replace")
    return os.fsdecode(data.removeprefix(b"\xef\xbb\xbf"))


class Reading:
    """A file's bytes at one moment; with `fault` set, why there are none."""

    def __init__(self, path: str) -> None:
        from hashlib import sha256

        self.path = path
        self.data = b""
        self.fault = ""
        began = time.time_ns()
        seen = self._seen = stamp(path)
        try:
            status = os.stat(path)
            if not stat.S_ISREG(status.st_mode):
                self.fault = "it is not a regular file"
            elif status.st_size > LARGEST_FILE:
                self.fault = "it is larger than 64 MiB"
            else:
                with open(path, "rb") as file:
                    self.data = file.read()
            # A second save within the filesystem's clock tick would leave the stamp as it is.
            tick = 25_000_000 if status.st_ctime_ns % 1_000_000_000 else 2_100_000_000
            settled = abs(began - status.st_ctime_ns) > tick and stamp(path) == seen
        except OSError as error:
            self.fault = ABSENT if isinstance(error, (FileNotFoundError, NotADirectoryError)) else f"{error.strerror}"
            settled = True
        self.stamp = seen if settled else None
        """None if the file is so new that it could change again under the same stamp."""
        self.digest = self.fault or sha256(self.data).hexdigest()

    def is_current(self) -> bool:
        """It only compares stamps, so it is cheap enough to ask under the store's lock."""
        return stamp(self.path) == self._seen
