"""What git shows of a card's work, in real repositories."""

import os
import random
import subprocess

import pytest

from teamrpc.protocol.refusal import Refusal
from teamrpc.workspace import git, landed
from teamrpc.workspace.landed import Finding, Submission
from teamrpc.workspace.landed.edits import Edit

LINES = "".join(f"line {number}\n" for number in range(1, 21))


class Repo:
    """One checkout, in which every commit is written in the same second, as a script's are."""

    def __init__(self, team):
        self.root, self.git = team.root, team.git
        team.env["GIT_AUTHOR_DATE"] = "2020-01-01T00:00:00Z"
        self.commit(a=LINES, b="one\ntwo\n", twice="x\ny\nz\n" * 2, image="\0old")

    def commit(self, *options, **files):
        """A file is given as its text, as the text to replace and its replacement, or as None to delete it."""
        for name, text in files.items():
            path = self.root / name
            if text is None:
                path.unlink()
            else:
                edited = path.read_bytes().decode().replace(*text, 1) if isinstance(text, tuple) else text
                path.write_bytes(edited.encode())
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", f"Change {list(files)}", *options)
        return self.git("rev-parse", "HEAD")

    def card(self, branch="card", on="main", **files):
        self.git("checkout", "--quiet", "-B", branch, on)
        commit = self.commit(**files)
        self.git("checkout", "--quiet", "main")
        return commit

    def squash(self, *branches):
        for branch in branches:
            self.git("merge", "--squash", branch)
            self.commit()
        self.git("reset", "--soft", f"HEAD~{len(branches)}")
        return self.commit()

    def find(self, **submissions):
        return landed.find(str(self.root), self.git("rev-parse", "main"), submissions).findings

    def of(self, commit, branch="card", start=None):
        return self.find(card=Submission(commit, branch, start)).get("card")


@pytest.fixture
def repo(team):
    return Repo(team)


def test_a_merged_commit_names_the_commit_of_the_base_that_brought_it(repo):
    first, second, waiting = repo.card("first", c="c"), repo.card("second", d="d"), repo.card("third", e="e")
    repo.git("merge", "--ff-only", "first")
    repo.git("merge", "second")
    merge = repo.git("rev-parse", "HEAD")
    repo.commit(f="f")
    commits = {"one": first, "two": second, "three": waiting, "elsewhere": "1" * 40}
    assert repo.find(**{card: Submission(commit, "third", None) for card, commit in commits.items()}) == {
        "one": Finding("landed", first, first),
        "two": Finding("landed", second, merge),
    }


def test_a_squash_of_several_cards_is_found_between_other_changes_to_their_files(repo):
    one = repo.card("one", a=("line 5\n", "five\n"), image="\0new", b=None, **{"odd \n\udcff*": "odd\n"})
    two = repo.card("two", a=("line 9\n", ""), twice=("z\n", "z\n\n\n"))
    repo.commit(a=("line 7\n", "seven\n"), twice="x\ny\nz\n" * 2 + "\n\n")
    into = repo.squash("one", "two")
    repo.commit(a=("five\n", "FIVE\n"), image="\0newer")
    found = repo.find(one=Submission(one, "one", None), two=Submission(two, None, None))
    assert found == {"one": Finding("landed", one, into), "two": Finding("landed", two, into)}


def test_a_card_that_is_picked_commit_by_commit_lands_with_the_last(repo):
    repo.card(a=("line 5\n", "five\n"))
    commit = repo.card(on="card", a=("line 15\n", "fifteen\n"))
    repo.commit(a=("line 10\n", "ten\n"))
    repo.git("cherry-pick", "card~1")
    assert repo.of(commit) is None
    repo.git("cherry-pick", "card")
    assert repo.of(commit) == Finding("landed", commit, repo.git("rev-parse", "main"))


@pytest.mark.parametrize("renamer", ["card", "main"])
def test_a_file_is_followed_through_renames(repo, renamer):
    repo.card(a=("line 5\n", "five\n"))
    repo.commit(a=("line 10\n", "ten\n"))
    repo.git("checkout", "--quiet", renamer)
    repo.git("mv", "a", "moved")
    repo.commit()
    repo.git("checkout", "--quiet", "main")
    commit = repo.git("rev-parse", "card")
    assert repo.of(commit) is None
    into = repo.squash("card")
    repo.git("mv", "moved", "again")
    repo.commit()
    assert repo.of(commit) == Finding("landed", commit, into)


def test_a_mode_is_a_change(repo):
    (repo.root / "a").chmod(0o755)
    commit = repo.card(a=("line 5\n", "five\n"))
    repo.commit(a=("line 5\n", "five\n"))
    assert repo.of(commit) is None
    (repo.root / "a").chmod(0o755)
    into = repo.commit()
    assert repo.of(commit) == Finding("landed", commit, into)


