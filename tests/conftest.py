import os
import signal

import pytest

from harness import SERVER, Team


def pytest_addoption(parser):
    parser.addoption("--store", choices=["sqlite", "postgresql"], default="sqlite", help="where `team` keeps its board")
    parser.addoption("--kills", type=int, default=20, help="how many processes the soak kills; the full one is 1000")
    parser.addoption("--cards", type=int, default=16, help="how many cards the soak's night has; the full one is 200")
    parser.addoption("--seed", type=int, default=1, help="what that night's plan and faults are drawn from")
    parser.addoption("--examples", type=int, default=25, help="how many runs the state machine makes")


def pytest_configure():
    # Under `nohup`, what the tests start would ignore a hang-up too. A handler is not inherited.
    if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
        signal.signal(signal.SIGHUP, lambda *_: None)


def pytest_collection_modifyitems(config, items):
    if config.getoption("store") != "sqlite":
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("sqlite")])
        items[:] = [item for item in items if not item.get_closest_marker("sqlite")]


@pytest.fixture(scope="session")
def postgres():
    from postgres import Postgres

    server = Postgres()
    yield server
    server.close()


@pytest.fixture
def database(postgres):
    """The URL of an empty database."""
    url = postgres.new_database()
    yield url
    postgres.drop_database(url)


@pytest.fixture
def team(tmp_path, request):
    shared = request.config.getoption("store") == "postgresql"
    chosen = {"TEAM_STORE": request.getfixturevalue("database")} if shared else {}
    team = Team(tmp_path)
    team.env |= chosen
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
