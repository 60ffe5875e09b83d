import json
import os
import re
import shutil
import sqlite3
import stat

import pytest

from harness import CONTRACT, PROJECT, TEAM, Team
from teamrpc.board.transfer import export_format
from teamrpc.store.base import migrations

HOSTILE = 'line one\nline "two" \u2028 \x1b[31m é 漢 🙂 \\n'


@pytest.fixture
def other(team):
    """A second repository, with an empty board."""
    other = Team(team.folder, "other")
    other.shell_env = team.shell_env
    yield other
    other.close()


def fill(team):
    """A board with a card in every lane, and a row of every type."""
    lead, api, billing = team.lead, team.member("api-core"), team.member("billing-core", team.worktree("billing"))
    for number in range(1, 9):
        lead.add(f"Task {number}", priority=number, description=HOSTILE, key=f"add {number}")
    lead.add("Waits", blocked_by=[3, "nowhere"], needs=["gpu"])
    for card in (1, 2):
        api.claim(card)
        api.contract(card, **CONTRACT)
        lead.approve(card, rev=lead.card(card)["rev"])
        api.start(card)
        api.done(card)
    lead.review(1, exit=0)
    billing.claim(3)
    team.commit("billing.py", "", team.folder / "billing")
    billing.done(3)
    billing.pull()
    lead.assign(5, to="api-core", note=HOSTILE)
    lead.block(6, kind="decision", note="which currency?")
    lead.drop(7)
    api.hold(["src/api", "docs"])
    api.ask("billing-core", question="what next?")
    api.ask("lead")
    billing.pause("2h")
    seat = team.connect(team.owner.runner(step="start", seats=["pi-1"], agents=["pi"])["identities"]["pi-1"])
    seat.attempt(8)
    seat.standing(tokens=2.0**40, cost=0.25, currency="USD")
    seat.outcome("crashed", reason="boom", retry_in=5)
    team.owner.runner(step="end", seats=["pi-1"])
    seat.client.close()
    lead.offer(8)
    record = {"where": "plan.md:1", "ref": "a", "id": "", "title": "Adopted", "state": "done"}
    lead.adopt(
        json.dumps([{"kind": "checklist", "path": "plan.md", "part": "", "prefix": "plan", "records": [record]}])
    )


def seen(team):
    """All that methods show of a board, but for the moment of looking."""
    owner = team.owner
    round = owner.round()
    return {
        "cards": [owner.show(id) for id in range(1, 10)],
        "list": owner.list(),
        "log": [event for event in owner.log()["events"] if event["kind"] != "imported"],
        "holds": owner.holds(),
        **{key: round[key] for key in ("agents", "needs_you", "lanes", "waiting", "counts")},
    }


def exported(team):
    run = team.shell("export")
    assert (run.code, run.err) == (0, "")
    return run.out


def rewritten(text, kind, id, /, **changes):
    lines = [json.loads(line) for line in text.rstrip("\n").split("\n")]
    next(line for line in lines if (line["type"], line.get("id")) == (kind, id)).update(changes)
    return "".join(f"{json.dumps(line)}\n" for line in lines)


def test_a_board_comes_back_equal(team, other, both_transports):
    fill(team)
    text = exported(team)
    assert {json.loads(line)["type"] for line in text.rstrip().split("\n")} == {"board", "end", *export_format.ROWS}
    run = other.shell("import", id="owner", stdin=text)
    assert re.fullmatch(r"imported 10 cards, 2 notes, \d+ messages, 2 holds, \d+ events\n", run.out), run
    assert exported(other) == text
    assert seen(other) == seen(team)
    assert other.owner.log()["events"][-1]["kind"] == "imported"


@pytest.mark.sqlite
@pytest.mark.sqlite
def test_the_team_carries_on_after_a_damaged_store_is_replaced(team):
    team.use_tasks([{"id": "m1"}, {"id": "m2", "blocked-by": "m1"}], seats=["api-core"])
    assert team.shell("next", id="api-core").lines[-1] == "team next: claimed m1"
    first = team.shell("add", "Once", "key", "k", "--json", id="lead").json
    assert team.shell("export", "board.jsonl").out == "exported the board to board.jsonl\n"
    assert stat.S_IMODE((team.root / "board.jsonl").stat().st_mode) == 0o600
    shutil.rmtree(team.store)
    assert team.shell("round").code == 0
    assert team.shell("import", "board.jsonl", id="lead").code == 0
    assert team.shell("done", "m1", id="api-core").code == 0
    assert team.shell("next", id="api-core").lines[-1] == "team next: claimed m2"
    assert team.shell("add", "Once", "key", "k", "--json", id="lead").json == first
    assert team.shell("add", "Another", id="lead").out == "added #2  Another\n"


