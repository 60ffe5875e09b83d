"""Path holds. A hold covers what is under it, and blocks others until its holder stops.

Holds are looked up by a key that ignores letter case and Unicode form. Two spellings with one key are then taken for
one file, unless both the holder's checkout and the caller's are known to tell them apart.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from teamrpc.board import worktrees
from teamrpc.board.cards import cards
from teamrpc.board.mail import mail
from teamrpc.board.members import members, presence
from teamrpc.board.model import Hold
from teamrpc.board.tx import Tx
from teamrpc.protocol.refusal import Invalid, Refusal
from teamrpc.protocol.remedies import call
from teamrpc.protocol.text import gist, quoted
from teamrpc.protocol.times import rfc3339
from teamrpc.store.base import storable

if TYPE_CHECKING:
    from collections.abc import Iterable

    from teamrpc.protocol import results
    from teamrpc.protocol.params.paths import HoldParams, PathsParams, UnholdParams

_LONGEST_PATH = 1024


def _normal(tx: Tx, paths: list[str], to_hold: bool = False) -> list[str]:
    normal = []
    for path in paths:
        bare = "." if path == "**" else path.removesuffix("/**")
        if not bare or len(bare) > _LONGEST_PATH * 4 or (to_hold and "*" in bare):
            raise Invalid(
                "path.form", f"{quoted(path)} is not a file, a folder or `folder/**`", call("hold", paths=...)
            )
        normal.append(storable(tx.connection.checkout.relative(bare)))
        if to_hold and len(normal[-1].encode()) > _LONGEST_PATH:
            raise Refusal("limit.path", f"{quoted(path)} is longer than 1,024 bytes", "hold a folder above it")
    return list(dict.fromkeys(normal))


def path_key(path: str) -> str:
    """What all spellings of a path have in common."""
    if path.isascii():
        return path.lower()
    from unicodedata import normalize

    return normalize("NFC", normalize("NFD", path).casefold())


def _parts(path: str) -> list[str]:
    return [] if path == "." else path.split("/")


def _in_any_case(tx: Tx, paths: list[str]) -> set[str]:
    """Those of `paths` whose letter case the caller's checkout ignores; all, if it is out of this process's sight."""
    from teamrpc.workspace import spelling

    caller = tx.connection.checkout
    seen = worktrees.checkout(tx, worktrees.address(tx, caller)) if caller.is_remote else caller
    return spelling.ignores_case(seen.root, seen.common_dir, paths) if seen else set(paths)


def _meets(tx: Tx, hold: Hold, path: str) -> bool:
    """Whether a hold that was found by the path's key is really on that path, above it or below it."""
    depth = min(len(_parts(hold.id)), len(_parts(path)))
    held, asked = ("/".join(_parts(each)[:depth]) for each in (hold.id, path))
    if held == asked or hold.any_case or _in_any_case(tx, [asked]):
        return True
    from teamrpc.workspace import spelling

    return spelling.differ_only_in_form(tx.connection.checkout.root, held, asked)


def _look_up(tx: Tx, paths: list[str]) -> dict[str, list[Hold]]:
    """For each path, the holds on it, above it and below it."""
    keys = {path: path_key(path) for path in paths}
    upward = {
        path: ["/".join(_parts(key)[:depth]) or "." for depth in range(len(_parts(key)) + 1)]
        for path, key in keys.items()
    }
    exact = [{"key": key} for key in {key for each in upward.values() for key in each}]
    # `0` is the character after `/`, so the range is exactly the folder's.
    ranges = [{"low": f"{key}/", "high": f"{key}0"} for key in keys.values()]
    for query, each in (("holds.exact", exact), ("holds.between", ranges)):
        for arguments in each:
            tx.store.prefetch(query, **arguments)
    for path in tx.store.values("holds.without_key"):  # Left by the upgrade from format 1: SQL cannot work out a key.
        tx.store.update("holds", path, {"path_key": path_key(path)})
    on = {each["key"]: tx.store.rows("holds.exact", **each) for each in exact}
    found = {}
    for path, bounds in zip(paths, ranges, strict=True):
        below = tx.store.rows("holds.all") if path == "." else tx.store.rows("holds.between", **bounds)
        rows = [row for key in upward[path] for row in on[key]] + below
        found[path] = [hold for hold in map(Hold, rows) if _meets(tx, hold, path)]
    return found


