"""`team export` and `team import`: the whole board through a file or a pipe, a part at a time."""

import io
import os
import sys
from collections.abc import Iterator
from typing import IO, Annotated, TypedDict

from teamrpc.protocol import disk
from teamrpc.protocol.limits import LONGEST_EXPORT_LINE
from teamrpc.protocol.params.transfer import Replace
from teamrpc.protocol.refusal import Invalid, Refusal
from teamrpc.protocol.remedies import run
from teamrpc.protocol.text import counted
from teamshell.shell import Shell

_PART = 60_000  # characters, so that a part is within the limit on a text however they are encoded


class ExportParams(TypedDict, total=False):
    file: Annotated[str, "where to write it; left out, stdout"]


def export_board(shell: Shell, params: ExportParams) -> None:
    if params.get("file", "-") != "-":
        lines = _save(_parts(shell), params["file"])
        shell.report({"file": params["file"], "lines": lines}, lambda: [f"exported the board to {params['file']}"])
    elif shell.as_json:
        shell.document({"text": b"".join(_parts(shell)).decode()})
    else:
        try:
            # On a full disk, sys.stdout would keep the unwritten bytes and fail again at exit.
            with open(sys.stdout.fileno(), "wb", closefd=False) as out:
                out.writelines(_parts(shell))
        except BrokenPipeError:
            raise
        except OSError as error:
            raise _unwritten("stdout", error) from None


def _parts(shell: Shell) -> Iterator[bytes]:
    part = shell.team.snapshot()
    shell.warn(part.get("warnings", ()))
    yield part["text"].encode()
    while part["cursor"]:
        part = shell.team.snapshot(cursor=part["cursor"])
        yield part["text"].encode()


def _unwritten(path: str, error: OSError) -> Refusal:
    return Refusal("export.file", f"{path} cannot be written: {error.strerror}", "export to another place")


def _save(parts: Iterator[bytes], path: str) -> int:
    """Write a private draft and rename it, so that a failed export leaves the last one. Returns its count of lines."""
    from tempfile import TemporaryDirectory

    if os.path.exists(path) and not os.path.isfile(path):
        raise Refusal("export.file", f"{path} is not a regular file", "name a file, or leave it out for stdout")
    target, lines = os.path.realpath(path), 0
    try:
        with TemporaryDirectory(prefix=".team-export-", dir=os.path.dirname(target)) as aside:
            with open(os.open(f"{aside}/draft", os.O_WRONLY | os.O_CREAT, 0o600), "wb") as draft:
                for part in parts:
                    draft.write(part)
                    lines += part.count(b"\n")
                draft.flush()
                disk.flush(draft.fileno())
            os.replace(f"{aside}/draft", target)
    except OSError as error:
        raise _unwritten(path, error) from None
    return lines


class ImportParams(TypedDict, total=False):
    file: Annotated[str, "an export; left out, stdin"]
    replace: Replace


def import_board(shell: Shell, params: ImportParams) -> None:
    path, replace, cursor = params.get("file", "-"), params.get("replace", False), "0"
    name = "stdin" if path == "-" else path
    if path == "-" and os.isatty(0):
        raise Invalid("import.invocation", "import needs a file, or an export on stdin", run("team import board.jsonl"))
    try:
        with sys.stdin.buffer if path == "-" else open(path, "rb") as stream:
            for text in _texts(stream):
                cursor = shell.team.restore(text=text, cursor=cursor, more=True, replace=replace)["cursor"] or "0"
    except OSError as error:
        raise Refusal("import.file", f"{name} cannot be read: {error.strerror}", "check the path") from None
    except UnicodeError:
        message = f"{name} is not UTF-8 text, so it is not an export"
        raise Refusal("import.file", message, "nothing was changed; unpack or convert it first") from None
    result = shell.team.restore(text="", cursor=cursor, replace=replace)
    nouns = {"card": "card", "note": "note", "mail": "message", "hold": "hold", "event": "event"}
    shell.report(result, lambda: [f"imported {', '.join(counted(result['counts'][k], n) for k, n in nouns.items())}"])


def _texts(stream: IO[bytes]) -> Iterator[str]:
    """The file in parts. It stops within a line that is too long, since the import will be refused at that line."""
    reader, line_length = io.TextIOWrapper(stream, encoding="utf-8-sig"), 0
    while line_length <= LONGEST_EXPORT_LINE and (text := reader.read(_PART)):
        if "\0" in text:
            raise UnicodeError
        _, newline, last = text.rpartition("\n")
        line_length = len(last.encode()) + (0 if newline else line_length)
        yield text
