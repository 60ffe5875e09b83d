"""Who may run the broker, where its token comes from, and where it never goes."""

import pytest

from harness import CONTRACT
from trackers.brokered import only_github, only_linear
from trackers.loopback import TOKEN, Loopback, Reply

KEYRING = f"""
import keyring.backend

class Kept(keyring.backend.KeyringBackend):
    priority = 1
    set_password = None

    def get_password(self, service, account):
        return {{("work", "linear"): "{TOKEN}", ("mail", "me"): "another secret"}}.get((service, account))
"""


@only_github
def test_only_the_owner_of_a_team_with_a_tracker_runs_it(team, tracker, broker):
    def refused(**options):
        return broker.once("--json", **options).json["error"]["id"]

    assert refused(id="api-core") == refused(id=None) == refused(CLAUDECODE="1") == "broker.caller"
    assert refused(TEAM_MODE="plan") == "mode.plan"
    assert refused(TEAM_SERVER="teamrpc") == "broker.server"
    team.use_tasks([])
    assert refused() == "broker.source"
    team.configure(tasks={"github": {"repo": "acme/../../user"}})
    assert refused() == "broker.file"
    assert tracker.requests == []


@only_github
def test_the_token_comes_from_either_variable(tracker, broker):
    assert "the token in GH_TOKEN" in broker.once(GITHUB_TOKEN="another").out
    assert broker.once("--json", GH_TOKEN="", GITHUB_TOKEN=f" {TOKEN}\n").json["issues"] == 0
    missing = broker.once(GH_TOKEN="", LINEAR_API_KEY=TOKEN)
    assert missing.code == 1
    assert "GH_TOKEN or GITHUB_TOKEN is not set" in missing.err
    broken = broker.once(GH_TOKEN=f"{TOKEN}\nX-Other: 1")
    assert "has a character that no token has" in broken.err
    assert TOKEN not in broken.err


@only_linear
def test_the_team_file_cannot_pick_another_secret_from_the_keyring(team, tracker, broker):
    (team.folder / "kept.py").write_text(KEYRING)
    env = {"LINEAR_API_KEY": "", "PYTHON_KEYRING_BACKEND": "kept.Kept", "PYTHONPATH": str(team.folder)}
    broker.configure(settings={**tracker.settings, "keychainService": "mail"})
    assert "keyring set mail linear" in broker.once(**env).err
    assert tracker.requests == []
    broker.configure(settings={**tracker.settings, "keychainService": "work"})
    run = broker.once(**env)
    assert run.code == 0
    assert "the token in the system keyring" in run.out


@only_github
@pytest.mark.parametrize(("status", "header"), [(301, "Location"), (200, "Link")])
def test_the_token_follows_no_pointer_to_another_host(tracker, broker, status, header):
    other = Loopback()
    target = f"{other.url}/repos/acme/beacon/issues"
    tracker.add(1)
    pointer = {header: f'<{target}>; rel="next"' if header == "Link" else target}
    tracker.meddle = lambda request, answer: Reply(status, answer().body, pointer)
    run = broker.once()
    other.close()
    assert "points to another host" in run.err
    assert other.requests == []


@only_github
def test_a_renamed_repository_on_an_enterprise_host_is_followed(tracker, broker):
    def moved(request, answer):
        assert request.path.startswith("/api/v3/repos/acme/")
        return "/former/" in request.path and Reply(301, {}, {"Location": request.path.replace("former", "beacon")})

    tracker.add(1)
    tracker.meddle = moved
    broker.configure(settings={"repo": "acme/former"})
    assert broker.once("--json", TEAM_TRACKER_URL=f"{tracker.url}/api/v3/").json["issues"] == 1


@only_github
def test_an_address_that_would_expose_a_secret_is_refused(tracker, broker):
    for url in (tracker.url.replace("//", "//me:secret@"), tracker.url.replace("http", "ftp"), "127.0.0.1"):
        run = broker.once(TEAM_TRACKER_URL=url)
        assert "TEAM_TRACKER_URL must be an https address" in run.err
        assert "secret" not in run.err
    run = broker.once(TEAM_TRACKER_URL=tracker.url.replace("http", "https"), SSL_CERT_FILE="not there")
    assert "the proxy or certificate settings cannot be used" in run.err
    assert tracker.requests == []


def test_a_token_that_the_tracker_repeats_reaches_neither_log_nor_store(team, tracker, broker):
    said = f"{TOKEN} is revoked"
    tracker.meddle = lambda *_: Reply(401, {"message": said, "errors": [{"message": said}]})
    broker.spawn()
    broker.says("[token] is revoked")
    assert TOKEN not in broker.log
    assert TOKEN.encode() not in broker.stored()


def test_a_verify_command_does_not_get_the_token(team, tracker, broker):
    broker.configure(verify="env")
    tracker.add(1)
    broker.start()
    run = team.shell("done", team.member("api-core").pull(), id="api-core", env=broker.env)
    assert run.code == 0
    gated = team.member("api-core").add()["id"]
    team.member("api-core").claim(gated)
    team.member("api-core").contract(gated, **{**CONTRACT, "verify": "env"})
    team.owner.approve(gated, rev=team.owner.card(gated)["rev"])
    team.member("api-core").start(gated)
    for output in (run.err, team.shell("review", gated, id="owner", env=broker.env).err):
        assert "PYTHON_KEYRING_BACKEND=" in output
        assert TOKEN not in output


@only_github
@pytest.mark.parametrize("backend", ["no.such.Keyring", "failing.Keyring"])
def test_a_keyring_that_cannot_work_is_a_refusal(team, tracker, broker, backend):
    (team.folder / "failing.py").write_text(
        "import keyring.backends.null\n"
        "class Keyring(keyring.backends.null.Keyring):\n"
        "    def get_password(self, *_): raise ConnectionRefusedError('no D-Bus')\n"
    )
    run = broker.once("--json", GH_TOKEN="", PYTHON_KEYRING_BACKEND=backend, PYTHONPATH=str(team.folder))
    assert run.json["error"]["id"] == "broker.token"