def test_a_board_larger_than_a_frame_goes_in_parts(team, other, both_transports):
    card = team.lead.add()
    for number in range(24):
        team.lead.note(card, text=f"{number}" + "🙂" * 65_000)
    text = exported(team)
    assert len(text.encode()) > 5 * 2**20
    assert other.shell("import", "-", id="owner", stdin=text).code == 0
    assert exported(other) == text


def test_an_export_is_one_moment_however_long_it_takes_to_fetch(team):
    card = team.lead.add()
    for _ in range(6):
        team.lead.note(card, text="x" * 250_000)
    whole, first = exported(team), team.owner.snapshot()
    team.lead.note(card, text="later")
    rest = team.owner.snapshot(first["cursor"])
    assert (first["text"] + rest["text"], rest["cursor"]) == (whole, None)
    assert team.owner.refused("snapshot", first["cursor"]) == "export.cursor"


def test_only_the_lead_or_owner_imports_and_history_is_erased_only_when_told(team, other, both_transports):
    team.lead.add("Theirs")
    text = exported(team)
    other.lead.add("Ours")
    assert other.shell("import", "--json", id="api-core", stdin=text).json["error"]["id"] == "import.caller"
    assert other.shell("import", "--json", stdin=text).json["error"]["id"] == "caller.nobody"
    assert other.shell("import", "--json", id="lead", stdin=text).json["error"]["id"] == "import.history"
    assert other.owner.card(1)["title"] == "Ours"
    assert other.shell("import", "--replace", "--json", id="lead", stdin=text).json["counts"]["card"] == 1
    assert other.owner.card(1)["title"] == "Theirs"


def test_a_listener_keeps_its_name_and_hears_of_an_import(team, other):
    team.member("api-core")
    team.lead.send("api-core", text="from before")
    listener = other.connect("a session")
    listener.join("api-core")
    listener.listen("wake", changes=True)
    other.owner.restore(exported(team))
    listener.client.channel.tend()
    heard = dict(listener.client.inbound)
    assert heard["team/changed"]["more"]
    assert [mail["text"] for mail in heard["team/wake"]["mail"]] == ["from before"]
    assert other.connect("api-core").refused("inbox") == "name.taken"


def test_a_broken_import_names_its_fault_and_changes_nothing(team):
    fill(team)
    text = exported(team)
    lines = text.split("\n")
    broken = [
        ("", "import.incomplete", "empty"),
        ("\n".join(lines[:20]), "import.incomplete", "cut short"),
        (text[:-9], "import.line", "not JSON"),
        ("\n".join(lines[:-3] + lines[-2:]), "import.line", "should have"),
        (text + text, "import.line", "more after"),
        ("[1]\n", "import.line", "not an export"),
        ("[" * 100_000, "import.line", "line 1"),
        (text.replace('"version":2', '"version":3', 1), "import.line", "version 3"),
        (text.replace('"title":', '"title":"a","title":', 1), "import.line", "repeated"),
        (rewritten(text, "card", "2", id="1"), "import.line", "repeated"),
        (rewritten(text, "card", "4", holder=99), "import.line", "holder, 99"),
        (rewritten(text, "card", "4", holder=None), "import.line", "needs a holder"),
        (rewritten(text, "card", "4", rev="1"), "import.line", "rev"),
        (rewritten(text, "card", "4", rev=2**40), "import.line", "rev"),
        (rewritten(text, "card", "4", lane="doing"), "import.line", "lane"),
        (rewritten(text, "card", "4", title="a\nb"), "import.line", "one line"),
        (rewritten(text, "card", "4", title=None), "import.line", "title"),
        (rewritten(text, "card", "4", titel="a"), "import.line", "titel"),
        (rewritten(text, "card", "4", fields=[]), "import.line", "fields"),
        (rewritten(text, "card", "4", fields={"blocked_by": "12"}), "import.line", "a list"),
        (rewritten(text, "card", "3", work={"worktree": "/", "commit": "; true"}), "import.line", "commit"),
        (rewritten(text, "card", "6", block=None), "import.line", "must have a block"),
        (rewritten(text, "note", 1, text="\ud800"), "import.line", "text"),
        (rewritten(text, "note", 1, text="\0"), "import.line", "text"),
        (rewritten(text, "note", 1, at=float("nan")), "import.line", "seconds"),
        (rewritten(text, "member", 2, name="LEAD"), "import.line", "repeated"),
        (rewritten(text, "identity", "owner", member=1), "import.incomplete", "owner"),
        (rewritten(text, "hold", "docs", id="../docs"), "import.line", "plain path"),
        (rewritten(text, "hold", "docs", id="src", member=1), "import.holds", "two members"),
    ]
    for each, id, words in broken:
        refusal = team.owner.refusal("restore", each, replace=True)
        assert (refusal.id, words in refusal.message) == (id, True), (words, refusal.message)
    assert exported(team) == text


