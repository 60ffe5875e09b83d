"""The demo's repository: a worktree for each member, a branch for each card, and real merges."""

from collections.abc import Mapping
from pathlib import Path

from teampage.demo import project
from teamrpc.workspace import git
from teamrpc.workspace.unfinished import snapshot

BASE = "main"


class DemoRepository:
    def __init__(self, root: Path, environ: Mapping[str, str]) -> None:
        self._root = root
        self._environ = {**snapshot.IDENTITY, "GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_NOSYSTEM": "1", **environ}
        self._git(root, "symbolic-ref", "HEAD", f"refs/heads/{BASE}")
        self._write(root, [project.Edit(path, "", text) for path, text in project.PROJECT.items()])
        self.commit(root, "Begin")

    def _git(self, folder: Path, *arguments: str) -> str:
        return git.output(str(folder), *arguments, env=self._environ)

    @staticmethod
    def _write(folder: Path, edits: list[project.Edit]) -> None:
        for path, old, new in edits:
            (file := folder / path).parent.mkdir(parents=True, exist_ok=True)
            file.write_text(file.read_text().replace(old, new) if old else new)

    @property
    def tip(self) -> str:
        return self._git(self._root, "rev-parse", BASE)

    def add_worktree(self, member: str) -> Path:
        self._git(self._root, "worktree", "add", "--detach", str(folder := self._root.parent / member))
        return folder

    def branch(self, worktree: Path, card: object) -> None:
        self._git(worktree, "switch", "--force-create", f"cards/{card}", BASE)

    def edit(self, worktree: Path, card: int) -> None:
        self._write(worktree, project.EDITS.get(card, []))

    def commit(self, worktree: Path, subject: str) -> None:
        self._git(worktree, "add", "--all")
        self._git(worktree, "commit", "--message", subject)

    def merge(self, card: str, commit: str) -> str:
        """Merge it into the base, or else return the files in conflict."""
        if not git.run(
            str(self._root), "merge", "--no-ff", "-m", f"Land #{card}", commit, env=self._environ
        ).returncode:
            return ""
        conflicts = self._git(self._root, "diff", "--name-only", "--diff-filter=U")
        self._git(self._root, "merge", "--abort")
        return conflicts
