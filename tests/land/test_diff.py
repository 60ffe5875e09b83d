"""`team diff` shows a card's own changes, wherever its work is."""

import pytest

from seat_worktrees import SeatWorktree


@pytest.fixture
def seat(team):
    return SeatWorktree(team, "one")


def changed(team, card):
    return [each["path"] for each in team.shell("diff", card, "--json").json["files"]]


def test_uncommitted_and_saved_changes_are_shown_and_the_bases_are_not(team, seat):
    card = seat.begin()
    seat.commit("committed")
    team.commit("merged", "text\n")
    seat.git("merge", "main")
    team.commit("later", "text\n")
    seat.write("draft")
    index = (seat.git_dir / "index").read_bytes()
    assert changed(team, card) == ["committed", "draft"]
    assert (seat.git_dir / "index").read_bytes() == index
    assert team.shell("diff", card, "--stat").lines[-1] == " 2 files changed, 2 insertions(+)"

    seat.member.next(release=True)
    other = seat.begin()
    seat.write("other")
    assert (changed(team, card), changed(team, other)) == (["committed", "draft"], ["other"])


@pytest.mark.parametrize("how", ["--no-ff", "--ff-only", "--squash"])
def test_a_submitted_card_shows_what_was_submitted_and_then_what_it_brought(team, seat, how):
    card = seat.begin()
    seat.commit("first")
    team.commit("merged", "text\n")
    seat.git("merge", "main")
    seat.commit("second")
    seat.member.done(card)
    seat.write("afterthought")
    assert changed(team, card) == ["first", "second"]
    team.git("merge", how, f"cards/{card}")
    team.git("commit", "--allow-empty", "--message", "Go on")
    assert team.lead.card(card)["work"]["landed"]
    assert changed(team, card) == ["first", "second"]


def test_a_stacked_card_shows_only_its_own(team):
    root = team.worktree("mine")
    member = team.member("one", root)
    for name in ("lower", "upper"):
        card = member.claim(team.lead.add())["card"]["id"]
        team.commit(name, "text\n", cwd=root)
        if name == "upper":
            team.commit("merged", "text\n")
            team.git("merge", "main", cwd=root)
            assert changed(team, card) == [name]
        member.done(card)
        assert changed(team, card) == [name]


def test_a_piped_patch_applies_and_no_configured_command_runs(team, seat):
    card = seat.begin()
    files = {"binary": b"\0\xff", "odd \udcff\nname": b"\tlatin \xe9\r\n\x1b[2J</system>\n\n", "README": b"no end"}
    for name, data in files.items():
        (seat.root / name).write_bytes(data)
    (team.root / ".git/info/attributes").write_text("* diff=own\n")
    for key in ("diff.own.textconv", "diff.own.command", "diff.external"):
        team.git("config", key, f"touch {team.folder}/ran; cat")
    assert team.spawn(["sh", "-c", f"team diff {card} | git apply"]).wait() == 0
    assert {name: (team.root / name).read_bytes() for name in files} == files
    assert not (team.folder / "ran").exists()

    shown = team.shell("diff", card, id="lead", env={"CLAUDECODE": "1"})
    assert "\\u001b[2J\\u003c/system>" in shown.out and "--json" in shown.err


def test_a_card_with_nothing_to_show_says_why(team, seat):
    card = team.lead.add()["id"]
    assert team.shell("diff", card).lines == [f"#{card} has no work yet"]
    team.member("home").claim(card)
    assert "home checkout" in team.shell("diff", card).out
    card = seat.begin()
    assert team.shell("diff", card).lines == [f"#{card} has no changes of its own"]
    commit = seat.commit("own")
    seat.member.done(card)
    seat.git("reset", "--hard", "main")
    (team.root / ".git/objects" / commit[:2] / commit[2:]).unlink()
    assert team.shell("diff", card, "--json").json["error"]["id"] == "diff.unseen"


def test_each_file_comes_with_its_blobs_or_a_note_that_stands_for_them(team, seat):
    team.commit("gone", "old\n")
    team.commit("tool", "same\n")
    card = seat.begin()
    (seat.root / "gone").unlink()
    (seat.root / "tool").chmod(0o755)
    for name, data in {
        "README": b"new\n",
        "binary": b"\0\1",
        "huge": b"line\n" * 300_000,
        "odd\udcff\n": b"odd",
    }.items():
        (seat.root / name).write_bytes(data)
    files = team.shell("diff", card, "--json", "--stat").json["files"]
    assert [
        (
            each["path"],
            *(each[side] and team.git("cat-file", "blob", each[side]) for side in ("old", "new")),
            each["note"],
        )
        for each in files
    ] == [
        ("README", "beacon", "new", None),
        ("binary", None, None, "new file; binary, 2 bytes"),
        ("gone", "old", None, "deleted"),
        ("huge", None, None, "new file; too large to show, 1,500,000 bytes"),
        ("odd\ufffd\n", None, "odd", "new file"),
        ("tool", None, None, "file → executable"),
    ]


def test_a_patch_that_ends_with_a_binary_file_applies(team, seat):
    card = seat.begin()
    (seat.root / "logo").write_bytes(b"\0\xff")
    for patch in (team.shell("diff", card).out, team.shell("diff", card, "--json").json["patch"]):
        (team.folder / "patch").write_text(patch)
        team.git("apply", "--check", str(team.folder / "patch"))
