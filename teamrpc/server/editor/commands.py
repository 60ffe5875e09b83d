"""The `team.…` commands. Each says what came of it in a message.

Helix lists every command for the user to run with no argument. So code actions and lenses share one, `team.board`,
which also has a use without.
"""

from typing import cast

from lsprotocol.types import MessageType

from teamrpc.protocol import remedies, results, validate
from teamrpc.protocol.refusal import Invalid, Refusal
from teamrpc.protocol.text import counted
from teamrpc.server.editor.editor import Editor
from teamrpc.server.editor.hover import card_lines
from teamrpc.server.editor.notices import remedy_in_editor

_DONE = {
    "claim": "claimed #{id}",
    "assign": "assigned #{id} to {holder}",
    "offer": "offered #{id}",
    "reclaim": "reclaimed #{id}; it is in {lane}",
}


def execute(editor: Editor, name: str, argument: object) -> None:
    """A refusal is shown and not returned, since Helix only logs a command's error."""
    try:
        if name == "inbox":
            editor.notices.show_oldest_mail()
        elif name == "ack":
            editor.notices.mark_shown_mail_read()
        elif argument is None:
            editor.notices.say(_standing(editor))
        else:
            editor.notices.say(_call_on_card(editor, argument))
    except Refusal as refusal:
        editor.notices.say_refused(refusal, MessageType.Error)
    editor.watcher.board_changed(0)


def _standing(editor: Editor) -> str:
    round = editor.board.peek.glance(limit=1)
    needs = [f"#{need['card']}: {need['reason']}" if need["card"] else need["reason"] for need in round["needs_you"]]
    count = f"{counted(round['counts']['needs_you'], 'row')} in NEEDS YOU"
    return "; ".join([count, *remedies.warnings_of(round, remedy_in_editor), *needs])


def _call_on_card(editor: Editor, call: object) -> str:
    if not isinstance(call, dict) or (method := call.get("method")) not in (*_DONE, "show"):
        raise Invalid("command.unknown", "that is no code action's argument", "run team.board with none")
    params = validate.check_call(method, call.get("params"))
    result = cast(results.CardResult, editor.connection.call(method, params))
    if method not in _DONE:
        return " · ".join(card_lines(editor.board, result["card"]["id"], result["card"]))
    kept = cast(results.Reclaimed, result).get("paths_held")
    still_held = [f"still held: {', '.join(kept)}"] if kept else []
    done = _DONE[method].format(**result["card"])
    return "; ".join([done, *still_held, *remedies.warnings_of(result, remedy_in_editor)])
