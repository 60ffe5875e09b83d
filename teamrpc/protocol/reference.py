"""What is written from the method table: the reference in protocol.md, the Python client's signatures and more.

`python -m teamrpc.protocol.reference`, in a checkout, writes them. A test fails while one is stale.
"""

import keyword
from pathlib import Path
from types import UnionType
from typing import Literal, Union, get_args, get_origin, is_typeddict

from teamrpc.protocol import results
from teamrpc.protocol.methods import METHODS
from teamrpc.protocol.openrpc import JSON_TYPES
from teamrpc.protocol.params import fields

MARK = "<!-- The rest is written from the method table by `python -m teamrpc.protocol.reference`. -->"


def _type(kind: object, named: list[type]) -> str:
    origin, arguments = get_origin(kind), get_args(kind)
    if isinstance(kind, type) and is_typeddict(kind):
        named += [] if kind in named else [kind]
        return f"[{kind.__name__}](#{kind.__name__.lower()})"
    if origin is Literal:
        return " or ".join(f"`{each}`" for each in arguments)
    if origin in (Union, UnionType):
        return " or ".join(_type(each, named) for each in arguments)
    if origin in (list, dict):
        return f"{'list' if origin is list else 'map'} of {_type(arguments[-1], named)}"
    return "any" if kind is object else JSON_TYPES[kind]


def _fields(shape: type, named: list[type]) -> list[tuple[str, str, str]]:
    """Each field's name, type and meaning."""
    return [
        (name + "?" * (not each.required), _type(each.kind, named), each.meaning)
        for name, each in fields(shape).items()
    ]


def _inline(shape: type, named: list[type]) -> str:
    return "; ".join(
        f"`{name}` {kind}" for name, kind, _ in _fields(shape, named) if name not in ("warnings?", "advice?")
    )


def protocol() -> str:
    named: list[type] = []
    lines = [
        MARK,
        "",
        "## Methods",
        "",
        "A field with `?` may be left out. Any result may carry `warnings` and `advice`.",
    ]
    for name, method in METHODS.items():
        traits = f"It {method.access}{', and can wait' if method.wait else ''}."
        lines += ["", f"### team/{name}", "", f"{method.summary} {traits}", ""]
        if rows := _fields(method.params, named):
            lines += ["| Param | Type | Meaning |", "|---|---|---|"]
            lines += [*(f"| `{field}` | {kind} | {meaning} |" for field, kind, meaning in rows), ""]
        lines.append(f"Result: {_inline(method.result, named)}.")
    lines += ["", "## Params of notifications", ""]
    lines += [f"- `{name}`: {_inline(shape, named)}." for name, shape in results.NOTIFICATIONS.items()]
    lines += ["", "## Types"]
    for shape in named:
        lines += ["", f"### {shape.__name__}", "", f"{_inline(shape, named)}."]
    return "\n".join(lines) + "\n"


def _python(kind: object) -> str:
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
        "from collections.abc import Callable, Mapping, Sequence",
        "from typing import Literal",
        "",
        "from teamrpc.protocol import results",
    ]
    for kind, prefix in (("Calls", "def"), ("AsyncCalls", "async def")):
        lines += ["", f"class {kind}:"]
        for name, method in METHODS.items():
            params = [
                f"{spelled(param)}: {_python(field.kind)}{'' if field.required else ' = ...'}"
                for param, field in fields(method.params).items()
            ]
            arguments = ", ".join(["self", *(["*", *params] if params else [])])
            lines.append(f"    {prefix} {spelled(name)}({arguments}) -> results.{method.result.__name__}: ...")
    lines += ["", "def through(call: Callable[[str, Mapping[str, object]], object]) -> Calls: ..."]
    return "\n".join(lines) + "\n"


def field_names() -> str:
    names = " ".join(sorted({name for method in METHODS.values() for name in fields(method.params)}))
    lines = [
        '"""Every param\'s name, so that the shell can tell one from a member\'s name without loading every method."""',
        "",
        "# Written from the method table by `python -m teamrpc.protocol.reference`.",
        f'FIELD_NAMES = "{names}".split()  # noqa: E501, SIM905  # fmt: skip',
    ]
    return "\n".join(lines) + "\n"


def files(root: Path) -> dict[Path, str]:
    prose = (root / "protocol.md").read_text(encoding="utf-8").partition(MARK)[0]
    return {
        root / "protocol.md": prose + protocol(),
        root / "teamrpc/protocol/calls.pyi": client_stub(),
        root / "teamrpc/protocol/field_names.py": field_names(),
    }


if __name__ == "__main__":
    for path, text in files(Path.cwd()).items():
        path.write_text(text, encoding="utf-8")
