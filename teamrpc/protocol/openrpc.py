"""The method table as JSON Schema, and as the OpenRPC document that `rpc.discover` returns."""

from types import NoneType, UnionType
from typing import Literal, Union, get_args, get_origin, is_typeddict

from teamrpc import __version__
from teamrpc.protocol import results
from teamrpc.protocol.methods import METHODS, PLUMBING
from teamrpc.protocol.params import fields
from teamrpc.protocol.vocabulary import Mode

JSON_TYPES: dict[object, str] = {str: "string", int: "integer", float: "number", bool: "boolean", NoneType: "null"}

Schema = dict[str, object]


def schema(kind: object, named: dict[str, Schema]) -> Schema:
    """The schema of a type. Objects are added to `named`, and referred to."""
    origin, arguments = get_origin(kind), get_args(kind)
    if isinstance(kind, type) and is_typeddict(kind):
        if kind.__name__ not in named:
            properties = {name: schema(field.kind, named) for name, field in fields(kind).items()}
            required = [name for name, field in fields(kind).items() if field.required]
            named[kind.__name__] = {"type": "object", "properties": properties, "required": required}
        return {"$ref": f"#/components/schemas/{kind.__name__}"}
    if origin is Literal:
        return {"type": "string", "enum": list(arguments)}
    if origin is list:
        return {"type": "array", "items": schema(arguments[0], named)}
    if origin is dict:
        return {"type": "object", "additionalProperties": schema(arguments[1], named)}
    if origin in (Union, UnionType):
        if all(each in JSON_TYPES for each in arguments):
            return {"type": [JSON_TYPES[each] for each in arguments]}
        return {"anyOf": [schema(each, named) for each in arguments]}
    return {} if kind is object else {"type": JSON_TYPES[kind]}


def document() -> dict[str, object]:
    named: dict[str, Schema] = {}
    methods = [
        {
            "name": f"team/{name}",
            "summary": method.summary,
            "tags": [{"name": method.access}, *([{"name": "plumbing"}] if name in PLUMBING else [])],
            "paramStructure": "by-name",
            "params": [
                {
                    "name": param,
                    "description": field.meaning,
                    "required": field.required,
                    "schema": schema(field.kind, named),
                }
                for param, field in fields(method.params).items()
            ],
            "result": {"name": "result", "schema": schema(method.result, named)},
        }
        for name, method in METHODS.items()
    ]
    mode = {"name": "mode", "required": True, "schema": schema(Mode, named)}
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
