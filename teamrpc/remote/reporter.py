"""The client's side of `team/checkout`: it tells a server on another machine about the checkout on this one."""

import json
from collections.abc import Mapping

from teamrpc.protocol.frames import Message
from teamrpc.protocol.refusal import Refusal
from teamrpc.workspace.checkout import Checkout


class CheckoutReporter:
    def __init__(self) -> None:
        self._described: Mapping[str, object] | None = None
        self._warnings: list[str] = []

    def server_lost(self) -> None:
        self._described = None

    def description(self, checkout: Checkout, answers: Mapping[str, object]) -> Message | None:
        """The `team/checkout` to send, unless the server knows it all. It keeps `answers` for one request only."""
        if not self._described:
            checkout.introduce()
        parts = {"machine": checkout.machine, "root": checkout.root, "main": checkout.main, "branch": checkout.branch()}
        described = {
            name: part
            for name, part in {**parts, "commit": checkout.head(), "seat": checkout.is_a_seats}.items()
            if part
        }
        if not answers and described == self._described:
            return None
        self._described = described
        return {"method": "team/checkout", "params": {**described, "answers": answers}}

    def expect(self, checkout: Checkout, commits: Mapping[str, str]) -> None:
        """For `team/expects`: if HEAD lacks any of the commits, keep a warning for the result that follows."""
        if warning := checkout.lacking(commits):
            self._warnings.append(warning)

    def add_warnings(self, result: dict[str, object]) -> None:
        if self._warnings:
            own = result.get("warnings")
            result["warnings"], self._warnings = [*(own if isinstance(own, list) else ()), *self._warnings], []


def answer(checkout: Checkout, question: str) -> object:
    """The answer to a `checkout.question` error."""
    subject, _, rest = question.partition(" ")
    if subject == "history":
        return checkout.history(*json.loads(rest))
    if subject == "switch":
        return _switch(checkout, *json.loads(rest))
    return checkout.state() if subject == "state" else checkout.digest(rest)


def _switch(checkout: Checkout, branch: str, base: str, anew: bool) -> object:
    """A refusal is passed on too, so that the server gives the card back."""
    from teamrpc.workspace.worktrees import switching

    try:
        return switching.switch(checkout, branch, base, anew)
    except Refusal as refusal:
        return {"error": refusal.as_error()}


def with_relative_paths(checkout: Checkout, params: Mapping[str, object]) -> dict[str, object]:
    """The params, with each path spelled from the checkout's root, since only this machine can follow its links.

    A path outside the checkout is left as it is, for the server to refuse.
    """

    def relative(path: object) -> object:
        try:
            return checkout.relative(path) if isinstance(path, str) and path.strip() else path
        except (Refusal, ValueError):
            return path

    changed = dict(params)
    if isinstance(paths := params.get("paths"), list):
        changed["paths"] = [relative(path) for path in paths]
    if "plan" in params:
        changed["plan"] = relative(params["plan"])
    return changed
