"""Writing a run of merge commits, without a process for each."""

import os
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import cached_property

from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.text import gist
from teamrpc.workspace import git


class Committer(ExitStack):
    """`commit-tree` makes the first commit, and so settles the author, time and encoding, which the others copy.

    Signed commits are all made by `commit-tree`.
    """

    def __init__(self, root: str) -> None:
        super().__init__()
        self._root = root
        self._first: str | None = None

    def commit(self, tree: str, parents: Sequence[str], message: str) -> str:
        if self._first and not self._signing:
            headers = [f"tree {tree}", *(f"parent {each}" for each in parents), *self._copied_headers]
            return self._write(f"{git.lines(headers)}\n{message}")
        options = [*self._signing, *(word for parent in parents for word in ("-p", parent))]
        made = git.run(self._root, "commit-tree", *options, tree, input=message)
        if made.returncode:
            raise _failure(made.stderr)
        self._first = made.stdout.strip()
        return self._first

    @cached_property
    def _signing(self) -> list[str]:
        """`commit-tree` does not read this setting by itself."""
        is_on = git.output(self._root, "config", "--type=bool", "--default=false", "commit.gpgSign") == "true"
        return ["--gpg-sign"] if is_on else []

    @cached_property
    def _copied_headers(self) -> list[str]:
        headers = git.output(self._root, "cat-file", "commit", self._first or "").partition("\n\n")[0].split("\n")
        return [line for line in headers if not line.startswith(("tree ", "parent "))]

    @cached_property
    def _writer(self) -> "subprocess.Popen[bytes]":
        options = ["-w", "-t", "commit", "--no-filters", "--stdin-paths"]
        return self.enter_context(git.start(self._root, "hash-object", *options, env={"GIT_FLUSH": "1"}))

    def _write(self, text: str) -> str:
        writer = self._writer
        assert writer.stdin and writer.stdout and writer.stderr
        with tempfile.NamedTemporaryFile(prefix="team-land-") as draft, suppress(BrokenPipeError):
            draft.write(os.fsencode(text))
            draft.flush()
            os.write(writer.stdin.fileno(), os.fsencode(f"{draft.name}\n"))
            if commit := writer.stdout.readline().decode().strip():
                return commit
        del self._writer
        raise _failure(writer.stderr.read().decode(errors="replace"))


def _failure(said: str) -> Refusal:
    return Refusal("land.merge", f"git could not commit its merge: {gist(said, 400)}")