@pytest.mark.parametrize("is_stacked", [False, True])
def test_what_a_card_merged_from_the_base_or_is_stacked_on_is_not_its_own(repo, is_stacked):
    below = repo.card("below", c="c\n") if is_stacked else None
    own = repo.card(on=below or "main", a=("line 5\n", "five\n"))
    repo.commit(b="three\n")
    repo.git("checkout", "--quiet", "card")
    repo.git("merge", "main")
    commit = repo.git("rev-parse", "HEAD")
    repo.git("checkout", "--quiet", "main")
    repo.commit(b="four\n")
    assert repo.of(commit, start=below) is None
    repo.git("cherry-pick", own)
    assert repo.of(commit, start=below) == Finding("landed", commit, repo.git("rev-parse", "main"))


@pytest.mark.parametrize(("above", "has_landed"), [("FIVE\n", True), ("line 5\n", False)])
def test_a_squashed_branch_takes_its_earlier_card_unless_it_undid_that(repo, above, has_landed):
    commit = repo.card(a=("line 5\n", "five\n"))
    repo.card(on="card", a=("five\n", above))
    repo.card(on="card", a=("line 15\n", ""))
    into = repo.squash("card")
    assert repo.of(commit) == (Finding("landed", commit, into) if has_landed else None)


LOOK_ALIKES = {
    "one file of two": ({"a": ("line 5", "five"), "c": "c"}, {"a": ("line 5", "five"), "c": "other"}),
    "indentation": ({"a": ("line 5", "five")}, {"a": ("line 5", " five")}),
    "line ending": ({"a": ("line 5", "five")}, {"a": ("line 5", "five\r")}),
    "another place": ({"twice": "x\nY\nz\nx\ny\nz\n"}, {"twice": "x\ny\nz\nx\nY\nz\n"}),
    "inside a longer addition": ({"b": "one\ntwo\nend\n"}, {"b": "one\ntwo\nthree\nend\n"}),
    "changed, not deleted": ({"a": ("line 5\n", "")}, {"a": ("line 5", "five")}),
    "renamed, not deleted": ({"a": None}, {"a": None, "moved": LINES}),
    "another binary": ({"image": "\0new"}, {"image": "\0new\nmore"}),
    "no change": ({}, {}),
}


@pytest.mark.parametrize("case", LOOK_ALIKES)
def test_a_look_alike_has_not_landed(repo, case):
    commit = repo.card(**LOOK_ALIKES[case][0])
    repo.commit("--message", "On the base", **LOOK_ALIKES[case][1])
    assert repo.of(commit) is None


def test_changes_count_only_while_the_base_has_not_undone_them(repo):
    files = {"a": ("line 5\n", "five\n"), "b": None, "c": "c\n"}
    repo.git("revert", repo.commit(**files))
    commit = repo.card(**files)
    repo.commit(a=("line 1\n", "one\n"))
    assert repo.of(commit) is None
    squash = repo.squash("card")
    repo.commit(a=("line 10\n", "ten\n"))
    repo.git("revert", squash)
    repo.commit(a=("line 5\n", "other\n"))
    assert repo.of(commit) is None
    repo.commit(a=("other\n", "line 5\n"))
    again = repo.squash("card")
    assert repo.of(commit) == Finding("landed", commit, again)


@pytest.mark.parametrize("way", ["fast-forward", "squash", "no reflog"])
def test_an_amended_and_rebased_commit_lands_in_its_new_form(repo, way):
    commit = repo.card(a=("line 5\n", "five\n"))
    repo.commit(b="three\n")
    repo.git("checkout", "--quiet", "card")
    repo.commit("--amend", a=("five\n", "FIVE\n"))
    repo.commit(next_card="next\n")
    repo.git("rebase", "main")
    form, head = repo.git("rev-parse", "HEAD~1", "HEAD").split()
    repo.git("checkout", "--quiet", "main")
    if way == "no reflog":
        repo.git("reflog", "expire", "--expire=all", "--all")
    assert repo.of(commit) == Finding("rewritten", head, None)
    into = repo.squash("card") if way == "squash" else repo.git("merge", "--ff-only", "card") and form
    assert repo.of(commit) == Finding("landed", form, into)


