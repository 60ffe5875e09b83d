"""From words to params. A field is `FIELD VALUE`, `--FIELD VALUE` or `--FIELD=VALUE`, and the first may stand bare."""

import sys
from typing import Literal, get_args

from teamrpc.protocol.limits import LARGEST_TEXT
from teamrpc.protocol.params import Field, fields, origin
from teamrpc.protocol.refusal import Invalid, Refusal
from teamrpc.protocol.remedies import run
from teamrpc.protocol.text import quoted
from teamshell.command import Command

_TRUTH = {"true": True, "false": False}


def bare_fields(shape: type) -> list[str]:
    """The fields that may go without their names, in order: the first, then any that are required."""
    known = fields(shape)
    first = [
        name for name in list(known)[:1] if known[name].kind is not bool and name not in ("timeout", "port", "key")
    ]
    usual = ("kind", "note") if "on" in known else ("question",)  # These are optional, and seldom left out.
    return list(dict.fromkeys(first + [name for name, field in known.items() if field.required or name in usual]))


def typed_fields(shape: type) -> dict[str, Field]:
    """The fields that a user may type. The shell fills in the others itself, from a run of verify."""
    return {name: field for name, field in fields(shape).items() if not field.from_a_run}


def _kinds(shape: type) -> dict[str, object]:
    return {name: field.kind for name, field in fields(shape).items()}


def parse(command: Command, words: list[str]) -> dict[str, object]:
    """The params, with `json` and `help` if those flags were given."""
    kinds, bare = _kinds(command.params), bare_fields(command.params)
    if words[:1] == ["--json"]:
        return {**parse(command, words[1:]), "json": True}
    readings = [False]
    # In `team add description priority high`, the first word is the title, though it is also a field's name.
    if (
        words
        and bare
        and words[0] != bare[0]
        and kinds.get(words[0], bool) is not bool
        and not _is_list(kinds[bare[0]])
    ):
        readings.insert(0, True)
    for first_is_bare in readings:
        try:
            params = _Reader(command, words).read(first_is_bare)
            break
        except Invalid:
            if not first_is_bare:
                raise
    if reported := [name for name, field in fields(command.params).items() if field.from_a_run and name in params]:
        message = f"{reported[0]} comes only from a run of verify, which `team {command.name}` makes itself"
        raise Invalid(f"{command.name}.invocation", message, f"leave out {' and '.join(reported)}")
    piped = [field for field, value in params.items() if value == "-" and field != "file"]
    if len(piped) > 1:
        raise Invalid(f"{command.name}.invocation", f"only one of {' and '.join(piped)} can be read from stdin")
    return params | {field: _from_stdin(field) for field in piped}


def _is_list(kind: object) -> bool:
    return origin(kind) is list


def _from_stdin(field: str) -> str:
    data = sys.stdin.buffer.read(LARGEST_TEXT + 3)
    if len(data.rstrip(b"\r\n")) > LARGEST_TEXT or len(data) > LARGEST_TEXT + 2:
        raise Refusal("limit.text", f"{field} is over the limit of 256 KiB", "put it in a file, and name the file")
    return data.decode("utf-8-sig", "surrogateescape").removesuffix("\n").removesuffix("\r")


