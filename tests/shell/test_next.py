import json
import signal

import pytest

from harness import FILE_SOURCE, TEAM

pytestmark = pytest.mark.usefixtures("both_transports")

CONTEXT = 'team beacon, session "beacon"'
TASK = "- id: m1\n  title: the task title\n"
USAGE = "usage: team next [--mine | --release] [--wait] [--json]"


@pytest.fixture
def pull(team):
    team.use_tasks(TASK, seats=["keeper", "other"], cadence="2s")
    return lambda *flags, id="keeper": team.shell("next", *flags, id=id)


def test_a_pull_and_its_renewal_print_the_same_three_lines(pull):
    for _ in range(2):
        run = pull()
        assert (run.code, run.out, run.err) == (0, f"{CONTEXT}\nm1  the task title\nteam next: claimed m1\n", "")


def test_the_block_has_each_field_that_is_set_in_order(team, pull):
    record = {"description": "first\nsecond", "needs": [], "repos": ["beacon"], "blocked-by": ["a", "b"]}
    record |= {"deadline": "2027-03-01", "milestone": "v1", "assignee": "keeper", "priority": 2, "status": "open"}
    team.write_tasks([{"id": "a", "status": "done"}, {"id": "b", "status": "done"}, {**record, "id": "m1"}])
    assert pull().lines[1:-1] == [
        "m1  A task",
        "  priority: 2",
        "  assignee: keeper",
        "  milestone: v1",
        "  deadline: 2027-03-01",
        "  blocked-by: a, b",
        "  repos: beacon",
        "  description: first",
        "    second",
    ]


def test_the_closing_lines_of_release_and_of_nothing(team, pull):
    pull()
    assert pull(id="other").lines == [CONTEXT, "team next: nothing is takeable"]
    assert pull("--mine", id="other").lines == [CONTEXT, "team next: nothing is assigned to you"]
    assert (team.root / ".agents/tasks.yaml").read_text() == TASK
    (team.root / ".agents/tasks.yaml").unlink()
    assert pull("--release").lines == [CONTEXT, "team next: released m1"]
    assert pull("--release").lines == [CONTEXT, "team next: nothing is held"]


def test_the_document_has_exactly_its_keys_in_order(pull):
    document = {
        "schema": {"name": "team.next", "version": 1},
        "format": 1,
        "dry_run": False,
        "status": "claimed",
        "action": "claim",
        "action_summary": "team next: claimed m1",
        "project": "beacon",
        "session": "beacon",
        "task": {"id": "m1", "title": "the task title"},
    }
    assert list(pull("--json").json.items()) == list(document.items())
    nothing = {"status": "none", "action": "none", "action_summary": "team next: nothing is takeable", "task": None}
    assert pull("--json", id="other").json == document | nothing
    released = {"status": "released", "action": "release", "action_summary": "team next: released m1"}
    assert pull("--release", "--json").json == document | released


def test_a_bad_record_is_reported_and_the_good_ones_serve(team, pull):
    team.write_tasks("- id: m1\n")
    run = pull()
    problem = "team next: m1 is not a task: title is required (.agents/tasks.yaml, line 1)"
    assert (run.code, run.out, run.err.splitlines()[0]) == (1, "", problem)
    team.write_tasks("- id: m1\n- id: m2\n  title: good\n")
    run = pull()
    assert (run.code, run.lines[-1], run.err) == (0, "team next: claimed m2", problem + "\n")


def configured(**keys):
    return lambda team: team.configure(**keys)


def without(name):
    return lambda team: (team.root / ".agents" / name).unlink()


