"""Moving a base that is checked out, with the owner's files in it, and with the lander killed on the way."""

import itertools
import os
import shutil

import pytest

from harness import program
from landing import Landing, reasons


@pytest.fixture
def it(team):
    return Landing(team)


def wrap_git(it, script):
    """The environment in which `script` stands in for git. It finds the real one in $GIT."""
    (it.home / "git").write_text(f"#!/bin/sh\nGIT={program('git')}\n{script}\n")
    (it.home / "git").chmod(0o755)
    return {"PATH": f"{it.home}:{it.team.env['PATH']}"}


def leftovers(it):
    return [
        path.name
        for path in (it.root / ".git").rglob("*")
        if path.name.endswith((".lock", "land.json", "land.index"))
        and path.name != "team-land.lock"
        and path.parent.name != "team"
    ]


def test_only_the_card_that_needs_the_owners_file_waits(it, team):
    odd = os.fsdecode(b"odd \n\xff")
    for name in ("edited", "staged", "hidden", "deleted", "spare", "touched"):
        team.commit(name, "old")
    (it.root / "folder").mkdir()
    team.commit("folder/tracked", "old")
    team.commit(".gitignore", ".env\n")
    needs = {
        "edited": {"edited": "new"},
        "staged": {"staged": None},
        "hidden": {"hidden": "new"},
        "deleted": {"deleted": "new"},
        ".env": {".env": "new"},
        "plain": {"plain/below": "new"},
        "folder/.env": {"folder/tracked": None, "folder": "new"},
        odd: {odd: "new"},
    }
    ids = {file: it.submit(files) for file, files in needs.items()}
    free = it.submit({"touched": "new", f"{odd}2": "new"})
    team.git("update-index", "--assume-unchanged", "hidden")
    hers = [*needs.keys() - {"deleted"}, "spare"]
    for name in hers:
        (it.root / name).write_text("hers")
    (it.root / "deleted").unlink()
    os.utime(it.root / "touched", (1, 1))
    team.git("add", "staged", "spare")
    before = it.status()
    result = it.land()
    assert (result["landed"], result["returned"]) == ([free], [])
    for file, id in ids.items():
        assert file[:4] in reasons(result)[id] and "in the way" in reasons(result)[id]
    assert {(it.root / name).read_text() for name in hers} == {"hers"}
    assert it.status() == before and (it.root / "touched").read_text() == "new"
    assert ".env is in the way" in str(it.rows())


def test_an_ignored_file_that_appears_during_the_check_is_kept(it, team):
    team.commit(".gitignore", ".env\n")
    needs, free = it.submit(".env"), it.submit("a")
    it.checked()
    it.during_next_check('echo hers > "$TEAM_HOME/.env"')
    result = it.land()
    assert (result["landed"], list(reasons(result))) == ([free], [needs])
    assert (it.root / ".env").read_text() == "hers\n"


@pytest.mark.parametrize(
    ("begin", "end"),
    [
        ("merge --no-commit --no-ff side", "merge --abort"),
        ("-c sequence.editor=true rebase --interactive --exec false HEAD~", "rebase --abort"),
        ("bisect start HEAD HEAD~2", "bisect reset"),
    ],
)
def test_cards_wait_while_something_is_under_way_on_the_base(it, team, begin, end):
    team.commit("side", "", cwd=team.worktree("side"))
    team.commit("one", "")
    before = team.commit("two", "")
    id = it.submit("a")
    team.spawn(["git", *begin.split()]).wait()
    assert "is under way" in reasons(it.land())[id] and it.tip() == before
    team.git(*end.split())
    assert it.land()["landed"] == [id]


def test_a_lock_of_anothers_is_left_alone(it):
    id, before = it.submit("a"), it.tip()
    (lock := it.root / ".git/refs/heads/main.lock").touch()
    assert "main.lock" in reasons(it.land())[id]
    assert (it.tip(), it.status()) == (before, []) and not (it.root / "a").exists()
    lock.rename(lock := it.root / ".git/index.lock")
    assert "index.lock" in reasons(it.land())[id] and lock.exists()


def test_an_owner_who_commits_at_any_moment_never_undoes_the_landing(it, team):
    id = it.submit({"README": "new", "a": "new"})
    commit = f"env -u GIT_INDEX_FILE $GIT -C {it.root} commit -qa --allow-empty -m Hers >/dev/null 2>&1 </dev/null"
    # She tries before and after each command that writes.
    writes = f'*read-tree*|*update-ref*|*--refresh*) {commit}; $GIT "$@"; code=$?; {commit}; exit $code'
    script = f'case "$*" in {writes};; esac; exec $GIT "$@"'
    assert it.land(env=wrap_git(it, script))["landed"] == [id]
    team.git("commit", "--quiet", "--all", "--allow-empty", "--message", "Hers")
    assert team.git("show", "main:README") == "new" and it.status() == []