def test_an_import_is_no_way_round_the_gate(team):
    fill(team)
    text = exported(team)
    finished = {"lane": "done", "holder": None, "done_by": "api-core", "landed_at": 1}
    signer = {"member": 2, "by": "api-core", "at": 1}
    for card, changes in [
        ("2", finished),
        ("2", {**finished, "review": {**signer, "member": 1, "by": "lead", "exit": 1}}),
        ("2", {**finished, "review": {**signer, "exit": 0}}),
        ("2", {**finished, "done_by": None, "fields": {"status": "done"}}),
        ("2", {"approval": None}),
        ("2", {"approval": signer, "lane": "execute"}),
        ("1", {"approval": None}),
        ("4", {"contract": CONTRACT}),
    ]:
        assert team.owner.refused("restore", rewritten(text, "card", card, **changes), replace=True) == "import.gate"
    marked = rewritten(text, "card", "8", contract=CONTRACT, fields={"status": "done"})
    assert team.owner.refused("restore", marked, replace=True) == "import.gate"


def test_files_as_they_get_saved_and_files_that_are_no_export(team, other):
    fill(team)
    text = exported(team)
    assert other.shell("import", id="owner", stdin="\ufeff" + text.replace("\n", "\r\n\r\n").rstrip()).code == 0
    assert exported(other) == text
    for words, stdin in [((), text.encode("utf-16")), (("nowhere.jsonl",), ""), ((".",), "")]:
        run = other.shell("import", *words, "--replace", "--json", id="owner", stdin=stdin)
        assert (run.code, run.json["error"]["id"]) == (1, "import.file")
    assert team.shell("export", "no/folder", "--json").json["error"]["id"] == "export.file"
    assert team.shell("export", "--json").json["text"] == text


def test_a_line_that_never_ends_is_refused(team):
    header = exported(team).splitlines()[0]
    script = f"(echo '{header}'; yes | tr -d '\\n') | team import --json"
    error = json.loads(team.spawn(["bash", "-c", script], id="owner").communicate(timeout=60)[0])["error"]
    assert (error["id"], error["message"][:32]) == ("import.line", "line 2: it is longer than 64 MiB")


def test_the_longest_lines_that_a_board_can_hold_are_imported(team, other):
    lead, text = team.lead, "\x01" * 256 * 1024
    card = lead.add(description=text)
    lead.claim(card)
    lead.contract(card, **dict.fromkeys(CONTRACT, text))
    for number in range(10):
        lead.note(card, text=text, **({"key": "last"} if number == 9 else {}))
    assert other.shell("import", id="owner", stdin=exported(team)).code == 0
    assert other.owner.card(card)["description"] == text


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no /dev/full, as on macOS")
def test_an_export_to_a_full_disk_says_so(team):
    with open("/dev/full", "wb") as full:
        process = team.spawn([TEAM, "export"], stdout=full)
    errors = process.communicate()[1].decode()
    assert (process.returncode, "No space left" in errors, "Traceback" in errors) == (1, True, False)


def test_the_documented_format_is_the_real_one():
    page = (PROJECT / "docs/export.md").read_text()
    for kind, (shape, _) in export_format.ROWS.items():
        documented = re.findall(r"`([a-z_]+\??)`", re.search(rf"\| `{kind}` \| ([^:|]*)", page)[1])
        assert documented == [key + "?" * (key in shape.__optional_keys__) for key in shape.__annotations__]


def test_every_stored_column_is_exported_or_follows_from_those_that_are():
    derived = {
        "members": {"name_key", "unread", "nudged_at"},
        "mail": {"in_context"},
        "holds": {"path_key"},
        "cards": {
            "note_count",
            "waits_on",
            "unknown_blockers",
            "cycle",
            "stage",
            "sort_key",
            "pool",
            "watched",
            *("parent", "inherited", "orphan", "hurried", "open_children", "landed_children"),
            "unrecorded",
            "returned",
            "digest",
        },
    }
    schema = sqlite3.connect(":memory:")
    schema.executescript("".join(migrations(0)))
    tables = {name for (name,) in schema.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")}
    unexported = {"facts", "links", "blockers", "run_seats", "pauses", "signs"}
    assert tables == {*unexported, *(table for _, table in export_format.ROWS.values())}
    for shape, table in export_format.ROWS.values():
        columns = {name for (name,) in schema.execute("SELECT name FROM pragma_table_info(?)", [table])}
        assert columns - derived.get(table, set()) == set(shape.__annotations__)
    schema.close()
