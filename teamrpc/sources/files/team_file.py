"""Reading the team file into settings."""

import posixpath
import re
from collections.abc import Callable
from typing import Any

from teamrpc.protocol import card_fields, limits, times
from teamrpc.protocol.identity import NAME_RULE, is_name
from teamrpc.protocol.refusal import nearest
from teamrpc.protocol.text import quoted
from teamrpc.sources.files import yaml_nodes
from teamrpc.sources.files.yaml_nodes import Node, Problem, fold

Reader = Callable[[Any], Any]
MOST_SEATS = 1000


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError("must be text; put it in quotes")
    if fault := limits.text_fault(value):
        raise ValueError(fault)
    return value.strip()


def _label(value: Any) -> str:
    if not 0 < len(text := _text(value)) <= 200 or not text.isprintable():
        raise ValueError("must be one short line")
    return text


def _texts(value: Any) -> list[str]:
    items = (
        [_text(each.value) for each in value if not each.is_null]
        if isinstance(value, list)
        else _text(value).split(",")
    )
    return [item.strip() for item in items if item.strip()]


def _name(value: Any) -> str:
    if not is_name(text := _text(value)):
        raise ValueError(f"cannot be {quoted(text)}: {NAME_RULE}, other than owner and all")
    return text


def _duration(value: Any) -> float:
    if not (length := _duration_or_zero(value)):
        raise ValueError("must be longer than 0s")
    return length


def _duration_or_zero(value: Any) -> float:
    return times.seconds(_text(value))


def _whole_number(value: Any) -> int:
    if not (found := re.fullmatch(r"\+?([0-9]{1,9})(\.0*)?", _text(value))):
        raise ValueError("must be a whole number")
    return int(found[1])


def _flag(value: Any) -> bool:
    return _one_of("true", "false", "yes", "no", "on", "off")(value) in ("true", "yes", "on")


class _one_of:
    def __init__(self, *choices: str) -> None:
        self.choices = choices

    def __call__(self, value: Any) -> str:
        if (word := _text(value).lower()) not in self.choices:
            raise ValueError(f"must be {' or '.join(self.choices)}, not {quoted(_text(value))}")
        return word


def _inside_checkout(value: Any) -> str:
    path = posixpath.normpath(_text(value).replace("\\", "/"))
    if path.startswith(("/", "~", "../")) or path in ("..", "."):
        raise ValueError("must stay inside the checkout")
    return path


def _record_fields(value: Any) -> list[str]:
    known = {fold(field): field for field in card_fields.FIELDS}
    for field in _texts(value):
        if fold(field) not in known:
            raise ValueError(f"names {quoted(field)}, which is no field; these are: {', '.join(card_fields.FIELDS)}")
    return [known[fold(field)] for field in _texts(value)]


def _accepted(names: str) -> dict[str, None]:
    """Keys of TeamCLI's files that have no effect here."""
    return dict.fromkeys(names.split())


# Each key has a reader, a table of further keys, a list of such tables, or None.
SEAT_KEYS: dict[str, Any] = {
    "name": _name,
    **dict.fromkeys(("role", "label", "cli", "vendor", "model", "version", "launch", "cwd"), _text),
    "leads": _flag,
    "stopped": _flag,
    "count": _whole_number,
    "has": _texts,
    "accounts": _texts,
    **_accepted("display parked mode account effort model_from"),
}
KEYS: dict[str, Any] = {
    "format": _whole_number,
    "project": _label,
    "session": _label,
    "coordinator": _name,
    "operator": _name,
    "trust": _texts,
    "store": _one_of("local", "remote"),
    "workspace": {
        "mode": _one_of("shared", "worktree"),
        "base": _label,
        **_accepted("path branch setup remove protected limit"),
    },
    "tasks": {
        "source": _one_of("file", "github", "linear"),
        "path": _inside_checkout,
        "linear": {"project": _label, "keychainService": _label},
        "github": {"repo": _label, "labels": _texts},
        "policy": {"allow": _record_fields, "omit": _record_fields, "transform": {"id": _one_of("bare")}},
        "pull": _one_of("self", "any"),
        "fallback": _one_of("file", "id"),
        "cadence": _duration,
        "lease": _duration,
        "verify": _text,
    },
    "board": {
        "lead": _name,
        "quiet": _duration,
        "grace": _duration_or_zero,
        "stall": _duration,
        "verify-limit": _duration,
        "gates": _one_of("contract", "always"),
        "wip": {"plan": _whole_number, "execute": _whole_number},
        "wake-limit": _whole_number,
    },
    "seats": [SEAT_KEYS],
    **_accepted("rules visibility limits identity machine watch budgets tools releases dialogs delegates"),
}


