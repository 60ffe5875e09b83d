"""What `team doctor` asks of the board."""

from typing import TYPE_CHECKING, TypedDict

from teamrpc.board.sessions import seats
from teamrpc.board.tx import Tx
from teamrpc.board.work import pulling
from teamrpc.protocol.refusal import Refusal

if TYPE_CHECKING:
    from teamrpc.protocol import results


class HealthParams(TypedDict):
    pass


def health(tx: Tx, params: HealthParams) -> "results.Health":
    faults: list[results.Fault] = []
    has_file = bool(tx.fact("team file"))
    try:
        if has_file:
            pulling.require_team_file(tx, "doctor")
        repair = "mend the record at its source"
        problems = pulling.source_problems(tx, "doctor")
        faults += [{"id": "doctor.shape", "message": each, "repair": repair} for each in problems]
    except Refusal as refusal:
        faults.append({"id": refusal.id, "message": refusal.message, "repair": refusal.repair})
    return {
        **seats.seating(tx, list(tx.settings.seats)),
        "team_file": has_file,
        "faults": faults,
        "without_effect": tx.settings.without_effect or [],
    }