def test_a_commit_that_slips_in_before_the_branch_moves_is_kept(it, team):
    id, hers = (
        it.submit({"README": "new", "a": "new"}),
        team.git("commit-tree", "-p", "main", "-m", "Hers", "main^{tree}"),
    )
    slip = (
        f'case "$*" in *update-ref*) $GIT -C {it.root} update-ref refs/heads/main {hers} {it.tip()} 2>/dev/null;; esac'
    )
    assert it.land(env=wrap_git(it, f'{slip}\nexec $GIT "$@"'))["landed"] == [id]
    assert it.tip("main^") == hers and it.status() == []


def test_killed_at_each_git_call_the_next_lander_lands_the_card_once(it, team):
    team.commit("gone-0", "")
    team.commit("spare", "")
    (it.root / "spare").write_text("hers")
    # It can die before each call, and after each one that writes.
    script = """moment() { echo >> "$HOME/calls"; test $(wc -l < "$HOME/calls") != $((AT + 1)) || kill -9 0; }
    moment; case "$*" in *read-tree*|*update-ref*) $GIT "$@" && moment;; *) exec $GIT "$@";; esac"""
    env, ids = wrap_git(it, script), []
    for at in itertools.count():
        ids.append(it.submit({"README": str(at), f"gone-{at}": None, f"gone-{at + 1}": "", f"new/{at}/file": "new"}))
        before = it.tip()
        (it.home / "calls").unlink(missing_ok=True)
        code = it.start(env={**env, "AT": str(at)}, start_new_session=True).wait()
        assert before in (it.tip(), it.tip("main^"))
        if (it.root / "README").read_text() != str(at):
            assert it.tip() == before
        assert it.land()["waiting"] == []
        assert (it.trailers(), it.status(), leftovers(it)) == (ids, ["M spare"], [])
        assert it.card(ids[-1])["landed"]
        if code == 0:
            break
    assert at > 20


@pytest.mark.parametrize("fault", ["kill -9 0", "exit 1"])
def test_a_checkout_that_git_left_half_written_is_mended_but_for_later_edits(it, team, fault):
    """A filter that fails stands for a disk that fills."""
    for name in "abcz":
        team.commit(name, "old")
    id = it.submit(dict.fromkeys([*"abcz", "added"], "the new text"))
    (it.root / ".git/info/attributes").write_text("z filter=fault\n")
    team.git("config", "filter.fault.smudge", f'if test -n "$FAULT"; then {fault}; fi; cat')
    team.git("config", "filter.fault.clean", "cat")
    team.git("config", "filter.fault.required", "true")
    before = it.tip()
    it.start(env={"FAULT": "1"}, start_new_session=True).wait()
    assert it.tip() == before
    if fault.startswith("kill"):
        assert (it.root / "a").read_text() == "the new text" and not (it.root / "z").exists()
        (it.root / "b").write_text("the n")
    (it.root / "c").write_text("hers")
    assert "c is in the way" in reasons(it.land())[id]
    assert it.status() == ["M c"] and (it.root / "c").read_text() == "hers"
    team.git("restore", "c")
    assert it.land()["landed"] == [id] and leftovers(it) == []


def test_killed_inside_the_move_of_the_branch_it_clears_its_own_lock(it):
    id = it.submit("a")
    locks = f"echo $new > {it.root}/.git/refs/heads/main.lock; touch {it.root}/.git/HEAD.lock"
    die = f'case "$*" in *update-ref*) for word; do new=$old; old=$word; done; {locks}; kill -9 0;; esac'
    assert it.start(env=wrap_git(it, f'{die}\nexec $GIT "$@"'), start_new_session=True).wait() == -9
    assert it.land()["landed"] == [id] and leftovers(it) == []


def test_a_card_lands_though_its_branch_and_worktree_are_gone(it, team):
    id = it.submit("a")
    shutil.rmtree(it.work)
    team.git("worktree", "prune")
    team.git("branch", "-D", f"cards/{id}")
    assert it.land()["landed"] == [id]


def test_a_submodule_follows_so_that_the_owners_next_commit_keeps_it(it, team):
    library, local = team.folder / "library", ("-c", "protocol.file.allow=always", "submodule")
    team.git("clone", "--quiet", ".", str(library))
    team.git(*local, "add", str(library), "library")
    team.git("commit", "--quiet", "--message", "Add the library")
    team.git("merge", "--quiet", "main", cwd=it.work)
    team.git(*local, "update", "--init", cwd=it.work)
    newer = team.commit("newer", "", cwd=it.work / "library")
    id = it.submit("a")
    result = it.land()
    assert (result["landed"], result["warnings"], it.status()) == ([id], [], [])
    assert it.tip("main:library") == newer
