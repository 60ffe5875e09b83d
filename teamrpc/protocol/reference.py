"""What is written from the method table: the reference in protocol.md, and the Python client's signatures.

`python -m teamrpc.protocol.reference`, in a checkout, writes both. A test fails while either is stale.
"""

import keyword
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

from teamrpc.protocol import results
from teamrpc.protocol.meanings import MEANINGS
from teamrpc.protocol.methods import METHODS
from teamrpc.protocol.openrpc import result_of

MARK = "<!-- The rest is written from the method table by `python -m teamrpc.protocol.reference`. -->"
_JSON_NAMES = {str: "string", int: "integer", float: "number", bool: "boolean", NoneType: "null", Any: "any"}


def _type(kind: Any, named: list[Any]) -> str:
    origin, arguments = get_origin(kind), get_args(kind)
    if is_typeddict(kind):
        named += [] if kind in named else [kind]
        return f"[{kind.__name__}](#{kind.__name__.lower()})"
    if origin is Literal:
        return " or ".join(f"`{each}`" for each in arguments)
    if origin in (Union, UnionType):
        return " or ".join(_type(each, named) for each in arguments)
    if origin in (list, dict):
        return f"{'list' if origin is list else 'map'} of {_type(arguments[-1], named)}"
    return _JSON_NAMES[kind]


def _fields(shape: Any, named: list[Any]) -> list[tuple[str, str]]:
    hints = get_type_hints(shape).items()
    return [(name + "?" * (name not in shape.__required_keys__), _type(kind, named)) for name, kind in hints]


def _inline(shape: Any, named: list[Any]) -> str:
    return "; ".join(f"`{name}` {kind}" for name, kind in _fields(shape, named) if name != "warnings?")


def protocol() -> str:
    named: list[Any] = []
    lines = [MARK, "", "## Methods", "", "A field with `?` may be left out. Any result may carry `warnings`."]
    for name, method in METHODS.items():
        traits = f"It {method.access}{', and can wait' if method.until else ''}."
        lines += ["", f"### team/{name}", "", f"{method.summary} {traits}", ""]
        if fields := _fields(method.params, named):
            lines += ["| Param | Type | Meaning |", "|---|---|---|"]
            lines += [*(f"| `{field}` | {kind} | {MEANINGS[field.rstrip('?')]} |" for field, kind in fields), ""]
        lines.append(f"Result: {_inline(result_of(method), named)}.")
    lines += ["", "## Params of notifications", ""]
    lines += [f"- `{name}`: {_inline(shape, named)}." for name, shape in results.NOTIFICATIONS.items()]
    lines += ["", "## Types"]
    for shape in named:
        lines += ["", f"### {shape.__name__}", "", f"{_inline(shape, named)}."]
    return "\n".join(lines) + "\n"


def _python(kind: Any) -> str:
    if get_origin(kind) is list:
        return f"Sequence[{_python(get_args(kind)[0])}]"
    return str(kind.__name__ if isinstance(kind, type) else kind).replace("typing.", "").replace("'", '"')


def client_stub() -> str:
    def spelled(name: str) -> str:
        return name + "_" * keyword.iskeyword(name)

    lines = [
        "# Written from the method table by `python -m teamrpc.protocol.reference`.",
        "# ruff: noqa: E501",
        "# fmt: off",
    ]
    lines += [
        "from collections.abc import Sequence",
        "from typing import Literal",
        "",
        "from teamrpc.protocol import results",
    ]
    for kind, prefix in (("Calls", "def"), ("AsyncCalls", "async def")):
        lines += ["", f"class {kind}:"]
        for name, method in METHODS.items():
            fields = [
                f"{spelled(field)}: {_python(hint)}{'' if field in method.params.__required_keys__ else ' = ...'}"
                for field, hint in get_type_hints(method.params).items()
            ]
            arguments = ", ".join(["self", *(["*", *fields] if fields else [])])
            lines.append(f"    {prefix} {spelled(name)}({arguments}) -> results.{result_of(method).__name__}: ...")
    return "\n".join(lines) + "\n"


def files(root: Path) -> dict[Path, str]:
    prose = (root / "protocol.md").read_text(encoding="utf-8").partition(MARK)[0]
    return {root / "protocol.md": prose + protocol(), root / "clients/python/teamclient/calls.pyi": client_stub()}


if __name__ == "__main__":
    for path, text in files(Path.cwd()).items():
        path.write_text(text, encoding="utf-8")
