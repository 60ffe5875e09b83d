"""The method table as JSON Schema, and as the OpenRPC document that `rpc.discover` returns."""

from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

from teamrpc import __version__
from teamrpc.protocol import results
from teamrpc.protocol.meanings import MEANINGS
from teamrpc.protocol.methods import METHODS, Method

_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", NoneType: "null"}

Schema = dict[str, Any]


def result_of(method: Method) -> Any:
    return get_type_hints(method.function, localns={"results": results})["return"]


def schema(kind: Any, named: dict[str, Schema]) -> Schema:
    """The schema of a type. Objects are added to `named`, and referred to."""
    origin, arguments = get_origin(kind), get_args(kind)
    if is_typeddict(kind):
        if kind.__name__ not in named:
            hints = get_type_hints(kind)
            properties = {name: schema(hint, named) for name, hint in hints.items()}
            required = [name for name in hints if name in kind.__required_keys__]
            named[kind.__name__] = {"type": "object", "properties": properties, "required": required}
        return {"$ref": f"#/components/schemas/{kind.__name__}"}
    if origin is Literal:
        return {"type": "string", "enum": list(arguments)}
    if origin is list:
        return {"type": "array", "items": schema(arguments[0], named)}
    if origin is dict:
        return {"type": "object", "additionalProperties": schema(arguments[1], named)}
    if origin in (Union, UnionType):
        if all(each in _TYPES for each in arguments):
            return {"type": [_TYPES[each] for each in arguments]}
        return {"anyOf": [schema(each, named) for each in arguments]}
    return {} if kind is Any else {"type": _TYPES[kind]}


def document() -> dict[str, Any]:
    named: dict[str, Schema] = {}
    methods = [
        {
            "name": f"team/{name}",
            "summary": method.summary,
            "tags": [{"name": method.access}, *([{"name": "plumbing"}] if method.plumbing else [])],
            "paramStructure": "by-name",
            "params": [
                {
                    "name": field,
                    "description": MEANINGS[field],
                    "required": field in method.params.__required_keys__,
                    "schema": schema(kind, named),
                }
                for field, kind in get_type_hints(method.params).items()
            ],
            "result": {"name": "result", "schema": schema(result_of(method), named)},
        }
        for name, method in METHODS.items()
    ]
    mode = {"name": "mode", "required": True, "schema": {"type": "string", "enum": ["plan", "act"]}}
    summary = "Enter or leave plan mode, which refuses every action."
    result = {"name": "result", "schema": {"type": "object"}}
    methods.append(
        {"name": "team/mode", "summary": summary, "paramStructure": "by-name", "params": [mode], "result": result}
    )
    notifications = {name: schema(shape, named) for name, shape in results.NOTIFICATIONS.items()}
    return {
        "openrpc": "1.3.2",
        "info": {"title": "teamrpc", "version": __version__},
        "methods": methods,
        "components": {"schemas": named},
        "x-notifications": notifications,
    }
