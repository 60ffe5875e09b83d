"""A bug in the server is logged, and answered like any refusal."""

import logging

from teamrpc.protocol.refusal import Refusal


class _Internal(Refusal):
    code = -32603


def as_refusal(error: Exception) -> Refusal:
    """A refusal as it is. Any other error is a bug, whose traceback goes to stderr."""
    if isinstance(error, Refusal):
        return error
    logging.getLogger("teamrpc").error("teamrpc failed", exc_info=error)
    return _Internal("server.fault", f"teamrpc failed: {error!r}", "report it, with the stderr")
