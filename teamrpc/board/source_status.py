"""Whether the team file and the task source could be read, as the last attempt recorded it."""

from teamrpc.board.tx import Tx
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.remedies import run, step
from teamrpc.workspace.checkout import TEAM_FILE
from teamrpc.workspace.file_stamp import ABSENT


def require_team_file(tx: Tx, command: str) -> None:
    state = tx.facts.team_file
    if fault := state["fault"] if state else "the team file is not there":
        absent = not state or state.get("digest") == ABSENT
        raise Refusal(f"{command}.file", fault, run("team init") if absent else step(f"mend {TEAM_FILE}"))


def problems(tx: Tx, command: str) -> list[str]:
    """What is wrong with single records. If the source could not be read at all, the command is refused."""
    if tx.settings.source is None:
        return []
    state = tx.facts.source
    if tx.settings.source != "file":
        broker = tx.facts.broker
        if not broker or not tx.store.open_bells([broker["bell"]]):
            message = "the broker is not running; the owner starts it with `team broker`"
            raise Refusal(f"{command}.broker", message, run("team broker"))
        if state is None:
            raise Refusal(f"{command}.broker", "the broker is still reading the tracker", "try again in a moment")
    if state and (fault := state.get("fault")):
        raise Refusal(f"{command}.{fault['id']}", fault["message"], *fault.get("remedies", [step(fault["repair"])]))
    return state.get("problems", []) if state else []


def warn_of_problems(tx: Tx) -> None:
    """For a listing, which shows the last good cards whatever is wrong with their source."""
    state = tx.facts.source or {}
    fault = state.get("fault")
    for problem in [f"{fault['message']}; {fault['repair']}"] if fault else state.get("problems", []):
        tx.warn(problem)
