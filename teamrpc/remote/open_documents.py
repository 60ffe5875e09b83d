"""What an editor has open, kept so that a new server process can be told."""

from teamrpc.protocol.frames import Message, as_object


class OpenDocuments:
    """Each document's `didOpen` and the changes since, as they came: only the server knows how to apply them."""

    def __init__(self) -> None:
        self._by_uri: dict[str, list[Message]] = {}

    def record(self, message: Message) -> bool:
        """Whether the message opens, changes or closes a document."""
        uri = str(as_object(message, "params", "textDocument").get("uri"))
        match message.get("method"):
            case "textDocument/didOpen":
                self._by_uri[uri] = [message]
            case "textDocument/didChange":
                self._by_uri.get(uri, []).append(message)
            case "textDocument/didClose":
                self._by_uri.pop(uri, None)
            case _:
                return False
        return True

    def messages(self) -> list[Message]:
        return [message for each in self._by_uri.values() for message in each]

    def __bool__(self) -> bool:
        return bool(self._by_uri)
