"""Finding a pooler in transaction mode, under which a session's schema, locks and bells pass to other clients."""

from contextlib import closing, suppress

from teamrpc.store.postgres.pipeline import ConnectionLost, Pipeline

_TIME_TO_ANSWER = 2.0


def backend_of(pipeline: Pipeline, silence: float | None = None) -> int:
    reply = pipeline.send("SELECT pg_backend_pid() AS pid")
    pipeline.exchange(silence)
    return int(pipeline.rows(reply)[0]["pid"])


def shares_sessions(url: str, pipeline: Pipeline, backend: int) -> bool:
    """Whether `backend`, which answered `pipeline` last, goes to a second client, or either client changes backends."""
    # A pool of sessions that is full keeps the second client waiting.
    with suppress(ConnectionLost), closing(Pipeline(url)) as second:
        second.send("BEGIN")
        its_own = backend_of(second, _TIME_TO_ANSWER)
        is_shared = its_own == backend or backend_of(pipeline) != backend
        second.send("ROLLBACK")
        second.exchange()
        return is_shared or backend_of(second) != its_own
    return False
