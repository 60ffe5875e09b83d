"""Mail, outcomes and trouble, told to the editor's user through `window/showMessage`."""

from lsprotocol.types import WINDOW_SHOW_MESSAGE, MessageType

from teamrpc.engine.connection import Connection
from teamrpc.protocol import remedies, results
from teamrpc.protocol.calls import through
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.text import gist
from teamrpc.server.editor import actions
from teamrpc.server.editor.slices import Slices, Work
from teamrpc.server.routing import Router

_BURST = 0.03
"""Mail that arrives within this many seconds makes one message."""


def remedy_in_editor(remedy: remedies.Remedy) -> str | None:
    """A remedy as the editor's own code action or command, if it has one, and else as the line for a shell."""
    method, params = remedy.get("method", ""), remedy.get("params", {})
    if "by" not in remedy:
        if remedy == remedies.READ_MAIL:
            return "the command team.inbox"
        if "card" in params and (title := actions.title(method, params["card"], params.get("to", "…"))):
            return f'the code action "{title}"'
    return remedies.command_of(remedy)


class Notices:
    """Mail is shown one message at a time, since some editors show only the last thing that they were told."""

    def __init__(self, router: Router, connection: Connection, slices: Slices) -> None:
        self._router, self._team, self._slices = router, through(connection.call), slices
        self._arrived: list[results.Mail] = []
        self._shown_mail: int | None = None
        self.trouble = ""
        """The id of the refusal that keeps the editor from reading the board, if any."""

    def say(self, text: str, kind: MessageType = MessageType.Info) -> None:
        # VS Code and Zed would turn `[words](command:…)` into a link.
        message = f"team: {gist(text, 600)}".replace("](", "] (")
        self._router.notify(WINDOW_SHOW_MESSAGE, {"type": kind, "message": message})

    def say_refused(self, refusal: Refusal, kind: MessageType) -> None:
        self.say(f"{refusal.message} ({remedies.spell(refusal.remedies, remedy_in_editor)})", kind)

    def report_trouble(self, refusal: Refusal) -> None:
        """Warn that the board cannot be read, but not twice in a row for one reason."""
        if refusal.id != self.trouble:
            self.say_refused(refusal, MessageType.Warning)
        self.trouble = refusal.id

    def mail_arrived(self, mail: results.Mail) -> None:
        self._arrived.append(mail)
        if self not in self._slices:
            self._slices.start(self, self._showing_newest(), _BURST)

    def _showing_newest(self) -> Work:
        self._show_mail(self._arrived[-1], others=len(self._arrived) - 1)
        self._arrived = []
        yield from ()

    def show_oldest_mail(self) -> None:
        inbox = self._team.inbox(limit=1)
        if inbox["mail"]:
            self._show_mail(inbox["mail"][0], others=inbox["total"] - 1)
        else:
            self.say("no unread mail")

    def mark_shown_mail_read(self) -> None:
        """Mark only the message that was shown last, so that none is marked unseen. Then show the next."""
        shown, self._shown_mail = self._shown_mail, None
        if shown is not None:
            self._team.ack(ids=[shown])
        self.show_oldest_mail()

    def _show_mail(self, mail: results.Mail, others: int) -> None:
        self._shown_mail = mail["id"]
        about = (f" on #{mail['card']}" if mail["card"] else "") + (f" (and {others:,} more)" if others else "")
        self.say(f"[{mail['id']}] {mail['kind']} from {mail['from'] or 'the board'}{about}: {gist(mail['text'], 400)}")
