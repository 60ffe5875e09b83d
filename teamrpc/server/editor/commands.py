"""The `team.…` commands, which code actions and lenses run. Each says what came of it in a message."""

from typing import cast

from lsprotocol.types import MessageType

from teamrpc.protocol import remedies, results, validate
from teamrpc.protocol.refusal import Refusal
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
        else:
            editor.notices.say(_call_on_card(editor, name, argument))
    except Refusal as refusal:
        editor.notices.say_refused(refusal, MessageType.Error)
    editor.watcher.board_changed(0)


def _call_on_card(editor: Editor, method: str, argument: object) -> str:
    result = cast(results.CardResult, editor.connection.call(method, validate.check_call(method, argument)))
    if method in _DONE:
        return "; ".join([_DONE[method].format(**result["card"]), *remedies.warnings_of(result, remedy_in_editor)])
    return " · ".join(card_lines(editor.board, result["card"]["id"], result["card"]))
