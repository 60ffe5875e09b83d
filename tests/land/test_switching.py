"""A seat's worktree goes from one card's branch to another, and nothing that was written is lost or mixed up."""

import os
import shutil
from itertools import count

import pytest

from harness import Refusal
from seat_worktrees import SeatWorktree
from teamrpc.workspace import git
from teamrpc.workspace.checkout import Checkout
from teamrpc.workspace.unfinished import saved
from teamrpc.workspace.worktrees import switching


class Seat(SeatWorktree):
    def switch(self, card, anew=False):
        return switching.switch(Checkout.require(self.root), f"cards/{card}", "main", anew)

    def refused(self, card):
        before = self.git("branch", "--show-current"), self.status()
        with pytest.raises(Refusal) as raised:
            self.switch(card)
        assert (self.git("branch", "--show-current"), self.status()) == before
        return raised.value.id

    def kept(self, result, path):
        """The file, from the ref that a warning names."""
        (ref,) = (word for warning in result["warnings"] for word in warning.split() if "refs/team/kept/" in word)
        return self.git("show", f"{ref}:{path}")


@pytest.fixture(autouse=True)
def nameless_user(team, monkeypatch):
    for name in [name for name in os.environ if name != "PATH"]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", team.env["HOME"])
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    team.git("config", "user.useConfigOnly", "true")
    team.git("config", "--global", "safe.bareRepository", "explicit")


@pytest.fixture
def one(team):
    return Seat(team, "one")


@pytest.fixture
def two(team):
    return Seat(team, "two")


def test_a_new_branch_starts_at_the_base_and_an_old_one_is_as_it_was_left(team, one):
    tip = team.commit("later", "later\n")
    assert one.switch(1) == {"branch": "cards/1", "commit": tip, "is_new": True, "warnings": []}
    own = one.commit("own")
    os.utime(one.root / "own", (1, 1))
    assert one.switch(2)["commit"] == tip and not (one.root / "own").exists()
    for _ in range(2):
        assert one.switch(1) == {"branch": "cards/1", "commit": own, "is_new": False, "warnings": []}
    assert one.status() == []
    team.git("update-ref", "refs/remotes/origin/cards/3", own)
    assert one.switch(3)["commit"] == own


def test_uncommitted_work_follows_its_branch_exactly_once(team, one, two):
    team.commit("gone", "gone\n")
    team.commit(".gitignore", "*.log\n")
    one.switch(1)
    one.write("README", "staged\n")
    one.write("forced.log")
    one.git("add", "--force", "README", "forced.log")
    one.write("README", "unstaged\n")
    (one.root / "gone").unlink()
    one.write("gone/now a\r\nfolder \udcff")
    one.write("run.log")
    before = one.status()
    (one.root / ".bashrc").touch(0o444)
    one.switch(2)
    assert one.status() == ["?? .bashrc"] and one.read("run.log") and not (one.root / "forced.log").exists()
    assert saved.saved_work(str(team.root), "cards/1")

    two.switch(1)
    assert two.status() == before and two.read("README") == "unstaged\n" and two.git("show", ":README") == "staged"
    assert saved.saved_work(str(team.root), "cards/1") is None
    two.git("reset", "--hard")
    two.switch(3)
    two.switch(1)
    assert two.status() == []


@pytest.mark.parametrize("mark", ["--assume-unchanged", "--skip-worktree"])
def test_a_change_that_git_was_told_to_overlook_is_saved(one, mark):
    one.switch(1)
    one.git("update-index", mark, "README")
    one.write("README", "hidden\n")
    one.switch(2)
    assert one.read("README") == "beacon\n"
    one.switch(1)
    assert one.read("README") == "hidden\n"


def test_saved_work_goes_on_top_of_a_branch_that_moved_or_is_kept(team, one):
    for card, path in ((1, "new"), (2, "README")):
        one.switch(card)
        one.write(path, "mine\n")
    one.switch(3)
    team.git("branch", "--force", "cards/2", team.commit("README", "theirs\n"))
    team.git("branch", "-D", "cards/1")
    one.switch(1)
    assert one.status() == ["?? new"] and one.read("README") == "theirs\n"
    assert one.kept(one.switch(2), "README") == "mine" and one.status() == []
    assert saved.saved_work(str(team.root), "cards/2") is None


def test_commits_that_no_branch_would_have_are_kept(team, one):
    one.switch(1)
    one.commit("first")
    result = one.switch(1, anew=True)
    assert one.kept(result, "first") == "text" and result["commit"] == team.git("rev-parse", "main")
    one.git("switch", "--detach")
    one.commit("detached")
    assert one.kept(one.switch(2), "detached") == "text"


def test_a_file_that_only_the_last_branch_ignored_stays_out_of_the_next(one):
    one.switch(1)
    one.commit(".gitignore", "build/\n")
    one.write("build/out")
    assert one.kept(one.switch(2), "build/out") == "text" and one.status() == []


@pytest.mark.parametrize(("ignored", "tracked"), [("x", "x"), ("x/inner", "x"), ("x", "x/inner")])
def test_an_ignored_file_in_the_way_is_refused(team, one, ignored, tracked):
    one.switch(1)
    one.commit(".gitignore", "x\n")
    one.write(ignored, "secret\n")
    (team.root / tracked).parent.mkdir(exist_ok=True)
    team.commit(tracked, "public\n")
    assert one.refused(2) == "switch.in-the-way" and one.read(ignored) == "secret\n"


