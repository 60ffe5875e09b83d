"""Work under `refs/team/`, which is never merged or pushed. No ref here is deleted, since a sandbox cannot do that.

`saved/BRANCH` is a branch's uncommitted work, for its next holder. `kept/…` is work that nobody gets automatically.
"""

from teamrpc.workspace import git
from teamrpc.workspace.commits import merges
from teamrpc.workspace.unfinished import snapshot


def ref(branch: str) -> str:
    """One level deep, so that the ref for `fix` never blocks the one for `fix/a`."""
    return "refs/team/saved/" + branch.replace("%", "%25").replace("/", "%2F")


def saved_work(folder: str, branch: str) -> str | None:
    """The commit that holds the branch's saved uncommitted work, if that has not been given back yet."""
    found = git.output(folder, "for-each-ref", "--format=%(objectname) %(subject)", ref(branch))
    commit, _, subject = found.partition(" ")
    return commit if subject == snapshot.SUBJECT else None


def save(folder: str, branch: str, commit: str) -> list[str]:
    """Save the branch's uncommitted work. Earlier work that nobody has resumed is kept, with a warning."""
    warnings = []
    if (earlier := saved_work(folder, branch)) and earlier != commit:
        warnings.append(f"work that was saved for {branch} earlier is kept in {keep(folder, earlier)}")
    _point(folder, ref(branch), commit)
    return warnings


def mark_given_back(folder: str, branch: str, commit: str) -> None:
    """The ref cannot be deleted, so it moves to a commit with another subject, which `saved_work` passes over."""
    _point(folder, ref(branch), snapshot.commit(folder, f"{commit}^{{tree}}", [commit], "Given back"))


def keep(folder: str, commit: str) -> str:
    """Give the commit a ref, so that git never prunes it, and return the ref's name."""
    _point(folder, name := f"refs/team/kept/{commit[:12]}", commit)
    return name


def _point(folder: str, name: str, commit: str) -> None:
    git.output(folder, "update-ref", "--create-reflog", "--no-deref", name, commit)


def applied(folder: str, work: str, tip: str) -> tuple[str, str] | None:
    """The files, and the index, of `tip` with the saved work on top. None if it no longer applies."""
    head, *staged = git.output(folder, "rev-parse", f"{work}^@").split()
    if head == tip:
        return work, staged[0] if staged else tip
    # Given the same parent, the two differ from it by just the saved changes, and by how the branch has moved.
    ours, theirs = [snapshot.commit(folder, f"{each}^{{tree}}", [head], "Trial merge") for each in (tip, work)]
    merged = merges.merge(folder, ours, theirs)
    return (snapshot.commit(folder, merged.tree, [tip], snapshot.SUBJECT), tip) if merged.is_clean else None
