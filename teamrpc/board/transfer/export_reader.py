"""Reading an export, and refusing one that is cut short, malformed, or against the board's rules."""

import json
import re
from collections.abc import Callable
from typing import IO, get_args

import cattrs

from teamrpc.board.cards import signatures
from teamrpc.board.model import OWNER_ID, Card
from teamrpc.board.transfer import export_format as form
from teamrpc.board.work.path_holds import path_key
from teamrpc.protocol import card_fields
from teamrpc.protocol.identity import is_name
from teamrpc.protocol.limits import LONGEST_EXPORT_LINE
from teamrpc.protocol.params import origin
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.text import gist, quoted
from teamrpc.store.base import Row

_REPAIR = "nothing was changed; mend that line, or export again"


def _is_text(value: object) -> bool:
    return type(value) is str and not re.search("[\0\ud800-\udfff]", value)


def _between(low: float, high: float, *types: type) -> Callable[[object], bool]:
    return lambda value: isinstance(value, (int, float)) and type(value) in types and low <= value <= high


_VALUES: dict[object, tuple[Callable[[object], object], str]] = {
    str: (_is_text, "text"),
    bool: (lambda value: type(value) is bool, "true or false"),
    int: (_between(-(2**31), 2**31, int), "a whole number"),
    form.Count: (_between(0, 2**30, int), "a whole number from 0"),
    form.Tokens: (_between(0, 2**62, int), "a whole number from 0"),
    form.Money: (_between(0, 1e18, int, float), "a number from 0"),
    form.Flag: (_between(0, 1, int), "0 or 1"),
    form.Position: (_between(0, 2**52 - 1, int), "a whole number from 0"),
    form.Time: (_between(0, 2e11, int, float), "seconds since 1970"),
    form.WakeTime: (_between(0, 1e15, int, float), "seconds since 1970"),
    form.CardId: (lambda value: type(value) is str and card_fields.is_id(value), "a card's id"),
    form.Commit: (lambda value: type(value) is str and re.fullmatch("[0-9a-f]{40,64}", value), "a full commit id"),
}


def _checked(value: object, kind: object) -> object:
    holds, expected = _VALUES[kind]
    if not holds(value):
        raise ValueError(f"expected {expected}")
    return value


def _each(value: object, kind: object) -> list[object]:
    if type(value) is not list:
        raise ValueError("expected a list")
    return [_checked(item, get_args(kind)[0]) for item in value]


_converter = cattrs.Converter(forbid_extra_keys=True)
_converter.register_structure_hook_func(lambda kind: kind in _VALUES, _checked)
for _kind in (str, bool, int):
    _converter.register_structure_hook(_kind, _checked)
_converter.register_structure_hook_func(lambda kind: origin(kind) is list, _each)


def _typed(given: object, shape: type) -> Row:
    def explain(error: BaseException, kind: type | None) -> str:
        return str(error) if str(error).startswith("expected") else cattrs.v.format_exception(error, kind)

    try:
        checked: Row = _converter.structure(given, shape)
    except cattrs.BaseValidationError as error:
        raise ValueError(cattrs.transform_error(error, format_exception=explain)[0]) from None
    return dict.fromkeys(shape.__annotations__) | dict(checked)


def _object(pairs: list[tuple[str, object]]) -> Row:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return {key: value for key, value in found.items() if value is not None}


_decode = json.JSONDecoder(object_pairs_hook=_object).decode