@pytest.mark.parametrize("way", ["reset", "next card", "amended to nothing", "dropped by a rebase"])
def test_a_commit_that_was_thrown_away_has_not_landed_with_its_branch(repo, way):
    commit = repo.card(a=("line 5\n", "five\n"))
    repo.commit(a=("line 10\n", "ten\n"))
    repo.git("checkout", "--quiet", "card")
    if way == "amended to nothing":
        repo.commit("--amend", a=LINES)
    elif way == "dropped by a rebase":
        repo.commit(c="c\n")
        repo.git("rebase", "--onto", "main", commit)
    else:
        repo.git("reset", "--hard", "main")
    if way == "next card":
        repo.commit(a=("line 15\n", "fifteen\n"))
        repo.commit("--amend", a=("line 16\n", ""))
    repo.git("checkout", "--quiet", "main")
    repo.git("merge", "card")
    assert repo.of(commit) == Finding("rewritten", repo.git("rev-parse", "card"), None)
    assert repo.of(commit, branch="deleted") is None
    repo.git("cherry-pick", commit)
    assert repo.of(commit) == Finding("landed", commit, repo.git("rev-parse", "main"))


def test_a_shallow_clone_says_only_what_it_can_see(repo, team):
    commit = repo.card(c="c\n")
    repo.git("branch", "kept", commit)
    for text in "123":
        repo.card(on="card", c=text)
    old_tip = repo.git("rev-parse", "main")
    repo.git("branch", "old")
    tip = [repo.commit(b=text) for text in "123"][-1]
    clone = str(team.folder / "clone")
    repo.git("clone", "--quiet", "--bare", "--depth=2", "--no-single-branch", repo.root.as_uri(), clone)
    assert landed.find(clone, tip, {"card": Submission(commit, "card", None)}) == ({}, {})
    assert landed.lost(clone, old_tip, tip) == set()


def test_a_base_that_was_reset_has_lost_commits(repo):
    folder, kept, dropped = str(repo.root), repo.commit(b="1"), [repo.commit(b="2"), repo.commit(b="3")]
    assert landed.lost(folder, kept, dropped[-1]) == set()
    repo.git("reset", "--hard", kept)
    tip = repo.commit(b="4")
    assert landed.lost(folder, dropped[-1], tip) == set(dropped)
    assert landed.lost(folder, "1" * 40, tip) is None


def test_nothing_is_inferred_from_a_git_that_fails(repo, monkeypatch):
    folder, commit = str(repo.root), repo.commit()
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    with pytest.raises(Refusal, match="dubious ownership"):
        landed.find(folder, commit, {"card": Submission(commit, None, None)})
    with pytest.raises(Refusal, match="dubious ownership"):
        landed.lost(folder, commit, commit)


def test_asking_runs_no_command_writes_nothing_and_costs_no_process_for_a_card(repo, team, monkeypatch):
    cards = {f"c{n}": Submission(repo.card(f"c{n}", a=(f"line {n}\n", "")), f"c{n}", None) for n in range(2, 14, 2)}
    repo.commit(a=("line 20\n", ""))
    tip = repo.squash("c2")
    (repo.root / ".git/info/attributes").write_text("* diff=x merge=x filter=x\n")
    for key in ("diff.x.textconv", "diff.x.command", "diff.external", "merge.x.driver", "filter.x.clean"):
        repo.git("config", key, f"touch {repo.root}/ran;:")
    calls, run = [], git.run
    monkeypatch.setattr(git, "run", lambda *words, **options: calls.append(words) or run(*words, **options))
    before = {path: path.stat().st_mtime_ns for path in repo.root.rglob("*")}
    assert list(landed.find(str(repo.root), tip, {card: cards[card] for card in ("c2", "c4")}).findings) == ["c2"]
    for_two = len(calls)
    assert list(landed.find(str(repo.root), tip, cards).findings) == ["c2"]
    assert len(calls) == 2 * for_two
    assert {path: path.stat().st_mtime_ns for path in repo.root.rglob("*")} == before


def test_an_edit_is_nearly_always_seen_in_a_merge_and_never_in_its_other_side(team, tmp_path):
    chance, found = random.Random(1), []

    def edited(lines, mark):
        lines = list(lines)
        for number in range(chance.randint(1, 3)):
            at = chance.randrange(len(lines))
            lines[at : at + chance.randint(0, 2)] = [f"{mark}{number}\n", *["}\n"] * chance.randint(0, 1)]
        return lines

    for _ in range(100):
        old = [chance.choice([f"{number}\n", f"{number}\n", "\n", "}\n"]) for number in range(40)]
        texts = {"ours": edited(old, "ours"), "old": old, "theirs": edited(old, "theirs")}
        for name, lines in texts.items():
            (tmp_path / name).write_text("".join(lines))
        merged = subprocess.run(["git", "merge-file", "-p", *texts], cwd=tmp_path, env=team.env, capture_output=True)
        edit = Edit(*((tmp_path / name).read_bytes() for name in ("old", "ours")))
        assert not edit.is_in((tmp_path / "theirs").read_bytes())
        if not merged.returncode:
            found.append(edit.is_in(merged.stdout))
    # Two edits among the same run of repeated lines can hide each other. Half of the lines here are such.
    assert len(found) > 50 and found.count(False) <= 1
