"""Checking params that come from another program against a method's types. Nothing is converted or ignored."""

from functools import cache
from types import UnionType
from typing import Any, Literal, get_args, get_origin, get_type_hints

import cattrs
from cattrs.errors import ClassValidationError, ForbiddenExtraKeysError

from teamrpc.protocol.methods import METHODS
from teamrpc.protocol.refusal import Invalid, did_you_mean
from teamrpc.protocol.text import gist

_NAMES = {str: "a string", int: "an integer", float: "a number", bool: "true or false"}


def _exactly(value: Any, kind: Any) -> Any:
    allowed = get_args(kind) if isinstance(kind, UnionType) else (kind,)
    if type(value) not in allowed and not (type(value) is int and float in allowed):
        raise TypeError
    return value


def _each(value: Any, kind: Any) -> list[Any]:
    """One item may stand for a list of one."""
    return [_converter.structure(item, get_args(kind)[0]) for item in (value if type(value) is list else [value])]


def _is_list(kind: Any) -> bool:
    return get_origin(kind) is list


_converter = cattrs.Converter(forbid_extra_keys=True)
_converter.register_structure_hook_func(lambda kind: isinstance(kind, UnionType), _exactly)
_converter.register_structure_hook_func(_is_list, _each)
for _kind in _NAMES:
    _converter.register_structure_hook(_kind, _exactly)


def describe(kind: Any) -> str:
    if get_origin(kind) is Literal:
        return " or ".join(get_args(kind))
    if _is_list(kind):
        return f"a list, each item {describe(get_args(kind)[0])}"
    return " or ".join(_NAMES.get(each, "an object") for each in get_args(kind) or (kind,))


@cache
def fields(shape: Any) -> dict[str, Any]:
    return get_type_hints(shape)


def stray_field(name: str, field: str, known: list[str]) -> Invalid:
    takers = [other for other, method in METHODS.items() if field in method.params.__annotations__]
    hint = f"; {', '.join(takers)} {'does' if len(takers) == 1 else 'do'}" if takers else did_you_mean(field, known)
    repair = f"{name} takes {', '.join(known) or 'no fields'}"
    return Invalid(f"{name}.invocation", f"{name} does not take {gist(field, 40)}{hint}", repair)


def check(name: str, shape: Any, params: Any) -> dict[str, Any]:
    """The params, typed as `shape`. A null stands for a field left out, and Lua's `[]` for an empty object."""
    if params in (None, []):
        params = {}
    if not isinstance(params, dict):
        raise Invalid(f"{name}.invocation", "params must be an object", 'name each field: {"card": "4"}')
    known = fields(shape)
    given = {field: value for field, value in params.items() if value is not None or field not in known}
    try:
        checked: dict[str, Any] = _converter.structure(given, shape)
        return checked
    except ClassValidationError as group:
        if strays := [error for error in group.exceptions if isinstance(error, ForbiddenExtraKeysError)]:
            raise stray_field(name, min(strays[0].extra_fields), list(known)) from None
        field = group.group_exceptions()[0][0][1].name
        fault = f"{field} must be {describe(known[field])}" if field in given else f"{name} needs {field}"
        raise Invalid(f"{name}.invocation", fault, f"{name} takes {', '.join(known)}") from None