class Export:
    """Each type's rows by their ids, with every column. Lines may only refer to lines above them."""

    def __init__(self, file: IO[bytes]) -> None:
        self.header: Row = {}
        self.rows: dict[str, dict[object, Row]] = {kind: {} for kind in form.ROWS}
        self._names: set[str] = set()
        self._lease_holders: set[int] = set()
        self._count, self._ended = 0, False
        for number, line in enumerate(iter(lambda: file.readline(LONGEST_EXPORT_LINE + 1), b""), 1):
            try:
                if len(line) > LONGEST_EXPORT_LINE:
                    raise ValueError("it is longer than 64 MiB, which no line of an export is")
                if line.strip():
                    self._take(_decode(line.decode()))
            except (ValueError, RecursionError) as error:
                why = f"it is not JSON ({error.msg})" if isinstance(error, json.JSONDecodeError) else str(error)
                raise Refusal("import.line", f"line {number:,}: {gist(why, 300)}", _REPAIR) from None
        if not self._ended:
            message = "the export is cut short: it has no `end` line" if self.header else "the export is empty"
            raise Refusal("import.incomplete", message, "nothing was changed; export again")
        self._check_whole()

    def _take(self, parsed: object) -> None:
        line: Row = parsed if isinstance(parsed, dict) else {}
        kind = line.pop("type", None)
        self._count += 1
        if not self.header:
            if kind != "board":
                raise ValueError('this is not an export, which starts with {"type":"board",…}')
            if line.get("version") not in range(1, form.VERSION + 1):
                raise ValueError(f"it has version {line.get('version')}, and this teamrpc reads up to {form.VERSION}")
            self.header = _typed(line, form.Header)
        elif self._ended:
            raise ValueError("there is more after the `end` line")
        elif kind == "end":
            if (promised := _typed(line, form.End)["lines"]) != self._count:
                raise ValueError(f"the export should have {promised:,} lines, and has {self._count:,}")
            self._ended = True
        elif isinstance(kind, str) and kind in form.ROWS:
            self._add(kind, _typed(line, form.ROWS[kind][0]))
        else:
            raise ValueError(f"its type must be one of {', '.join(form.ROWS)}, end")

    def _add(self, kind: str, row: Row) -> None:
        if kind == "chatter" and not {row["sender"], row["recipient"]} <= self.rows["member"].keys():
            return  # Version 1 could hold the count of a deleted member's wakes.
        id = row["id"] if "id" in row else (row["sender"], row["recipient"])
        if id in self.rows[kind] or id == "":
            raise ValueError(f"the {kind} id {quoted(str(id))} is repeated or empty")
        for column in ("member", "holder", "sender", "recipient", "card"):
            target = "card" if column == "card" else "member"
            if row.get(column) is not None and row[column] not in self.rows[target]:
                raise ValueError(f"its {column}, {row[column]}, is not among the {target}s above it")
        if kind == "member":
            self._check_member(row)
        elif kind == "card":
            self._check_card(row)
        elif kind == "adoption":
            if id not in self.rows["card"]:
                raise ValueError(f"its card, {id}, is not among the cards above it")
            _typed(json.loads(row["seen"]), form.Seen)
        elif kind == "reply" and not isinstance(json.loads(row["result"]), dict):
            raise ValueError("its result is not an object")
        elif kind == "hold":
            if id != "." and {"", ".", ".."} & set(row["id"].split("/")):
                raise ValueError(f"{quoted(row['id'])} is not a plain path from the repository's root")
            row["path_key"] = path_key(row["id"])
        self.rows[kind][id] = row

    def _check_member(self, row: Row) -> None:
        name = row["name"]
        if not (name == "owner" if row["id"] == OWNER_ID else is_name(name)):
            raise ValueError(f"member {row['id']} cannot have the name {quoted(name)}")
        if name.lower() in self._names:
            raise ValueError(f"the name {name} is repeated")
        self._names.add(name.lower())

    def _check_card(self, row: Row) -> None:
        given = {"title": row["title"], "description": row["description"] or "", **row["fields"]}
        row |= card_fields.content({name: card_fields.clean(name, value) for name, value in given.items()})
        for column, shape in (("contract", form.Contract), ("block", form.Block)):
            if row[column] is not None:
                row[column] = dict.fromkeys(shape.__annotations__) | row[column]
        row["work"] = row["work"] and {"branch": None, **row["work"]}
        card = Card(dict.fromkeys(Card.json_columns) | row)
        if fault := _lane_fault(card):
            raise ValueError(f"#{card.id} {fault}")
        if fault := _gate_fault(card):
            raise Refusal("import.gate", f"#{card.id} is in {card.lane} {fault}", _REPAIR)
        if card.leased and card.holder is not None:
            if card.holder in self._lease_holders:
                raise ValueError(f"#{card.id} is its holder's second lease")
            self._lease_holders.add(card.holder)

    def _check_whole(self) -> None:
        if self.rows["identity"].get("owner", {}).get("member") != OWNER_ID:
            raise Refusal("import.incomplete", "the export lacks the owner", "nothing was changed; export again")
        holds = self.rows["hold"]
        for hold in holds.values():
            path = hold["id"]
            parts = path.split("/")
            for folder in ("/".join(parts[:depth]) or "." for depth in range(len(parts))):
                if holds.get(folder, hold)["member"] != hold["member"]:
                    message = f"two members hold {quoted(path)}, one of them through {quoted(folder)}"
                    raise Refusal("import.holds", message, _REPAIR)


def _lane_fault(card: Card) -> str | None:
    if (card.lane == "blocked") != (card.block is not None):
        return "must have a block when its lane is blocked, and only then"
    lane = card.block["lane"] if card.block else card.lane
    if (card.holder is None) != (lane in ("backlog", "done", "dropped")):
        return f"{'needs a' if card.holder is None else 'cannot have a'} holder in {lane}"
    if lane == "review" and card.contract is None:
        return "has no contract to be reviewed by"
    if card.contract and card.contract["plan"] and not card.contract["plan_root"]:
        return "has a plan and no plan_root"
    if card.lane == "done" and card.done_by is None and not card.closed_in_source:
        return "is done by nobody"
    if card.lane == "done" and card.landed_at is None and not card.work:
        return "is done, and has neither landed nor work to land"
    if card.lane not in ("done", "dropped") and card.landed_at is not None:
        return "has landed and is not done"
    return None


def _gate_fault(card: Card) -> str | None:
    if card.closed_in_source and card.source == "board":
        return "with a status, which only a source gives"
    closed_by_source = card.lane == "done" and card.done_by is None
    if card.contract is None or card.lane not in ("execute", "review", "done") or closed_by_source:
        return None
    if signatures.lacks(card) or not signatures.is_approved(card):
        return "without an approved contract"
    review = card.review
    passed = review and (review.get("exit") == 0 or (review.get("reason") and "exit" not in review))
    if card.lane == "done" and not (
        review and passed and (review["member"] == OWNER_ID or review["by"] != card.done_by)
    ):
        return "without a passed review by another member"
    return None
