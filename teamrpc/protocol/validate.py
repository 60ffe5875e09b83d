"""Checking params that come from another program against a method's types. Nothing is converted or ignored."""

from collections.abc import Callable
from types import UnionType
from typing import Literal, TypeVar, cast, get_args, get_origin

import cattrs
from cattrs.errors import ClassValidationError, ForbiddenExtraKeysError

from teamrpc.protocol.methods import METHODS
from teamrpc.protocol.params import fields
from teamrpc.protocol.refusal import Invalid, did_you_mean
from teamrpc.protocol.text import gist

T = TypeVar("T")
_NAMES: dict[object, str] = {str: "a string", int: "an integer", float: "a number", bool: "true or false"}


def _exactly(value: object, kind: object) -> object:
    allowed = get_args(kind) if isinstance(kind, UnionType) else (kind,)
    if type(value) not in allowed and not (type(value) is int and float in allowed):
        raise TypeError
    return value


def _each(value: object, kind: object) -> list[object]:
    """One item may stand for a list of one."""
    return [_converter.structure(item, get_args(kind)[0]) for item in (value if type(value) is list else [value])]


def _is_list(kind: object) -> bool:
    return get_origin(kind) is list


_HOOKS: dict[Callable[[object], bool], Callable[[object, object], object]] = {
    lambda kind: isinstance(kind, UnionType): _exactly,
    lambda kind: kind is object: lambda value, _: value,
    _is_list: _each,
}
_converter = cattrs.Converter(forbid_extra_keys=True)
for _applies, _hook in _HOOKS.items():
    _converter.register_structure_hook_func(_applies, _hook)
for _kind in _NAMES:
    _converter.register_structure_hook(_kind, _exactly)


def structure(value: object, shape: type[T]) -> T:
    """A value that came inside a text, checked as params are. The errors are those of cattrs."""
    return _converter.structure(value, shape)


def describe(kind: object) -> str:
    if get_origin(kind) is Literal:
        return " or ".join(get_args(kind))
    if _is_list(kind):
        return f"a list, each item {describe(get_args(kind)[0])}"
    return " or ".join(_NAMES.get(each, "an object") for each in get_args(kind) or (kind,))


def stray_field(name: str, field: str, known: list[str]) -> Invalid:
    takers = [each for each, method in METHODS.items() if field in fields(method.params)]
    hint = f"; {', '.join(takers)} {'does' if len(takers) == 1 else 'do'}" if takers else did_you_mean(field, known)
    repair = f"{name} takes {', '.join(known) or 'no fields'}"
    return Invalid(f"{name}.invocation", f"{name} does not take {gist(field, 40)}{hint}", repair)


def check(name: str, shape: type[T], params: object) -> T:
    """The params, typed as `shape`. A null stands for a field left out, and Lua's `[]` for an empty object."""
    if params in (None, []):
        params = {}
    if not isinstance(params, dict):
        raise Invalid(f"{name}.invocation", "params must be an object", 'name each field: {"card": "4"}')
    known = fields(cast(type, shape))
    given = {field: value for field, value in params.items() if value is not None or field not in known}
    try:
        return _converter.structure(given, shape)
    except ClassValidationError as group:
        if strays := [error for error in group.exceptions if isinstance(error, ForbiddenExtraKeysError)]:
            raise stray_field(name, min(strays[0].extra_fields), list(known)) from None
        field = group.group_exceptions()[0][0][1].name
        fault = f"{field} must be {describe(known[field].kind)}" if field in given else f"{name} needs {field}"
        raise Invalid(f"{name}.invocation", fault, f"{name} takes {', '.join(known)}") from None


def check_call(name: str, params: object) -> dict[str, object]:
    """The params of a call to the method `name`."""
    return check(name, METHODS[name].params, params)
