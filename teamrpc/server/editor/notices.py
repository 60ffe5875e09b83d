"""Mail and outcomes as `window/showMessage`."""

from typing import TYPE_CHECKING, Any

from lsprotocol.types import MessageType

from teamrpc.text import gist

if TYPE_CHECKING:
    from teamrpc import shapes


def message(text: str, kind: MessageType = MessageType.Info) -> dict[str, Any]:
    # VS Code and Zed would turn `[words](command:…)` into a link.
    return {"type": kind, "message": f"team: {gist(text, 600)}".replace("](", "] (")}


def summary(mail: "list[shapes.Mail]", total: int = 0) -> str:
    """One line for a burst of mail, since some editors show only the last message."""
    if not mail:
        return "no unread mail"
    last, others = mail[-1], max(total, len(mail)) - 1
    about = f" on #{last['card']}" if last["card"] else ""
    more = f" (and {others:,} more: team inbox)" if others else ""
    return f"[{last['id']}] {last['kind']} from {last['from'] or 'the board'}{about}{more}: {gist(last['text'], 400)}"
