"""JSON-RPC messages in LSP's framing: a Content-Length header, a blank line, and that many bytes of JSON."""

import json
import re
from collections.abc import Iterator
from typing import TypedDict, cast

from teamrpc.protocol.refusal import Refusal

LARGEST_REQUEST = 4 * 1024 * 1024
_LARGEST_HEADER = 8192
_BLANK_LINE = re.compile(rb"\r?\n\r?\n")
_LENGTH = re.compile(rb"content-length:[ \t]*([0-9]{1,18})[ \t]*\r?$", re.IGNORECASE | re.MULTILINE)


RequestId = int | str


class Message(TypedDict, total=False):
    """A request, a notification or a response."""

    jsonrpc: str
    id: RequestId
    method: str
    params: object
    result: object
    error: dict[str, object]


class Unreadable(Refusal):
    code = -32700


class Malformed(Refusal):
    code = -32600


class DuplicateId(Malformed):
    def __init__(self) -> None:
        super().__init__("request.id", "a request with this id is still waiting", "use a new id for each")


class NotInitialized(Refusal):
    code = -32002

    def __init__(self) -> None:
        super().__init__("server.uninitialized", "the server is not initialized", "send initialize first")


def check(message: object) -> Message:
    """Refuse what `Frames` yielded, unless it is a well-formed message."""
    if isinstance(message, Refusal):
        raise message
    if not isinstance(message, dict):
        raise Malformed("request.form", "a message is one JSON object; there are no batches", "send each alone")
    is_response = "method" not in message and ("result" in message or "error" in message)
    if message.get("jsonrpc") != "2.0" or not (is_response or isinstance(message.get("method"), str)):
        raise Malformed("request.form", 'a message needs "jsonrpc": "2.0" and a method', "see protocol.md")
    if not is_response and type(message.get("id", 0)) not in (int, str):
        raise Malformed("request.id", "an id is an integer or a string", "see protocol.md")
    return cast(Message, message)


def id_of(message: object) -> RequestId | None:
    """The `id` field of any JSON value, if it has one of a valid type."""
    id = message.get("id") if isinstance(message, dict) else None
    return id if type(id) in (int, str) else None


def as_object(value: object, *keys: str) -> dict[str, object]:
    """The JSON object that lies under these keys of the value; an empty one if there is none."""
    for key in keys:
        value = as_object(value).get(key)
    return value if isinstance(value, dict) else {}


def error_response(id: RequestId | None, refusal: Refusal) -> Message:
    return cast(Message, {"jsonrpc": "2.0", "id": id, "error": refusal.as_error()})  # Only here may an id be null.


def refusal_of(message: object, refusal: Refusal) -> Message | None:
    """The response that refuses a message; None for a well-formed notification, which is never answered."""
    id = id_of(message)
    return error_response(id, refusal) if id is not None or isinstance(refusal, Malformed | Unreadable) else None


def frame(body: bytes) -> bytes:
    return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)


def encode(message: Message) -> bytes:
    return frame(json.dumps(message, separators=(",", ":")).encode())


def _no_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON")


_decode = json.JSONDecoder(parse_constant=_no_constant).decode


class Frames:
    """Cuts a byte stream into messages. A bad frame yields one `Unreadable`, and reading resumes at the next header."""

    def __init__(self, largest: float = LARGEST_REQUEST) -> None:
        self._largest = largest
        self._buffer = bytearray()
        self._lost = False
        """Whether it is looking for a header, after a bad frame."""

    @property
    def torn(self) -> bool:
        """Whether the stream stopped inside a frame."""
        return not self._lost and bool(self._buffer.strip())

    def feed(self, data: bytes) -> None:
        self._buffer += data

    def __iter__(self) -> Iterator[object]:
        while self._buffer and (not self._lost or self._find_header()):
            blank = _BLANK_LINE.search(self._buffer, 0, _LARGEST_HEADER)
            if not blank and len(self._buffer) < _LARGEST_HEADER and not self._buffer.startswith((b"{", b"[")):
                return
            header = (
                blank and not self._buffer.startswith((b"{", b"[")) and _LENGTH.search(self._buffer, 0, blank.start())
            )
            if not blank or not header:
                yield self._lose(1, "frame.header", "the frame has no Content-Length header")
                continue
            start, end = blank.end(), blank.end() + int(header[1])
            if end - start > self._largest:
                yield self._lose(start, "frame.size", f"the frame has {end - start:,} bytes; the limit is 4 MiB")
                continue
            if len(self._buffer) < end:
                return
            try:
                message = _decode(self._buffer[start:end].decode())
            except (ValueError, RecursionError) as error:
                # A length that is too long has swallowed the next header, so look for it from the body's start.
                yield self._lose(start, "frame.json", f"the frame is not JSON: {error}")
                continue
            del self._buffer[:end]
            yield message

    def _lose(self, skipped: int, id: str, message: str) -> Unreadable:
        del self._buffer[:skipped]
        self._lost = True
        return Unreadable(id, message, "send Content-Length: N, a blank line, and N bytes of UTF-8 JSON")

    def _find_header(self) -> bool:
        header = _LENGTH.search(self._buffer)
        del self._buffer[: header.start() if header else -64]
        self._lost = not header
        return bool(header)
