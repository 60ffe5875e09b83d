"""Bringing a TOML text to new values, with its comments and layout kept."""

import tomllib
from collections.abc import Iterator
from typing import Any

import tomlkit

Table = dict[str, Any]


def rewrite(text: str, values: Table) -> str | None:
    """None if it would not read back as `values`: tomlkit can lose a key of a table that is written in parts."""
    for keys, value in _differences(tomllib.loads(text), values):
        table: Any = (document := tomlkit.parse(text))
        for key in keys[:-1]:
            table = table[key]
        old = table.get(keys[-1])
        if value is None:
            del table[keys[-1]]
        elif isinstance(old, list) and isinstance(value, list):
            for item in [each for each in old if each not in value]:
                old.remove(item)
            old.extend([each for each in value if each not in old])
        else:
            table[keys[-1]] = value
        text = document.as_string()
    try:
        return text if not any(_differences(tomllib.loads(text), values)) else None
    except tomllib.TOMLDecodeError:
        return None


def _differences(old: Table, new: Table, above: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    for key in {**old, **new}:
        if isinstance(old.get(key), dict) and isinstance(new.get(key), dict):
            yield from _differences(old[key], new[key], (*above, key))
        elif repr(old.get(key)) != repr(new.get(key)):  # nan is not equal to itself
            yield (*above, key), new.get(key)
