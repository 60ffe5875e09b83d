"""A host's settings file, in JSON or TOML, changed with everything else in it left as it was."""

import json
import os
import re
import tempfile
import tomllib

from teamagents.hosts import commented_json
from teamagents.hosts.settings import Key
from teamrpc.protocol import disk
from teamrpc.protocol.refusal import Refusal


class TextFile:
    """A file's text as it was read, and as it is to be saved."""

    def __init__(self, path: str) -> None:
        self.path = path
        try:
            with open(path, encoding="utf-8-sig", newline="") as file:
                self.old = file.read()
        except FileNotFoundError:
            self.old = ""
        except (OSError, UnicodeDecodeError) as error:
            raise self.fault(f"cannot be read ({error})") from None
        self.text = self.old
        self.backup = f"{os.path.realpath(path)}.before-team"
        self.loses_comments = False

    def fault(self, what: str) -> Refusal:
        return Refusal("setup.file", f"{self.path} {what}", "mend the file, then run `team setup` again")

    def new(self) -> str:
        """The text to save. If it is empty, the file is removed."""
        return self.text

    def save(self) -> None:
        """Replace the file in one step, so that a host never reads half of it. A symlink to it stays a symlink."""
        target, text = os.path.realpath(self.path), self.new()
        try:
            if self.loses_comments:
                _replace(self.backup, self.old)
            if text or os.path.islink(self.path):
                _replace(target, text or "{}\n" * self.path.endswith(".json"))
            else:
                os.unlink(target)
        except OSError as error:
            raise Refusal(
                "setup.write", f"{self.path} cannot be written: {error.strerror}", "make it writable"
            ) from None


def _replace(path: str, text: str) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=os.path.dirname(path))
    try:
        with open(descriptor, "w", encoding="utf-8", errors="backslashreplace", newline="") as file:
            file.write(text)
            file.flush()
            disk.flush(descriptor)
        if os.path.exists(path):
            os.chmod(draft, os.stat(path).st_mode)
        os.replace(draft, path)
    except OSError:
        os.unlink(draft)
        raise


def _parts(key: Key) -> tuple[str, ...]:
    return tuple(key.split(".")) if isinstance(key, str) else key


class SettingsFile(TextFile):
    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._is_toml = path.endswith(".toml")
        self.values, self._old_values = self._parse(), self._parse()

    def _parse(self) -> dict[str, object]:
        try:
            if self._is_toml:
                return tomllib.loads(self.old)
            bare = commented_json.without_comments(self.old)
            self.loses_comments = bare != self.old
            values = json.loads(bare) if bare.strip() else {}
        except (ValueError, RecursionError) as error:
            raise self.fault(f"is not valid {'TOML' if self._is_toml else 'JSON'} ({error})") from None
        if not isinstance(values, dict):
            raise self.fault("does not hold an object")
        return values

    def new(self) -> str:
        if self.values == self._old_values:
            return self.old
        if self._is_toml:
            from teamagents.setup import toml_edits

            if (rewritten := toml_edits.rewrite(self.old, self.values)) is None:
                raise self.fault("cannot be changed safely; keep each table's entries together")
            return rewritten.replace("\r\n", "\n").replace("\n", "\r\n" if "\r\n" in self.old else "\n")
        indent = re.search(r'\n([ \t]+)"', self.old)
        text = json.dumps(self.values, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"
        return text.replace("\n", "\r\n" if "\r\n" in self.old else "\n") if self.values else ""

    def _find(self, key: Key) -> object:
        """The value at a dotted key, or None."""
        value: object = self.values
        for part in _parts(key):
            if not isinstance(value, dict):
                raise self.fault(f"has something other than a table of settings above {'.'.join(_parts(key))}")
            if (value := value.get(part)) is None:
                return None
        return value

    def table(self, key: str) -> dict[str, object]:
        """The table at a dotted key, or an empty one."""
        if not isinstance(value := self._find(key), dict | None):
            raise self.fault(f"has a value of the wrong kind at {key}")
        return value or {}

    def items(self, key: Key) -> list[object]:
        """The list at a dotted key, or an empty one."""
        if not isinstance(value := self._find(key), list | None):
            raise self.fault(f"has a value of the wrong kind at {'.'.join(_parts(key))}")
        return value or []

    def put(self, key: Key, value: object) -> None:
        """Set a dotted key. An empty value removes it, and then any table that this leaves empty."""
        if self._find(key) == (value or None):
            return
        above, last = _parts(key)[:-1], _parts(key)[-1]
        table = self.values
        for part in above:
            if not isinstance(inner := table.get(part), dict):
                inner = table[part] = {}
            table = inner
        if value:
            table[last] = value
            return
        del table[last]
        if above and not table:
            self.put(above, None)

    def enter(self, table: Key, name: str, value: object) -> None:
        """Like `put`, for a `name` that may have dots in it."""
        self.put((*_parts(table), name), value)

    def include(self, key: Key, item: str, wanted: bool) -> None:
        """Add `item` to the list at `key` if it is `wanted`, or else take it out."""
        items = self.items(key)
        if wanted and item not in items:
            items.append(item)
        elif not wanted and item in items:
            items.remove(item)
        else:
            return
        self.put(key, items)
