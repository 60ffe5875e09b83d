"""A scratch repository with a home of its own, so that none of the user's settings is read or written."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from teamrpc.protocol.refusal import Refusal

_KEPT = ("LANG", "LC_ALL", "LC_CTYPE", "TZ", "TERM", "COLORTERM", "NO_COLOR", "PYTHONPATH", "LD_LIBRARY_PATH")
_GIT_SETTINGS = """\
[user]
    name = demo
    email = demo@example.invalid
[core]
    pager = cat
"""


class Stage:
    def __init__(self, scratch: Path) -> None:
        self.root = scratch / "beacon"
        # This `team` and its Python come first, since neither need be on the user's PATH.
        own = [os.path.dirname(os.path.abspath(each)) for each in (sys.executable, sys.argv[0])]
        self.environ = {
            **{name: os.environ[name] for name in _KEPT if name in os.environ},
            **dict.fromkeys(("HOME", "TMPDIR"), str(scratch)),
            "PATH": os.pathsep.join([*own, *os.get_exec_path()]),
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        (scratch / ".gitconfig").write_text(_GIT_SETTINGS)
        (self.root / ".agents").mkdir(parents=True)
        self.git("init", "--initial-branch", "main")

    def git(self, *words: str) -> None:
        """Unlike `workspace.git`, it inherits no variable. Ctrl-C does not reach it."""
        try:
            done = subprocess.run(
                ["git", *words], cwd=self.root, env=self.environ, capture_output=True, start_new_session=True
            )
        except OSError as error:
            raise Refusal("git.missing", f"git could not be started: {error.strerror}", "install git") from None
        if done.returncode:
            raise Refusal("demo.failed", f"git {words[0]} failed: {done.stderr.decode(errors='replace').strip()}")


@contextmanager
def staged() -> Iterator[Stage]:
    with tempfile.TemporaryDirectory(prefix="team-demo-") as scratch:
        yield Stage(Path(scratch).resolve())