def test_what_cannot_be_switched_safely_is_refused(team, one):
    team.git("branch", "cards")
    assert one.refused(1) == "switch.name"
    team.git("branch", "-D", "cards")
    team.worktree("cards/1")
    assert one.refused(1) == "switch.checked-out"
    one.git("init", "nested")
    assert one.refused(2) == "switch.nested"
    shutil.rmtree(one.root / "nested")
    one.commit("README", "mine\n")
    team.commit("README", "theirs\n")
    one.fails("merge", "main")
    assert one.refused(2) == "switch.under-way"


def test_a_takeover_brings_the_work_and_leaves_the_files(team, one, two):
    one.switch(1)
    tip = one.commit("committed")
    one.write("draft")
    (one.git_dir / "index.lock").touch()
    assert two.switch(1)["commit"] == tip and two.status() == one.status() == ["?? draft"]
    assert one.git("branch", "--show-current") == ""
    (one.git_dir / "index.lock").unlink()
    assert one.switch(2)["warnings"] == [] and one.status() == []

    one.switch(1)
    two.write("late")
    assert two.kept(two.switch(3), "late") == "text" and two.status() == []
    one.git("add", "draft")
    shutil.rmtree(one.root)
    two.switch(1)
    assert two.status() == ["?? draft"]


@pytest.mark.parametrize("command", ["merge", "rebase", "cherry-pick"])
def test_a_takeover_in_the_middle_of_a_conflict(team, one, two, command):
    one.switch(1)
    tip = one.commit("README", "mine\n")
    team.commit("README", "theirs\n")
    one.fails(command, "main")
    one.write("README", "resolved\n")
    result = two.switch(1)
    assert result["commit"] == tip and f"git {command} was under way" in result["warnings"][0]
    assert (two.kept(result, "README") if command == "rebase" else two.read("README").strip()) == "resolved"
    one.switch(2)
    assert one.status() == [] and two.git("rev-parse", "HEAD") == tip


def test_work_goes_on_beside_a_worktree_that_cannot_be_detached(one, two):
    one.switch(1)
    tip = one.commit("committed")
    one.write("draft")
    (one.git_dir / "HEAD.lock").touch()
    result = two.switch(1)
    assert (result["branch"], result["commit"], two.status()) == ("cards/1+2", tip, ["?? draft"])
    assert one.git("branch", "--show-current") == "cards/1"


def test_submodules_follow_and_none_of_their_settings_run(team, one, two):
    library = team.folder / "library"
    team.git("init", str(library))
    team.commit(".gitattributes", "* filter=own\n", cwd=library)
    team.commit("code", "old\n", cwd=library)
    team.git("-c", "protocol.file.allow=always", "submodule", "add", str(library), "library")
    team.git("commit", "--message", "Add the library")
    assert "git submodule update" in one.switch(1)["warnings"][0]
    one.git("-c", "protocol.file.allow=always", "submodule", "update", "--init")
    one.write("library/code", "new\n")
    assert one.refused(2) == "switch.nested"
    one.git("-C", "library", "commit", "--all", "--message", "New")
    for kind in ("clean", "smudge"):
        one.git("-C", "library", "config", f"filter.own.{kind}", f"touch {team.folder}/ran; cat")
    one.switch(2)
    assert one.read("library/code") == "old\n"
    one.switch(1)
    two.switch(3)
    two.git("-c", "protocol.file.allow=always", "submodule", "update", "--init")
    two.switch(1)  # Only the first seat's clone of the library has the new commit.
    assert one.read("library/code") == two.read("library/code") == "new\n" and not (team.folder / "ran").exists()


def test_next_brings_a_released_cards_work_to_the_seat_that_takes_it(team, one, two):
    team.use_tasks([{"id": "a"}, {"id": "b"}])
    assert team.shell("next", id="one", cwd=one.root).code == 0
    one.write("draft")
    assert team.shell("next", "--release", id="one", cwd=one.root).code == 0
    assert team.shell("claim", "b", id="one", cwd=one.root).code == 0
    assert team.shell("next", id="two", cwd=two.root).code == 0
    assert (one.git("branch", "--show-current"), one.status()) == ("cards/b", [])
    assert (two.git("branch", "--show-current"), two.status()) == ("cards/a", ["?? draft"])


class Killed(BaseException):
    pass


@pytest.mark.parametrize("then", [1, 2, 3])
def test_a_switch_that_is_killed_after_any_git_call_ends_right(team, one, two, monkeypatch, then):
    """Seat one leaves card 1 and takes card 2 over. After the kill it asks for either of them, or for a third."""
    for card, seat in ((1, one), (2, two)):
        seat.switch(card)
        seat.commit(f"own{card}.gen")
        seat.commit(".gitignore", f"*.gen\n# {card}\n")
        seat.write(f"draft{card}")
    folders = [team.root, one.root, two.root]
    for folder in folders:
        shutil.copytree(folder, f"{folder}.before")
    real = git.run
    for last in count(1):
        calls = count(1)

        def run(*arguments, calls=calls, last=last, **options):
            done = real(*arguments, **options)
            if next(calls) == last:
                raise Killed
            return done

        with monkeypatch.context() as patch:
            patch.setattr(git, "run", run)
            patch.setattr(switching, "_drop_index", lambda checkout: None)  # A killed process cleans nothing up.
            try:
                one.switch(2)
                break
            except Killed:
                pass
        for card in (then, then % 2 + 1) if then < 3 else (3, 1, 2):
            one.switch(card)
            names = sorted(path.name for path in one.root.iterdir() if path.name[0] in "od")
            assert names == ([f"draft{card}", f"own{card}.gen"] if card < 3 else []), last
            assert one.status() == ([f"?? draft{card}"] if card < 3 else []), last
            assert saved.saved_work(str(one.root), f"cards/{card}") is None, last
        for folder in folders:
            shutil.rmtree(folder)
            shutil.copytree(f"{folder}.before", folder)
    assert last > 20