@pytest.mark.parametrize(
    ("prepare", "caller", "line", "id"),
    [
        (None, "owner", "only a seat of this team pulls a task; this call is owner", "next.caller"),
        (None, "visitor", "only a seat of this team pulls a task; this call is visitor", "next.caller"),
        (None, "Keeper", "the state records pane", "next.caller"),
        (configured(seats=[{"name": "new"}]), "new", "no pane is recorded for seat new", "next.caller"),
        (configured(tasks={"path": "../x"}), "keeper", "tasks.path must stay inside the checkout", "next.file"),
        (without("team.yaml"), "keeper", "the team file is not there", "next.file"),
        (without("tasks.yaml"), "keeper", "the task file is not there", "next.missing"),
        (lambda team: team.write_tasks("id: m1\n"), "keeper", "the task file is not a list", "next.shape"),
        (lambda team: team.write_tasks("- title: x"), "keeper", "record 1 is not a task: id is required", "next.shape"),
        (
            configured(tasks={"source": "github", "github": {"repo": "a/b"}}),
            "keeper",
            "the broker is not running; the owner starts it with `team broker`",
            "next.broker",
        ),
    ],
)
def test_refusals(team, pull, prepare, caller, line, id):
    if prepare:
        prepare(team)
    plain, document = pull(id=caller), pull("--json", id=caller)
    assert (plain.code, plain.out, document.code) == (1, "", 1)
    assert plain.err.startswith(f"team next: {line}")
    assert document.json["schema"] == {"name": "team.error", "version": 1}
    assert (list(document.json["error"]), document.json["error"]["id"]) == (["id", "message", "repair"], id)
    assert "visitor" not in [agent["name"] for agent in team.owner.round()["agents"]]


@pytest.mark.parametrize(
    ("flags", "line"),
    [
        (["--mine", "--release"], "--mine and --release are not used together"),
        (["--wait", "--release"], "--wait and --release are not used together"),
        (["--wait"], "--wait needs tasks.cadence in the team file"),
        (["--wait", "--json"], "--wait and --json can't be used together"),
        (["soon"], 'unexpected "soon"'),
        (["--now"], 'unexpected "--now"'),
    ],
)
def test_bad_invocations_print_the_usage_and_take_nothing(team, pull, flags, line):
    team.configure(tasks=FILE_SOURCE)
    run = pull(*flags)
    assert (run.code, run.out, run.err.splitlines()[:2]) == (2, "", [f"team next: {line}", USAGE])
    assert team.owner.card("m1")["holder"] is None


def test_outside_a_checkout(team):
    plain, document = (team.shell("next", *flags, id="keeper", cwd=team.folder) for flags in ([], ["--json"]))
    assert (plain.code, document.code, document.json["error"]["id"]) == (2, 2, "next.not-a-repo")
    assert "not inside a git repository" in plain.err
    assert team.shell("next", "-h", cwd=team.folder).lines[0] == USAGE


def start_waiting(team):
    waiter = team.spawn([TEAM, "next", "--wait"], id="keeper")
    lines = [waiter.stdout.readline().decode() for _ in range(3)]
    assert lines == [f"{CONTEXT}\n", "team next: nothing is takeable\n", "team next: waiting every 2s\n"]
    return waiter


@pytest.mark.parametrize("event", ["added", "released", "landed"])
def test_a_waiter_prints_its_three_lines_once_and_then_the_block(team, pull, event):
    other = team.member("other")
    team.write_tasks({"added": "", "released": TASK, "landed": TASK + "  blocked-by: m0\n- {id: m0, title: x}"}[event])
    held = other.pull()
    waiter = start_waiting(team)
    if event == "added":
        team.write_tasks(TASK)
    elif event == "released":
        other.next(release=True)
    else:
        other.done(held)
    lines = waiter.communicate(timeout=30)[0].decode().splitlines()
    assert (waiter.returncode, lines[0], lines[-1]) == (0, "m1  the task title", "team next: claimed m1")


def test_a_wait_ends_on_a_signal_a_timeout_or_a_broken_read(team, pull):
    team.write_tasks("")
    waiter = start_waiting(team)
    waiter.send_signal(signal.SIGTERM)
    assert (waiter.communicate(timeout=30)[0], waiter.returncode) == (b"team next: stopped waiting\n", 0)
    assert pull("--wait", "--timeout", "0.1").code == 3
    waiter = start_waiting(team)
    team.write_tasks("- [")
    assert b"team next: the task file is not a list" in waiter.communicate(timeout=30)[1]
    assert waiter.returncode == 1


def test_many_pull_at_once_and_every_card_has_one_winner(team):
    team.use_tasks([{"id": f"m{number}"} for number in range(6)])
    pulls = [team.spawn([TEAM, "next", "--json"], id=f"agent-{number}") for number in range(8)]
    documents = [json.loads(each.communicate(timeout=120)[0]) for each in pulls]
    assert sorted(each["task"]["id"] for each in documents if each["task"]) == [f"m{number}" for number in range(6)]
    assert team.owner.round()["counts"]["execute"] == 6
