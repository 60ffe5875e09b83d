"""Path holds. A hold covers what is under it, and blocks others until its holder stops."""

from typing import TYPE_CHECKING, Any, TypedDict

from teamrpc.board import mail, members, presence
from teamrpc.board.turn import Turn
from teamrpc.refusal import Invalid, Refusal
from teamrpc.text import gist, quoted
from teamrpc.times import rfc3339

if TYPE_CHECKING:
    from teamrpc import shapes

Hold = dict[str, Any]
_LONGEST_PATH = 1024


def _normal(turn: Turn, paths: list[str], to_hold: bool = False) -> list[str]:
    normal = []
    for path in paths:
        bare = "." if path == "**" else path.removesuffix("/**")
        if not bare or len(bare) > _LONGEST_PATH * 4 or (to_hold and "*" in bare):
            raise Invalid(
                "path.form", f"{quoted(path)} is not a file, a folder or `folder/**`", "team hold src/billing"
            )
        normal.append(turn.line.checkout.relative(bare))
        if len(normal[-1].encode()) > _LONGEST_PATH:
            raise Refusal("limit.path", f"{quoted(path)} is longer than 1,024 bytes", "hold a folder above it")
    return list(dict.fromkeys(normal))


def _under(turn: Turn, path: str) -> list[Hold]:
    """The holds on a path or below it. `0` is the character after `/`, so the range is exactly the folder's."""
    if path == ".":
        return turn.store.rows("holds.all")
    return turn.store.rows("holds.exact", path=path) + turn.store.rows("holds.between", low=f"{path}/", high=f"{path}0")


def _overlapping(turn: Turn, paths: list[str]) -> list[Hold]:
    above = {
        "/".join(parts[:depth]) or "." for path in paths for parts in [path.split("/")] for depth in range(len(parts))
    }
    for path in {*above, *paths}:
        turn.store.expect("holds.exact", path=path)
    for path in paths:
        turn.store.expect("holds.between", low=f"{path}/", high=f"{path}0")
    found = [hold for folder in above for hold in turn.store.rows("holds.exact", path=folder)]
    found += [hold for path in paths for hold in _under(turn, path)]
    return sorted({hold["id"]: hold for hold in found}.values(), key=lambda hold: str(hold["id"]))


def _blocks(turn: Turn, hold: Hold) -> bool:
    return not turn.is_caller(hold["member"]) and not presence.has_stopped(turn, members.get(turn, hold["member"]))


def _result(turn: Turn, holds: list[Hold]) -> "shapes.Paths":
    return {
        "paths": [
            {
                "path": hold["id"],
                "holder": members.get(turn, hold["member"]).name,
                "since": rfc3339(hold["at"]),
                "blocks": _blocks(turn, hold),
            }
            for hold in holds
        ]
    }


def _remove(turn: Turn, holds: list[Hold], why: str) -> None:
    by_holder: dict[int, list[str]] = {}
    for each in holds:
        turn.store.delete("holds", each["id"])
        by_holder.setdefault(each["member"], []).append(each["id"])
    for holder, paths in by_holder.items():
        mail.tell(turn, holder, None, f"You no longer hold {gist(', '.join(paths), 2000)}: {why}.")


def _held(turn: Turn, hold: Hold) -> Refusal:
    holder = members.get(turn, hold["member"]).name
    return Refusal("path.held", f"{hold['id']} is held by {holder}", f"team ask to {holder}", holder=holder)


class HoldParams(TypedDict):
    paths: list[str]


def hold(turn: Turn, params: HoldParams) -> "shapes.Paths":
    paths = _normal(turn, params["paths"], to_hold=True)
    if not paths:
        raise Invalid("hold.invocation", "paths is empty", "team hold src/billing")
    found = _overlapping(turn, paths)
    others = [each for each in found if not turn.is_caller(each["member"])]
    for each in others:
        if _blocks(turn, each):
            raise _held(turn, each)
    _remove(turn, others, f"you had stopped, and {turn.me.name} took it")
    mine = {each["id"]: each for each in found if turn.is_caller(each["member"])}
    new = {path: {"id": path, "member": turn.me.id, "at": turn.now} for path in paths if path not in mine}
    if new:
        turn.store.insert("holds", *new.values())
        turn.log("held", detail=gist(", ".join(new)))
    return _result(turn, [mine.get(path) or new[path] for path in paths])


class PathsParams(TypedDict, total=False):
    paths: list[str]


def unhold(turn: Turn, params: PathsParams) -> "shapes.Paths":
    paths = _normal(turn, params.get("paths", ["."]))
    found = list({each["id"]: each for path in paths for each in _under(turn, path)}.values())
    if "paths" not in params or not turn.leads:
        if named := [each for each in found if "paths" in params and each["id"] in paths and _blocks(turn, each)]:
            raise _held(turn, named[0])
        found = [each for each in found if turn.is_caller(each["member"])]
    if found:
        _remove(turn, found, f"{turn.me.name} let it go")
        turn.log("unheld", detail=gist(", ".join(each["id"] for each in found)))
    for each in _overlapping(turn, paths) if "paths" in params else ():
        turn.warn(f"{each['id']} stays held by {members.name_of(turn, each['member'])}")
    return _result(turn, found)


def holds(turn: Turn, params: PathsParams) -> "shapes.Paths":
    return _result(turn, _overlapping(turn, _normal(turn, params.get("paths", ["."]))))