class _Reader:
    def __init__(self, command: Command, words: list[str]) -> None:
        self._command = command
        self._kinds, self._bare = _kinds(command.params), bare_fields(command.params)
        self._words = words[::-1]
        self._lists: dict[str, list[str]] = {}
        self._params: dict[str, object] = {}

    def _bad(self, message: str) -> Invalid:
        return Invalid(f"{self._command.name}.invocation", message, run(f"team {self._command.name} --help"))

    def _field(self, word: str) -> str | None:
        name = (word[2:].partition("=")[0] if word.startswith("--") else word).replace("-", "_")
        if word == "key" and self._bare and _is_list(self._kinds[self._bare[0]]):
            return None  # In `team hold key src`, it is a path.
        return name if name in self._kinds else None

    def read(self, first_is_bare: bool) -> dict[str, object]:
        words, params = self._words, self._params
        if first_is_bare:
            self._take_bare(words.pop())
        while words:
            word = words.pop()
            if word in ("--help", "-h"):
                return {"help": True}
            if word == "--json":
                params["json"] = True
            elif word == "--":
                while words:
                    self._take_bare(words.pop())
            elif field := self._field(word):
                self._take_named(field, word)
            else:
                self._refuse_stray(word)
                self._take_bare(word)
        for name, known in fields(self._command.params).items():
            if known.required and name not in params:
                raise self._bad(f"{self._command.name} needs {name.replace('_', '-')}")
        return params

    def _open_bare_field(self) -> str | None:
        return next((name for name in self._bare if name not in self._params or _is_list(self._kinds[name])), None)

    def _refuse_stray(self, word: str) -> None:
        flag = word.startswith("-") and word[1:2] not in ("", " ", *"0123456789") and " " not in word.partition("=")[0]
        field = self._open_bare_field()
        if not flag and field and (not self._words or _is_list(self._kinds[field])):
            return
        from teamrpc.protocol.field_names import FIELD_NAMES

        name = word.lstrip("-").partition("=")[0].replace("-", "_")
        # In `team send lane plan`, the first word is another method's field, and not a member's name.
        if (flag or not field or not self._is_marked(self._words[-1])) and name in FIELD_NAMES:
            from teamrpc.protocol.validate import stray_field

            stray = stray_field(self._command.name, name, list(typed_fields(self._command.params)))
            if self._command.fixed_usage:
                raise Invalid(stray.id, f"unexpected {quoted(word)}", stray.message)
            raise stray
        if flag:
            raise self._bad(f"unexpected {quoted(word)}")

    def _is_marked(self, word: str) -> bool:
        return word.startswith("--") or word == "-h" or self._field(word) is not None

    def _take_bare(self, word: str) -> None:
        field = self._open_bare_field()
        if not field:
            raise self._bad(f"unexpected {quoted(word)}")
        self._set(field, word)

    def _take_named(self, field: str, word: str) -> None:
        words, kind = self._words, self._kinds[field]
        if "=" in word:
            self._set(field, word.partition("=")[2])
        elif kind is bool:
            self._set(field, words.pop() if words and words[-1] in _TRUTH else "true")
        elif words and not (words[-1].startswith("--") and self._field(words[-1])):
            self._set(field, words.pop())
            # While a bare field is still to come, the next word may be it.
            while _is_list(kind) and words and not self._is_marked(words[-1]) and not self._open_bare_field():
                item = words.pop()
                if words:
                    self._refuse_stray(item)
                self._set(field, item)
        elif not word.startswith("--") and (bare := self._open_bare_field()) and bare != field:
            self._set(bare, word)
        else:
            raise self._bad(f"{field.replace('_', '-')} needs a value")

    def _set(self, field: str, word: str) -> None:
        kind, name = self._kinds[field], field.replace("_", "-")
        if _is_list(kind):
            items = self._params[field] = self._lists.setdefault(field, [])
            items += word.split(",") if field == "ids" else [word]
            return
        if field in self._params and kind is not bool:
            raise self._bad(f"{name} is given twice")
        choices = get_args(kind) if origin(kind) is Literal else tuple(_TRUTH) if kind is bool else ()
        if choices and word.lower() not in choices:
            raise self._bad(f"{name} must be {' or '.join(choices)}, not {quoted(word)}")
        if kind is int and not (word.isascii() and word.removeprefix("-").isdigit() and len(word) < 19):
            raise self._bad(f"{name} must be a whole number, not {quoted(word)}")
        value = word.lower() if choices else word
        self._params[field] = int(value) if kind is int else _TRUTH[value] if kind is bool else value
