import os

import pytest

from harness import SERVER, Team


@pytest.fixture
def team(tmp_path):
    team = Team(tmp_path)
    yield team
    team.close()


@pytest.fixture(params=["in process", "server"])
def both_transports(request, team):
    """Runs a test twice: with the shell calling the methods itself, and through `TEAM_SERVER`."""
    if request.param == "server":
        team.shell_env["TEAM_SERVER"] = SERVER


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"a skip fails in CI: {report.longrepr}"
    return report
