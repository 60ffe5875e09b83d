"""What the two clients share: a channel to the board, and the responses and notifications that have come from it."""

import os
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, cast

from teamrpc.engine import saved_connections
from teamrpc.protocol import identity as identities
from teamrpc.protocol.methods import METHODS
from teamrpc.protocol.refusal import Invalid, Refusal, did_you_mean
from teamrpc.protocol.remedies import run
from teamrpc.protocol.vocabulary import Mode
from teamrpc.workspace.checkout import Checkout

if TYPE_CHECKING:
    from teamclient.spawned import Spawned
    from teamrpc.engine.connection import Connection
    from teamrpc.protocol import results

Notification = (
    tuple[Literal["team/mail"], "results.MailNotice"]
    | tuple[Literal["team/wake"], "results.Wake"]
    | tuple[Literal["team/changed"], "results.Changed"]
    | tuple[Literal["team/waiting"], "results.Waiting"]
)
"""A notification's method, such as `team/wake`, and its params."""


def _as_json(value: object) -> object:
    return list(value) if isinstance(value, tuple) else value


class BaseClient:
    """
    root: any folder of the checkout; the working folder by default.
    identity: who is calling; by default as `TEAM_ID` or the agent host says, or else a fresh one.
    server: a command to spawn and speak to; by default `TEAM_SERVER` or `team connect`'s, or else none is used.
    transient: the end of this connection does not make its member gone.
    anonymous: call as nobody, who may only read and add.
    """

    def __init__(
        self,
        root: "str | os.PathLike[str]" = ".",
        identity: str | None = None,
        *,
        server: str | Sequence[str] | None = None,
        transient: bool = False,
        anonymous: bool = False,
        mode: Mode | None = None,
        environ: Mapping[str, str] = os.environ,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.root = os.path.abspath(root)
        self.identity = None if anonymous else identity or identities.from_environment(environ) or os.urandom(16).hex()
        self.inbound: deque[Notification] = deque()
        self._outcomes: dict[int | str, dict[str, object] | Refusal] = {}
        self._last_id = 0
        mode = mode or identities.mode(environ)
        ends = (self._arrive, self._notify)
        self.channel: Connection | Spawned
        if command := server or saved_connections.choice(Checkout.find(self.root), environ).get("server"):
            from teamclient import spawned

            self.channel = spawned.Spawned(command, self.root, self.identity, *ends, transient, mode, environ)
        else:
            from teamrpc.engine import connection

            self.channel = connection.Connection(self.root, self.identity, *ends, transient, mode, environ, clock)
            self.channel.greet()

    def _arrive(self, id: int | str, outcome: dict[str, object] | Refusal) -> None:
        self._outcomes[id] = outcome

    def _notify(self, method: str, params: object) -> None:
        self.inbound.append(cast("Notification", (method, params)))

    def begin(self, name: str, params: Mapping[str, object], checked: bool = False) -> int:
        """Start a request, and return its id. `checked` vouches for the params' types."""
        if name not in METHODS:
            raise Invalid(
                "method.unknown", f"there is no method {name}{did_you_mean(name, METHODS)}", run("team --help")
            )
        # `for` is a keyword in Python, so it is spelled `for_`.
        params = {field.rstrip("_"): _as_json(value) for field, value in params.items()}
        if not checked:
            from teamrpc.protocol.validate import check_call

            params = check_call(name, params)
        self._last_id += 1
        self.channel.request(self._last_id, name, params)
        return self._last_id

    def is_answered(self, id: int) -> bool:
        return id in self._outcomes

    def result(self, id: int) -> Any:
        outcome = self._outcomes.pop(id)
        if isinstance(outcome, Refusal):
            raise outcome
        return outcome
