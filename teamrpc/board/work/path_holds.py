"""Path holds. A hold covers what is under it, and blocks others until its holder stops."""

from __future__ import annotations

from typing import TYPE_CHECKING

from teamrpc.board.mail import mail
from teamrpc.board.members import members, presence
from teamrpc.board.model import Hold
from teamrpc.board.tx import Tx
from teamrpc.protocol.refusal import Invalid, Refusal
from teamrpc.protocol.remedies import call
from teamrpc.protocol.text import gist, quoted
from teamrpc.protocol.times import rfc3339

if TYPE_CHECKING:
    from teamrpc.protocol import results
    from teamrpc.protocol.params.work import HoldParams, PathsParams, UnholdParams

_LONGEST_PATH = 1024


def _normal(tx: Tx, paths: list[str], to_hold: bool = False) -> list[str]:
    normal = []
    for path in paths:
        bare = "." if path == "**" else path.removesuffix("/**")
        if not bare or len(bare) > _LONGEST_PATH * 4 or (to_hold and "*" in bare):
            raise Invalid(
                "path.form", f"{quoted(path)} is not a file, a folder or `folder/**`", call("hold", paths=...)
            )
        normal.append(tx.connection.checkout.relative(bare))
        if len(normal[-1].encode()) > _LONGEST_PATH:
            raise Refusal("limit.path", f"{quoted(path)} is longer than 1,024 bytes", "hold a folder above it")
    return list(dict.fromkeys(normal))


def _select(tx: Tx, query: str, **arguments: str) -> list[Hold]:
    return [Hold(row) for row in tx.store.rows(query, **arguments)]


def _under(tx: Tx, path: str) -> list[Hold]:
    """The holds on a path or below it. `0` is the character after `/`, so the range is exactly the folder's."""
    if path == ".":
        return _select(tx, "holds.all")
    return _select(tx, "holds.exact", path=path) + _select(tx, "holds.between", low=f"{path}/", high=f"{path}0")


def _overlapping(tx: Tx, paths: list[str]) -> list[Hold]:
    above = {
        "/".join(parts[:depth]) or "." for path in paths for parts in [path.split("/")] for depth in range(len(parts))
    }
    for path in {*above, *paths}:
        tx.store.prefetch("holds.exact", path=path)
    for path in paths:
        tx.store.prefetch("holds.between", low=f"{path}/", high=f"{path}0")
    found = [hold for folder in above for hold in _select(tx, "holds.exact", path=folder)]
    found += [hold for path in paths for hold in _under(tx, path)]
    return sorted({hold.id: hold for hold in found}.values(), key=lambda hold: hold.id)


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


def hold(tx: Tx, params: HoldParams) -> results.Paths:
    paths = _normal(tx, params["paths"], to_hold=True)
    if not paths:
        raise Invalid("hold.invocation", "paths is empty", call("hold", paths=...))
    found = _overlapping(tx, paths)
    others = [each for each in found if not tx.is_caller(each.member)]
    for each in others:
        if _blocks(tx, each):
            raise _held(tx, each)
    _remove(tx, others, f"you had stopped, and {tx.me.name} took it")
    mine = {each.id: each for each in found if tx.is_caller(each.member)}
    new = {path: Hold({"id": path, "member": tx.me.id, "at": tx.now}) for path in paths if path not in mine}
    if new:
        tx.store.insert("holds", *map(vars, new.values()))
        tx.log("held", detail=gist(", ".join(new)))
    return _result(tx, [mine.get(path) or new[path] for path in paths])


def unhold(tx: Tx, params: UnholdParams) -> results.Paths:
    paths = _normal(tx, params.get("paths", ["."]))
    found = list({each.id: each for path in paths for each in _under(tx, path)}.values())
    if "paths" not in params or not tx.leads:
        if named := [each for each in found if "paths" in params and each.id in paths and _blocks(tx, each)]:
            raise _held(tx, named[0])
        found = [each for each in found if tx.is_caller(each.member)]
    if found:
        _remove(tx, found, f"{tx.me.name} let it go")
        tx.log("unheld", detail=gist(", ".join(each.id for each in found)))
    for each in _overlapping(tx, paths) if "paths" in params else ():
        tx.warn(f"{each.id} stays held by {members.name_of(tx, each.member)}")
    return _result(tx, found)


def holds(tx: Tx, params: PathsParams) -> results.Paths:
    return _result(tx, _overlapping(tx, _normal(tx, params.get("paths", ["."]))))
