"""What `team down` may delete of a seat's worktree: only what git can give back."""

import pytest

from harness import PATIENCE
from teamagents.seats import files, removal

COMMIT = "git commit -q --allow-empty -m"
SUBMODULE = f"""git init -q ../../../library && (cd ../../../library && {COMMIT} first)
git -c protocol.file.allow=always submodule -q add "$(cd ../../../library && pwd)" library && {COMMIT} library"""
KEPT = {
    "untracked, and hidden from status": "git config status.showUntrackedFiles no; mkdir a; echo x > a/notes",
    "excluded": 'echo notes >> "$(git rev-parse --git-path info/exclude)"; echo x > notes',
    "assume-unchanged": "git update-index --assume-unchanged README; echo x > README",
    "skip-worktree": "git update-index --skip-worktree README; echo x > README",
    "same size and time": "git config core.trustctime false; git config core.checkStat minimal; "
    "touch -t 200101010000 README; git status; echo bacons > README; touch -t 200101010000 README",
    "only staged": "echo x > README; git add README; git show HEAD:README > README",
    "deleted": "rm README",
    "made executable": "git config core.fileMode false; chmod +x README",
    "dropped by a filter": "git config filter.strip.clean 'grep -v output'; echo 'README filter=strip' > .gitattributes"
    f"; echo output >> README; git add -A; {COMMIT} strip",
    "a name in another case": "git config core.ignoreCase true; echo x >> readme",
    "a repository inside": "mkdir inner; git -C inner init -q",
    "a submodule's commit": f"{SUBMODULE}; cd library; {COMMIT} mine; git checkout -q HEAD~",
    "an emptied submodule's commit": f"{SUBMODULE}; (cd library; {COMMIT} mine); git submodule -q deinit -f library",
    "a file in a submodule's empty folder": "mkdir library; "
    f'git update-index --add --cacheinfo "160000,$(git rev-parse HEAD),library"; {COMMIT} link; echo x > library/notes',
    "a commit made while detached": f"git checkout -q --detach; {COMMIT} lost; git checkout -q -",
    "detached, on a commit with no ref": "git config core.logAllRefUpdates false; git checkout -q --detach; "
    f'{COMMIT} lost; : > "$(git rev-parse --git-path logs/HEAD)"',
    "a ref of its own": 'git update-ref refs/worktree/mine "$(git commit-tree -m mine HEAD^{tree})"',
    "a rebase": f"{COMMIT} one; GIT_SEQUENCE_EDITOR='echo break >' git rebase -q -i HEAD~; git checkout -q team/web",
    "a merge": 'git merge -q --no-ff --no-commit "$(git commit-tree -p HEAD -m other HEAD^{tree})"',
    "a bisection": "git bisect start",
    "a merge of notes": 'cd "$(git rev-parse --git-dir)"; mkdir NOTES_MERGE_WORKTREE; echo x > NOTES_MERGE_WORKTREE/a',
    "locked": "git worktree lock .",
    "a broken index": 'echo x > "$(git rev-parse --git-path index)"',
}
REMOVED = {
    "untouched": "true",
    "committed": f"mkdir a; echo x > 'a/é \"b'; ln -s missing link; chmod +x README; git add -A; {COMMIT} work",
    "detached, on a branch's commit": f"{COMMIT} work; git checkout -q --detach",
    "amended": f"{COMMIT} first; {COMMIT} second --amend",
    "with a sandbox's empty folders": 'mkdir "$(git rev-parse --git-dir)/NOTES_MERGE_WORKTREE"',
    "stashed": "echo x > README; git stash -q",
    "line ends converted": "git config core.autocrlf true; rm README; git checkout -q README",
}


@pytest.fixture
def tree(team):
    team.configure(seats=[{"name": "web"}], workspace={"mode": "worktree"})
    team.git("worktree", "add", "--quiet", "-b", "team/web", ".worktrees/web")
    return team.root / ".worktrees/web"


@pytest.mark.parametrize("case", [*KEPT, *REMOVED])
def test_a_worktree_is_removed_only_if_git_can_give_all_of_it_back(team, tree, case):
    script = team.spawn(["sh", "-ec", (KEPT | REMOVED)[case]], cwd=tree)
    errors = script.communicate(timeout=PATIENCE)[1]
    assert script.returncode == 0, errors
    run = team.shell("down", id="owner")
    assert (run.code, tree.exists(), "kept" in run.err) == (0, case in KEPT, case in KEPT), run.err


def test_the_reason_for_keeping_a_worktree_names_uncommitted_work_before_a_cache(team, tree):
    (tree / ".cache").mkdir()
    (tree / ".cache/.gitignore").write_text("*")
    assert "it has files that are ignored" in team.shell("down", id="owner").err
    (tree / "job.py").touch()
    assert "it has files that are not committed (job.py)" in team.shell("down", id="owner").err


def test_a_worktree_that_a_process_works_in_is_kept(team, tree):
    editor = team.spawn(["sleep", "600"], cwd=tree)
    assert f"in use by process {editor.pid}" in team.shell("down", id="owner").err
    assert tree.exists()


def test_a_file_that_appears_during_the_removal_keeps_the_worktree_whole(team, monkeypatch):
    folder, side_by_side = team.worktree("web"), files.side_by_side

    def with_a_writer(work, names):
        found = side_by_side(work, names)
        if not (folder / "README").exists():
            (folder / "notes").write_text("late")
        return found

    monkeypatch.setattr(files, "side_by_side", with_a_writer)
    assert "notes" in removal.remove(str(team.root), str(folder))
    assert team.git("status", "--porcelain", cwd=folder) == "?? notes"
