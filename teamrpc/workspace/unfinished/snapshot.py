"""A commit of all that is in a worktree, made without touching its files or its index."""

import os
import shutil
import tempfile
from collections.abc import Sequence
from typing import NamedTuple

from teamrpc.protocol.refusal import Refusal
from teamrpc.workspace import git
from teamrpc.workspace.checkout import Checkout

SUBJECT = "Uncommitted work"
IDENTITY = {
    "GIT_AUTHOR_NAME": "team",
    "GIT_AUTHOR_EMAIL": "team@localhost",
    "GIT_COMMITTER_NAME": "team",
    "GIT_COMMITTER_EMAIL": "team@localhost",
}


class Snapshot(NamedTuple):
    head: str | None
    commit: str
    """`head` itself if nothing is uncommitted. Else its parents are `head` and, if anything is staged, the index."""
    repositories: list[str]
    """Untracked repositories inside the worktree, which no commit can hold."""


def environment(checkout: Checkout, index: str | None = None) -> dict[str, str]:
    """Names the git directory outright, since an agent can point its worktree's `.git` at settings of its own."""
    return {"GIT_DIR": checkout.git_dir, "GIT_WORK_TREE": checkout.root} | ({"GIT_INDEX_FILE": index} if index else {})


def take(checkout: Checkout, index: str | None = None, including: Sequence[str] = ()) -> Snapshot:
    """Staged, unstaged and untracked files, but not ignored ones or a sandbox's mount points.

    `index` names a new file, which is left as an index of the commit. `including` adds files that git passes over.
    """
    if not index:
        with tempfile.TemporaryDirectory(prefix="team-") as scratch:
            return take(checkout, f"{scratch}/index", including)
    if os.path.exists(f"{checkout.git_dir}/index"):
        shutil.copy2(f"{checkout.git_dir}/index", index)  # Git needs its time, to tell which entries it can trust.
    root, env = checkout.root, environment(checkout, index)
    head, _, head_tree = git.run(root, "rev-parse", "HEAD", "HEAD^{tree}", env=env).stdout.strip().partition("\n")
    parents = [head] if head_tree else []
    options = ["-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty"]
    listed = [(line[:2], line[3:]) for line in git.output(root, "status", "--porcelain", *options, env=env).split("\0")]
    repositories = [path[:-1] for _, path in listed if path.endswith("/")]
    changes = [(how, path) for how, path in listed if how and path[-1] != "/"]
    changes = [(how, path) for how, path in changes if not git.is_sandbox_mount(root, how, path)]
    if parents and not changes and not including:
        return Snapshot(head, head, repositories)

    # With conflicts in it, an index cannot be written as a tree.
    is_staged = any(how[0] not in " ?" for how, _ in changes)
    if parents and is_staged and (staged := git.run(root, "write-tree", env=env).stdout.strip()):
        parents.append(commit(checkout.git_dir, staged, [head], "Staged work"))
    gone = {path for how, path in changes if how[1] == "D" and how != "UD"}
    written = {path for how, path in changes if how[1] != " " and (how[1] != "D" or how == "UD")}
    written |= {path for path in including if os.path.lexists(f"{root}/{path}")}
    # Removing an entry first also drops its assume-unchanged and skip-worktree marks.
    for flags, paths in ((["--force-remove"], {*gone, *including}), (["--add", "--remove", "--replace"], written)):
        if paths:
            names = "".join(f"{path}\0" for path in sorted(paths))
            git.output(root, "update-index", "--no-split-index", *flags, "-z", "--stdin", input=names, env=env)
    tree = git.output(root, "write-tree", env=env)
    if tree == head_tree and len(parents) == 1:
        return Snapshot(head, head, repositories)
    return Snapshot(head if parents else None, commit(checkout.git_dir, tree, parents, SUBJECT), repositories)


def of_index(checkout: Checkout) -> Snapshot:
    """What is left of a worktree whose folder has been deleted: what it had staged."""
    folder = checkout.git_dir
    if not (head := git.commit_of(folder)):
        raise Refusal("git.failed", f"the worktree {checkout.root} is on no commit", "git worktree prune")
    if (
        not os.path.exists(f"{folder}/index")
        or not git.run(folder, "diff-index", "--cached", "--quiet", head).returncode
    ):
        return Snapshot(head, head, [])
    with tempfile.TemporaryDirectory(prefix="team-") as scratch:
        index = shutil.copy2(f"{folder}/index", scratch)
        tree = git.run(folder, "write-tree", env={"GIT_INDEX_FILE": index}).stdout.strip()
    return Snapshot(head, commit(folder, tree, [head], SUBJECT) if tree else head, [])


def commit(folder: str, tree: str, parents: Sequence[str], subject: str) -> str:
    """A commit that is on no branch, and so needs neither the user's name nor a signature."""
    options = [word for parent in parents for word in ("-p", parent)]
    return git.output(folder, "commit-tree", "--no-gpg-sign", *options, "-m", subject, tree, env=IDENTITY)
