"""The second half of taking a card in a seat's worktree: putting that on the card's branch.

The take is committed first, so that no two seats reach for one branch. If the process dies in between, the seat's next
`next` finishes the job.
"""

from typing import TYPE_CHECKING, cast

from teamrpc.board.members import admission
from teamrpc.board.transaction import transact
from teamrpc.board.tx import Tx
from teamrpc.board.work import card_branches
from teamrpc.protocol.refusal import Refusal

if TYPE_CHECKING:
    from teamrpc.protocol import results


def finish(first: Tx, result: dict[str, object]) -> dict[str, object]:
    id = cast("results.Card", result["card"])["id"]

    def work(tx: Tx) -> "tuple[results.Card | Refusal, Tx]":
        tx.caller = admission.caller(tx)
        return card_branches.put_on(tx, id), tx

    outcome, tx = transact(first.connection, work)
    first.connection.just_took = None
    if isinstance(outcome, Refusal):
        raise outcome
    first.warnings += tx.warnings
    first.advice += tx.advice
    return {**result, "card": outcome}