def _in_order(holds: Iterable[Hold]) -> list[Hold]:
    return sorted({hold.id: hold for hold in holds}.values(), key=lambda hold: hold.id)


def _overlapping(found: dict[str, list[Hold]]) -> list[Hold]:
    return _in_order(hold for each in found.values() for hold in each)


def _is_on(hold: Hold, path: str) -> bool:
    """Of the holds that overlap a path, those of its depth are on the path itself."""
    return len(_parts(hold.id)) == len(_parts(path))


def _blocks(tx: Tx, hold: Hold) -> bool:
    return not tx.is_caller(hold.member) and not presence.has_stopped(tx, members.get(tx, hold.member))


def _result(tx: Tx, holds: list[Hold]) -> results.Paths:
    return {
        "paths": [
            {
                "path": hold.id,
                "holder": members.get(tx, hold.member).name,
                "since": rfc3339(hold.at),
                "blocks": _blocks(tx, hold),
            }
            for hold in holds
        ]
    }


def _remove(tx: Tx, holds: list[Hold], why: str) -> None:
    by_holder: dict[int, list[str]] = {}
    for each in holds:
        tx.store.delete("holds", each.id)
        by_holder.setdefault(each.member, []).append(each.id)
    for holder, paths in by_holder.items():
        mail.tell(tx, holder, None, f"You no longer hold {gist(', '.join(paths), 2000)}: {why}.")


def _held(tx: Tx, hold: Hold) -> Refusal:
    holder = members.get(tx, hold.member).name
    return Refusal("path.held", f"{hold.id} is held by {holder}", call("ask", to=holder), holder=holder)


def _card_at_hand(tx: Tx) -> str | None:
    """The card under which the caller takes a hold: the one that it has leased, or else has last written to."""
    under_way = [card for card in cards.held_by(tx, tx.me) if card.lane in ("plan", "execute")]
    return max(under_way, key=lambda card: (card.leased, card.written_at)).id if under_way else None


def hold(tx: Tx, params: HoldParams) -> results.Paths:
    paths = _normal(tx, params["paths"], to_hold=True)
    if not paths:
        raise Invalid("hold.invocation", "paths is empty", call("hold", paths=...))
    tx.store.prefetch("cards.held_by", holder=tx.me.id)
    found = _look_up(tx, paths)
    others = [each for each in _overlapping(found) if not tx.is_caller(each.member)]
    for each in others:
        if _blocks(tx, each):
            raise _held(tx, each)
    _remove(tx, others, f"you had stopped, and {tx.me.name} took it")
    mine = {path: each for path in paths for each in found[path] if tx.is_caller(each.member) and _is_on(each, path)}
    card = _card_at_hand(tx)
    for each in mine.values():
        if each.card != card:
            tx.store.update("holds", each.id, {"card": card})
    if new := [path for path in paths if path not in mine]:
        any_case = _in_any_case(tx, new)
        for path in new:
            spelling = {"id": path, "path_key": path_key(path), "any_case": 1 if path in any_case else None}
            mine[path] = Hold({**spelling, "member": tx.me.id, "card": card, "at": tx.now})
        tx.store.insert("holds", *(vars(mine[path]) for path in new))
        tx.log("held", detail=gist(", ".join(new)))
    return _result(tx, [mine[path] for path in paths])


def unhold(tx: Tx, params: UnholdParams) -> results.Paths:
    paths = _normal(tx, params.get("paths", ["."]))
    found = _look_up(tx, paths)
    freed = _in_order(each for path in paths for each in found[path] if len(_parts(each.id)) >= len(_parts(path)))
    if "paths" not in params or not tx.leads:
        for path in paths if "paths" in params else ():
            if named := [each for each in found[path] if _is_on(each, path) and _blocks(tx, each)]:
                raise _held(tx, named[0])
        freed = [each for each in freed if tx.is_caller(each.member)]
    if freed:
        _remove(tx, freed, f"{tx.me.name} let it go")
        tx.log("unheld", detail=gist(", ".join(each.id for each in freed)))
    for each in _overlapping(_look_up(tx, paths)) if "paths" in params else ():
        tx.warn(f"{each.id} stays held by {members.name_of(tx, each.member)}")
    return _result(tx, freed)


def holds(tx: Tx, params: PathsParams) -> results.Paths:
    return _result(tx, _overlapping(_look_up(tx, _normal(tx, params.get("paths", ["."])))))
