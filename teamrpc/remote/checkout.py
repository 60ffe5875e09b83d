"""The caller's checkout, as a server that cannot see it knows it from `team/checkout`."""

import json
import os
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, cast

from teamrpc.protocol.params.connection import CheckoutParams
from teamrpc.protocol.refusal import Refusal
from teamrpc.workspace.checkout import Checkout, inside
from teamrpc.workspace.git import WorktreeState

if TYPE_CHECKING:
    from teamrpc.workspace.commits.history import Commit


class RemoteCheckout(Checkout):
    """What the description does not say is asked by refusing the request. The client sends it again with the answer."""

    def __init__(self, own: Checkout, described: CheckoutParams, notify: Callable[[str, object], None]) -> None:
        self.git_dir, self.common_dir = own.git_dir, own.common_dir
        self.machine, self.root, self._main = described["machine"], described["root"], described.get("main")
        self.is_remote = True
        self.answers = described.get("answers", {})
        self._described, self._notify = described, notify

    @property
    def main(self) -> str | None:
        return self._main

    def branch(self) -> str | None:
        return self._described.get("branch")

    def head(self) -> str | None:
        return self._described.get("commit")

    @property
    def is_a_seats(self) -> bool:
        return self._described.get("seat", False)

    def relative(self, path: str, folder: str | None = None) -> str:
        relative = inside(self.root, os.path.normpath(os.path.join(folder or self.root, path)))
        if relative is None:
            raise self._outside(path)
        return relative

    def digest(self, path: str) -> str | None:
        return cast(str | None, self.ask(f"digest {path}"))

    def state(self) -> WorktreeState:
        return cast(WorktreeState, self.ask("state"))

    def history(self, base: str | None, start: str | None) -> "list[Commit]":
        return cast("list[Commit]", self.ask(f"history {json.dumps([base, start])}"))

    def ask(self, question: str) -> object:
        if self.answers is None or question not in self.answers:
            message = "the server cannot see your checkout, and must be told more of it"
            raise Refusal("checkout.question", message, "answer it in team/checkout", question=question)
        return self.answers[question]

    def lacking(self, commits: Mapping[str, str]) -> None:
        """Ask the client to check its HEAD and warn. It is too late for a question, since the change is committed."""
        self._notify("team/expects", {"commits": commits})
