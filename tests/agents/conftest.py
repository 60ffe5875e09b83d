import os
import shutil
import signal
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pytest

from harness import PATIENCE, Team
from hosts import Hosts


@pytest.fixture
def team():
    """Not under /tmp, which Codex's sandbox lets anything write, and with a path short enough for a socket."""
    team = Team(tempfile.mkdtemp(prefix="team-", dir="/var/tmp"))
    yield team
    team.close()
    deadline = time.monotonic() + PATIENCE
    while (left := _working_in(team.folder)) and time.monotonic() < deadline:
        time.sleep(0.1)
    for pid in left:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    shutil.rmtree(team.folder, ignore_errors=True)
    ours = [
        command
        for command in left.values()
        if b"/team\0" in command or b"teamagents" in command or b"teamrpc.server" in command
    ]
    assert not ours, "these outlived their host"


def _working_in(folder):
    """The command lines of the test's own processes, known by the scratch folder that they work in."""
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (process / "cwd").readlink().is_relative_to(folder):
                found[int(process.name)] = (process / "cmdline").read_bytes()
    return found


@pytest.fixture
def hosts(team):
    if not Path("/proc/self").exists():
        pytest.skip("what a host leaves running is found in /proc, which macOS lacks")
    hosts = Hosts(team)
    yield hosts
    hosts.close()
