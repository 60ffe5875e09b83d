"""What `team doctor` asks of the board."""

from typing import TYPE_CHECKING, TypedDict

from teamrpc.board import pulling, seats
from teamrpc.board.turn import Turn
from teamrpc.refusal import Refusal

if TYPE_CHECKING:
    from teamrpc import shapes


class HealthParams(TypedDict):
    pass


def health(turn: Turn, params: HealthParams) -> "shapes.Health":
    faults: list[shapes.Fault] = []
    has_file = bool(turn.fact("team file"))
    try:
        if has_file:
            pulling.require_team_file(turn, "doctor")
        repair = "mend the record at its source"
        problems = pulling.source_problems(turn, "doctor")
        faults += [{"id": "doctor.shape", "message": each, "repair": repair} for each in problems]
    except Refusal as refusal:
        faults.append({"id": refusal.id, "message": refusal.message, "repair": refusal.repair})
    return {
        **seats.seating(turn, list(turn.settings.seats)),
        "team_file": has_file,
        "faults": faults,
        "without_effect": turn.settings.without_effect or [],
    }