class TeamFile:
    """The settings are only good if there are no problems."""

    def __init__(self, data: bytes) -> None:
        self.problems: list[Problem] = []
        self.settings: dict[str, Any] = {}
        self.root: Node | None = None
        self._nodes: dict[str, Node] = {}
        self._without_effect: list[str] = []
        try:
            self.root = yaml_nodes.load(data)
            values = self._table(self.root, KEYS, "") if self.root else {}
            if not self.problems:
                self.settings = self._settings(values)
        except Problem as problem:
            self.problems.append(problem)

    def _table(self, node: Node, keys: dict[str, Any], prefix: str) -> dict[str, Any]:
        if type(node.value) is not dict:
            raise Problem(
                f"{_plain(prefix).rstrip('.') or 'the team file'} must be a mapping of `key: value` lines", node
            )
        known, values = {fold(key): key for key in keys}, {}
        for folded, (key, value) in node.value.items():
            if folded not in known:
                [near] = nearest(key.value, keys, cutoff=0)
                message = f"unknown key {quoted(_plain(prefix) + key.value)}; the nearest known key is {near}"
                self.problems.append(Problem(message, key))
                continue
            name, reader = known[folded], keys[known[folded]]
            self._nodes[prefix + name] = key
            try:
                if reader is None:
                    self._without_effect.append(_plain(prefix) + name)
                elif not value.is_null:
                    values[name] = self._value(value, reader, prefix + name)
            except ValueError as error:
                self.problems.append(Problem(f"{_plain(prefix)}{name} {error}", value))
        return values

    def _value(self, node: Node, reader: Any, path: str) -> Any:
        if isinstance(reader, dict):
            return self._table(node, reader, f"{path}.")
        if not isinstance(reader, list):
            return reader(node.value)
        if type(node.value) is not list:
            raise ValueError("must be a list, each item starting with `- name:`")
        items = [item for item in node.value if not item.is_null]
        self._nodes |= {f"{path}[{index}]": item for index, item in enumerate(items)}
        return [self._table(item, reader[0], f"{path}[{index}].") for index, item in enumerate(items)]

    def _need(self, holds: object, message: str, *paths: str) -> None:
        if not holds:
            node = next((self._nodes[path] for path in paths if path in self._nodes), yaml_nodes.line_node())
            raise Problem(message, node)

    def _settings(self, values: dict[str, Any]) -> dict[str, Any]:
        for required in ("format", "project"):
            self._need(required in values, f"{required} is required", required)
        self._need(values["format"] == 1, "format must be 1; a later one needs a newer teamrpc", "format")
        seats = self._seats(values.get("seats", []))
        workspace, board = values.get("workspace", {}), dict(values.get("board", {}))
        wip = board.pop("wip", {})
        settings = {
            "project": values["project"],
            "session": values.get("session", values["project"]),
            "lead": self._coordinator(values, seats),
            "store": values.get("store"),
            "trust": values.get("trust"),
            "workspace_mode": workspace.get("mode"),
            "base": workspace.get("base"),
            "seats": seats,
            "wip_plan": wip.get("plan") or None,
            "wip_execute": wip.get("execute") or None,
            "without_effect": list(dict.fromkeys(self._without_effect)),
            **{key.replace("-", "_"): value for key, value in board.items()},
            **self._tasks(dict(values.get("tasks", {}))),
        }
        return {name: value for name, value in settings.items() if value is not None}

    def _seats(self, declared: list[dict[str, Any]]) -> dict[str, dict[str, Any]]:
        seats: dict[str, dict[str, Any]] = {}
        for index, seat in enumerate(declared):
            at, count = f"seats[{index}]", seat.get("count", 1)
            self._need("name" in seat, "a seat needs a name", at)
            self._need(
                0 < count <= MOST_SEATS - len(seats), f"a team has from 1 to {MOST_SEATS:,} seats", f"{at}.count", at
            )
            for number in range(1, count + 1):
                name = seat["name"] if number == 1 else f"{seat['name']}-{number}"
                self._need(is_name(name), f"the seat name {name} is longer than 40 characters", f"{at}.name")
                self._need(name.lower() not in seats, f"there are two seats named {name}", f"{at}.name")
                folded = {
                    key: [word.casefold().removeprefix("@") for word in seat.get(key, ())]
                    for key in ("has", "accounts")
                }
                seats[name.lower()] = {
                    **seat,
                    **folded,
                    "name": name,
                    "leads": number == 1 and seat.get("leads", False),
                }
        return seats

    def _coordinator(self, values: dict[str, Any], seats: dict[str, dict[str, Any]]) -> str | None:
        for key in ("coordinator", "operator"):
            declared = key not in values or not seats or values[key].lower() in seats
            self._need(declared, f"{key} must be a declared seat: {', '.join(list(seats)[:12])}", key)
        leaders = {key for key, seat in seats.items() if seat["leads"]}
        leaders |= {values["coordinator"].lower()} if "coordinator" in values else set()
        self._need(
            len(leaders) < 2, f"only one seat leads, not {' and '.join(sorted(leaders))}", "coordinator", "seats"
        )
        return next((seats[key]["name"] if seats else values["coordinator"] for key in leaders), None)

    def _tasks(self, tasks: dict[str, Any]) -> dict[str, Any]:
        sections = {"file": "path", "github": "github", "linear": "linear"}
        implied = [source for source, section in sections.items() if section in tasks]
        source = tasks.get("source") or next(iter(implied), None)
        self._need(
            set(implied) <= {source},
            f"tasks names more than one source: {' and '.join(sorted({str(source), *implied}))}",
            "tasks",
        )
        tracker = tasks.pop("github", None) or tasks.pop("linear", None) or {}
        self._need(source != "file" or "path" in tasks, "tasks.path is required", "tasks")
        self._need(source != "linear" or "project" in tracker, "tasks.linear.project is required", "tasks")
        repo = re.fullmatch(r"[\w-]+/(?!\.+$)[\w.-]+", tracker.get("repo", ""), re.ASCII)
        self._need(source != "github" or repo, "tasks.github.repo must be OWNER/NAME", "tasks.github.repo", "tasks")
        policy = tasks.get("policy", {})
        self._need(not policy or source in ("github", "linear"), "tasks.policy is only for a tracker", "tasks.policy")
        self._need(
            not ("allow" in policy and "omit" in policy), "tasks.policy takes allow or omit, not both", "tasks.policy"
        )
        return {**tasks, "source": source, "tracker": tracker or None}


def _plain(path: str) -> str:
    return re.sub(r"\[[0-9]+\]", "", path)


def _reader_at(path: tuple[str, ...]) -> Any:
    reader: Any = KEYS
    for step in path:
        reader = {fold(key): each for key, each in reader.items()}.get(step) if isinstance(reader, dict) else None
        reader = reader[0] if isinstance(reader, list) else reader
    return reader


def keys_at(path: tuple[str, ...]) -> list[str]:
    """The keys that have an effect under this path of folded keys."""
    table = _reader_at(path)
    return [key for key, reader in table.items() if reader] if isinstance(table, dict) else []


def choices_at(path: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(getattr(_reader_at(path), "choices", ()))
