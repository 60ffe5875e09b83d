"""`team adopt`: read the files here, hand their records to the board, and say what came of them."""

import json
import os
from collections import Counter
from collections.abc import Iterator
from typing import Annotated, TypedDict

from teamrpc.protocol import results
from teamrpc.protocol.limits import LARGEST_TEXT
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.remedies import run
from teamrpc.protocol.text import card_list, clip, counted
from teamshell.adopt import finding
from teamshell.adopt.reading import BadSource, Reading, Source
from teamshell.shell import Line, Shell

_KINDS = (
    "adopt reads a beads export (issues.jsonl), task-master's tasks.json, a Backlog.md folder,"
    " spec-kit's tasks.md, or a Markdown checklist"
)
_MOST_SHOWN = 20


class AdoptParams(TypedDict, total=False):
    path: Annotated[str, "a backlog's file or folder; left out, list those in this repository"]
    dry_run: Annotated[bool, "show the result, and change nothing"]


class Found(TypedDict):
    path: str
    kind: str
    records: int
    open: int


def adopt(shell: Shell, params: AdoptParams) -> None:
    if "path" not in params:
        _list(shell)
        return
    reading, dry_run = _read(_source(shell, params["path"])), params.get("dry_run", False)
    send, cursor = shell.team.preview if dry_run else shell.team.adopt, "0"
    text = json.dumps(reading.backlogs, separators=(",", ":"))  # It is ASCII, so a character is a byte.
    for start in range(0, len(text), LARGEST_TEXT):
        more = start + LARGEST_TEXT < len(text)
        result = send(text=text[start : start + LARGEST_TEXT], cursor=cursor, more=more)
        cursor = result["cursor"] or "0"
    result["skipped"][:0] = reading.skipped
    document = {name: value for name, value in result.items() if name != "cursor"}
    shell.report({**document, "dry_run": dry_run}, lambda: _lines(result, dry_run))


def _source(shell: Shell, path: str) -> Source:
    checkout, whole = shell.checkout, os.path.realpath(os.path.join(shell.folder, path))
    try:
        return Source(whole, checkout.relative(whole))
    except Refusal:
        return Source(whole, whole)


def _read(given: Source) -> Reading:
    """All the backlogs at the path. One that cannot be read is listed, unless none can."""
    sources = finding.in_folder(given) if os.path.isdir(given.path) else [given]
    if not sources:
        if os.path.basename(given.path) == ".beads" or os.path.isdir(f"{given.path}/.beads"):
            repair = run("bd export -o .beads/issues.jsonl")
            raise Refusal("adopt.file", f"{given.name} has a beads database, but no export of it", repair)
        raise Refusal("adopt.file", f"{given.name} is a folder with no backlog in it; {_KINDS}", run("team adopt"))
    whole, faults = Reading(), []
    for source in sources:
        try:
            reading = finding.reader_of(source)(source)
        except BadSource as fault:
            faults.append(f"{source.name} {fault}")
            whole.skip(source.name, f"it {fault}")
        else:
            whole.backlogs += reading.backlogs
            whole.skipped += reading.skipped
    if not whole.backlogs:
        raise Refusal("adopt.file", f"{faults[0]}. Nothing was changed; {_KINDS}", run("team adopt"))
    return whole


def _list(shell: Shell) -> None:
    found: dict[str, Found] = {}
    unread = Reading()
    for source in finding.in_repository(Source(shell.checkout.root, ".")):
        try:
            backlogs = finding.reader_of(source)(source).backlogs
        except BadSource as fault:
            unread.skip(source.name, f"it {fault}")
            continue
        states = Counter(record["state"] for backlog in backlogs for record in backlog["records"])
        path = os.path.relpath(source.path, shell.folder)
        found[path] = {"path": path, "kind": backlogs[0]["kind"], "records": states.total(), "open": states["open"]}
    if os.path.isdir(beads := f"{shell.checkout.root}/.beads") and not os.path.exists(f"{beads}/issues.jsonl"):
        unread.skip(".beads", "it has no export; `bd export -o .beads/issues.jsonl` writes one")

    def lines() -> Iterator[Line]:
        width = max(map(len, found), default=0)
        for path, each in found.items():
            yield f"{path:{width}}  {each['kind']:11}  {counted(each['records'], 'record')}, {each['open']:,} open"
        yield from (f"{each['where']}: {each['reason']}" for each in unread.skipped)
        yield "`team adopt PATH --dry-run` shows what one would add" if found else f"no backlog was found; {_KINDS}"

    shell.report({"found": list(found.values()), "added": [], "updated": [], "skipped": unread.skipped}, lines)


def _lines(result: results.Adopted, dry_run: bool) -> Iterator[Line]:
    """A dry run shows every card, and a real one the first few. All that was skipped is shown in both."""
    cards, depths = result["cards"] if dry_run else result["cards"][:_MOST_SHOWN], dict[str | None, int]()
    for card in cards:
        depth = depths[card["id"]] = min(depths.get(card["parent"], -1) + 1, 8)
        facts: list[str] = [card["lane"]] if card["lane"] != "backlog" else []
        facts += [f"after {card_list(card['blocked_by'], 4)}"] if card["blocked_by"] and card["lane"] != "done" else []
        facts += [f"new {', '.join(card['changed']).replace('_', '-')}"] if card["changed"] else []
        start = f"{'~' if card['changed'] else '+'} {'  ' * depth}#{card['id']} {clip(card['title'], 80)}"
        yield [start, (f"  ({'; '.join(facts)})" if facts else "", "dim")]
    if more := len(result["cards"]) - len(cards):
        yield f"  and {more:,} more"
    for each in result["skipped"]:
        yield [("! ", "yellow"), f"{each['where']}: {each['reason']}"]
    added, updated, skipped = counted(len(result["added"]), "card"), len(result["updated"]), len(result["skipped"])
    if dry_run:
        yield f"would add {added}, update {updated:,} and skip {skipped:,}; nothing was changed"
    else:
        yield f"added {added}, updated {updated:,}, skipped {skipped:,}"
