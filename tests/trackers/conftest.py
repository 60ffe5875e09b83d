import pytest

from trackers.brokered import Brokered
from trackers.fake_github import GitHub
from trackers.fake_linear import Linear


@pytest.fixture(params=["github", "linear"])
def tracker(request):
    tracker = {"github": GitHub, "linear": Linear}[request.param]()
    yield tracker
    tracker.close()
    assert not tracker.violations, tracker.violations[0]


@pytest.fixture
def broker(tracker, team):
    return Brokered(team, tracker)
