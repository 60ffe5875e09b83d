"""Changing the values in a TOML text while keeping its comments and layout."""

import tomllib
from collections.abc import Iterator

import tomlkit

Table = dict[str, object]


def rewrite(text: str, values: Table) -> str | None:
    """The new text, or None if it would not read back as `values`: tomlkit can lose a key of a split table."""
    # Among dotted keys, a new table with a heading would take in the keys that follow it.
    return next((new for inline in (False, True) if (new := _rewrite(text, values, inline)) is not None), None)


def _rewrite(text: str, values: Table, inline: bool) -> str | None:
    for keys, value in _differences(tomllib.loads(text), values):
        document = tomlkit.parse(text)
        table: Table = document
        for key in keys[:-1]:
            inner = table[key]
            assert isinstance(inner, dict)
            table = inner
        old = table.get(keys[-1])
        if value is None:
            del table[keys[-1]]
        elif isinstance(old, list) and isinstance(value, list):
            for item in [each for each in old if each not in value]:
                old.remove(item)
            old.extend([each for each in value if each not in old])
        elif inline and isinstance(value, dict):
            added = tomlkit.inline_table()
            added.update(value)
            table[keys[-1]] = added
        else:
            table[keys[-1]] = value
        text = document.as_string()
    try:
        return text if not any(_differences(tomllib.loads(text), values)) else None
    except tomllib.TOMLDecodeError:
        return None


def _differences(old: Table, new: Table, above: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], object]]:
    """The path of each key whose value differs, with its new value, which is None if the key is gone."""
    for key in {**old, **new}:
        before, after = old.get(key), new.get(key)
        if isinstance(before, dict) and isinstance(after, dict):
            yield from _differences(before, after, (*above, key))
        elif repr(before) != repr(after):  # nan is not equal to itself
            yield (*above, key), after
