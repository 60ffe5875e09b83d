from pathlib import Path

import pytest

from hosts import Hosts, scratch_team
from run.night import Night


@pytest.fixture
def night(team):
    return Night(team)


@pytest.fixture
def hosts():
    """For the real agents: `hosts.install_agent(NAME)` gives its scripted model, and `hosts.team` is its team."""
    if not Path("/proc/self").exists():
        pytest.skip("what an agent leaves running is found in /proc, which macOS lacks")
    with scratch_team() as team:
        yield (hosts := Hosts(team))
        hosts.close()
