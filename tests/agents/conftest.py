from pathlib import Path

import pytest

from hosts import Hosts, scratch_team


@pytest.fixture
def team():
    with scratch_team() as team:
        yield team


@pytest.fixture
def hosts(team):
    if not Path("/proc/self").exists():
        pytest.skip("what a host leaves running is found in /proc, which macOS lacks")
    hosts = Hosts(team)
    yield hosts
    hosts.close()
