"""A remedy is a way out of a refusal, a warning or a row of NEEDS YOU, as data.

Each client shows it in its own terms: a button, a tool call, a command. `spell` gives the shell's.
"""

from collections.abc import Callable, Iterable
from types import EllipsisType
from typing import Literal, TypedDict

Value = str | int | bool | list[str]


class Remedy(TypedDict, total=False):
    """A method to call; or, with no `method`, a shell command; or, with neither, a step in words."""

    method: str
    params: dict[str, Value]
    fill: list[str]
    """The params that the user has to supply."""
    command: str
    shell_only: bool
    """The method has to run a command first, which only the shell does."""
    by: Literal["owner", "lead"]
    """Who can do it, if the caller cannot."""
    text: str


class Advice(TypedDict):
    """The parts of one of a result's `warnings`, for a client that shows remedies in its own terms."""

    warning: str
    message: str
    remedies: list[Remedy]


class Warned(TypedDict, total=False):
    warnings: list[str]
    advice: list[Advice]


LineOf = Callable[[Remedy], str | None]
"""How one client writes a remedy for its user; None for a step in words."""

# The shell takes these without their names.
_BARE = ("card", "name", "re", "for", "paths", "ids")
_PLACEHOLDERS = {"card": "CARD", "to": "NAME", "name": "NAME", "member": "NAME", "for": "DURATION", "paths": "PATH"}


def call(method: str, /, **params: Value | EllipsisType) -> Remedy:
    """`...` marks a param that the user has to supply."""
    remedy: Remedy = {"method": method, "params": {name: value for name, value in params.items() if value is not ...}}
    if fill := [name for name, value in params.items() if value is ...]:
        remedy["fill"] = fill
    return remedy


def call_in_shell(method: str, /, **params: Value) -> Remedy:
    return {**call(method, **params), "shell_only": True}


def run(command: str) -> Remedy:
    return {"command": command}


def step(text: str) -> Remedy:
    return {"text": text}


READ_MAIL: Remedy = {**call("inbox"), "command": "team inbox --ack"}


def command_of(remedy: Remedy) -> str | None:
    """The line to type, with a placeholder for each value that the user has to supply."""
    if "command" in remedy or "method" not in remedy:
        return remedy.get("command")
    given = {name: _word(value) for name, value in remedy.get("params", {}).items()}
    values = given | {name: _PLACEHOLDERS.get(name, "…") for name in remedy.get("fill", ())}
    words = [value for name, value in values.items() if name in _BARE]
    for name, value in values.items():
        if name not in _BARE:
            flag = name.replace("_", "-")
            words.append(f"{flag} {value}" if value else f"--{flag}")
    return " ".join(["team", remedy["method"], *words])


def _word(value: Value) -> str:
    if isinstance(value, list):
        return " ".join(map(_word, value))
    text = "" if value is True else str(value)
    if not text or text.replace("-", "").isalnum():
        return text
    from shlex import quote

    return quote(text)


def spell(remedies: Iterable[Remedy], line_of: LineOf = command_of) -> str:
    """The remedies as one phrase. A client whose user has no shell passes its own `line_of`."""
    phrases = []
    for remedy in remedies:
        line, text = line_of(remedy), remedy.get("text", "")
        if line and "by" in remedy:
            line = f"the {'lead or ' * (remedy['by'] == 'lead')}owner runs `{line}`"
        phrases.append(f"{line} ({text})" if line and text else line or text)
    return ", or ".join(phrases)


def mention(remedy: Remedy) -> str:
    """For stored text such as mail, which every client shows as it is."""
    return f"`{command_of(remedy)}`"


def warnings_of(result: Warned, line_of: LineOf) -> list[str]:
    """A result's warnings, with their remedies spelled by `line_of`."""
    respelled = {
        each["warning"]: f"{each['message']}: {spell(each['remedies'], line_of)}" for each in result.get("advice", ())
    }
    return [respelled.get(warning, warning) for warning in result.get("warnings", ())]
