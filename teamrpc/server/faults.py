"""A bug in the server is logged, and answered like any refusal."""

import logging

from teamrpc.protocol.refusal import Refusal


class _Internal(Refusal):
    code = -32603


def fault(error: Exception) -> Refusal:
    logging.getLogger("teamrpc").error("teamrpc failed", exc_info=error)
    return _Internal("server.fault", f"teamrpc failed: {error!r}", "report it, with the stderr")
