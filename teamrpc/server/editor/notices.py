"""Mail, outcomes and trouble, told to the editor's user through `window/showMessage`."""

import textwrap
from pathlib import Path
from tempfile import TemporaryDirectory

from lsprotocol.types import WINDOW_SHOW_MESSAGE, MessageType, ShowDocumentParams

from teamrpc.engine.connection import Connection
from teamrpc.protocol import remedies, results
from teamrpc.protocol.calls import through
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.text import gist, printable
from teamrpc.server.editor import actions
from teamrpc.server.editor.slices import Slices, Work
from teamrpc.server.routing import Router

_BURST = 0.03
"""Mail that arrives within this many seconds makes one message."""
_LINE = 80
"""Helix cuts a message at the edge of its screen, which is seldom narrower than this."""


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
        self._connection = connection
        self._arrived: list[results.Mail] = []
        self._shown_mail: int | None = None
        self._folder: TemporaryDirectory[str] | None = None
        self.trouble = ""
        """The id of the refusal that keeps the editor from reading the board, if any."""

    def close(self) -> None:
        """Remove the files in which long mail was shown."""
        if self._folder:
            self._folder.cleanup()

    def say(self, text: str, kind: MessageType = MessageType.Info, length: int = 600) -> None:
        # VS Code and Zed would turn `[words](command:…)` into a link.
        message = f"team: {gist(text, length)}".replace("](", "] (")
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
        self._show_mail(self._arrived[-1], others=len(self._arrived) - 1, is_asked_for=False)
        self._arrived = []
        yield from ()

    def show_oldest_mail(self) -> None:
        inbox = self._team.inbox(limit=1)
        if inbox["mail"]:
            self._show_mail(inbox["mail"][0], others=inbox["total"] - 1, is_asked_for=True)
        else:
            self.say("no unread mail")

    def mark_shown_mail_read(self) -> None:
        """Mark only the message that was shown last, so that none is marked unseen. Then show the next."""
        shown, self._shown_mail = self._shown_mail, None
        if shown is not None:
            self._team.ack(ids=[shown])
        self.show_oldest_mail()

    def _show_mail(self, mail: results.Mail, others: int, is_asked_for: bool) -> None:
        """Mail that may not fit on a line counts as shown only once the user has asked for it, and had all of it."""
        about = (f" on #{mail['card']}" if mail["card"] else "") + (f" (and {others:,} more)" if others else "")
        heading = f"[{mail['id']}] {mail['kind']} from {mail['from'] or 'the board'}{about}"
        line = f"{heading}: {mail['text']}"
        fits = len(f"team: {line}") <= _LINE
        self._shown_mail = mail["id"] if fits or is_asked_for else None
        if not self._shown_mail:
            self.say(f"{heading} (all of it: team.inbox): {gist(mail['text'], 400)}")
            return
        self.say(line, length=len(line))
        # Helix opens a file on request without declaring that it can. An editor that cannot has had the message.
        if not fits and not self._connection.remote_checkout:
            self._open(f"mail-{mail['id']}.txt", f"{heading}\n\n{mail['text']}")

    def _open(self, name: str, text: str) -> None:
        self._folder = self._folder or TemporaryDirectory(prefix="teamrpc-")
        file = Path(self._folder.name, name)
        lines = [textwrap.fill(printable(line.expandtabs()), _LINE - 10) for line in text.splitlines()]
        file.write_text("\n".join(lines) + "\n", encoding="utf-8")
        self._router.window_show_document(ShowDocumentParams(uri=file.as_uri(), take_focus=True))
