"""A client's request that has no response yet, with all that is needed to send it again."""

import math
import os
import time

from teamrpc.protocol import limits
from teamrpc.protocol.frames import Message, RequestId, as_object
from teamrpc.protocol.methods import METHODS
from teamrpc.protocol.params import fields
from teamrpc.remote.reporter import with_relative_paths
from teamrpc.workspace.checkout import Checkout


class Request:
    def __init__(self, id: RequestId, rpc_method: str, params: object) -> None:
        self.id, self._rpc_method, self.params = id, rpc_method, params
        self.name = rpc_method.removeprefix("team/") if rpc_method.startswith("team/") else ""
        self.method = METHODS.get(self.name)
        """None if it is not one of the team's methods."""
        self.answers: dict[str, object] = {}
        """The answers so far to the server's questions about the checkout."""
        self.sent = self.cancelled = False
        self.first_result: object = None
        """What `team/waiting` carried; None until the server has said that the request waits."""
        self._began = time.monotonic()

    @property
    def waits(self) -> bool:
        return self.first_result is not None

    @property
    def deadline(self) -> float:
        params = as_object(self.params)
        return self._began + limits.timeout(params["timeout"]) if self.waits and "timeout" in params else math.inf

    def prepare(self, checkout: Checkout) -> None:
        """Make its paths relative. If it will wait, give it a key, so that sending it again does not act twice."""
        self.params = params = with_relative_paths(checkout, as_object(self.params))
        if self.method and self.method.waits(params) and "key" in fields(self.method.params):
            params.setdefault("key", os.urandom(16).hex())

    def message(self) -> Message:
        """The request as it is sent now, with only the part of its timeout that is left."""
        message: Message = {"id": self.id, "method": self._rpc_method}
        if self.deadline < math.inf:
            message["params"] = {**as_object(self.params), "timeout": max(0.0, self.deadline - time.monotonic())}
        elif self.params is not None:
            message["params"] = self.params
        return message
