"""Mail and outcomes as `window/showMessage`."""

from typing import TYPE_CHECKING, Any

from lsprotocol.types import MessageType

from teamrpc.engine.connection import Connection
from teamrpc.protocol.calls import through
from teamrpc.protocol.text import gist

if TYPE_CHECKING:
    from teamrpc.protocol import results


def message(text: str, kind: MessageType = MessageType.Info) -> dict[str, Any]:
    # VS Code and Zed would turn `[words](command:…)` into a link.
    return {"type": kind, "message": f"team: {gist(text, 600)}".replace("](", "] (")}


class MailReader:
    """Mail one message at a time, since some editors show only the last thing that they were told."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._shown: int | None = None

    def show(self, mail: "results.Mail", others: int) -> str:
        self._shown = mail["id"]
        about = (f" on #{mail['card']}" if mail["card"] else "") + (f" (and {others:,} more)" if others else "")
        return f"[{mail['id']}] {mail['kind']} from {mail['from'] or 'the board'}{about}: {gist(mail['text'], 400)}"

    def show_oldest(self) -> str:
        inbox = through(self._connection.call).inbox(limit=1)
        return self.show(inbox["mail"][0], inbox["total"] - 1) if inbox["mail"] else "no unread mail"

    def mark_read(self) -> str:
        """Only the message that was shown last, so that none is marked unseen."""
        shown, self._shown = self._shown, None
        if shown is not None:
            self._connection.call("ack", {"ids": [shown]})
        return self.show_oldest()
