"""What is wrong in the task file or team file, and who else holds any file."""

from collections.abc import Iterator
from itertools import pairwise

from lsprotocol.types import DiagnosticSeverity

from teamrpc.protocol import cycles
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.results import CardState
from teamrpc.protocol.text import printable
from teamrpc.server.editor.board_view import BoardView, is_added
from teamrpc.server.editor.outline import Entry, Outline
from teamrpc.server.editor.text import Span, Text

Diagnostic = dict[str, object]
_Fault = tuple[Span, str, str, DiagnosticSeverity]
_MOST = 500


def _diagnostic(text: Text, span: Span, code: str, message: str, severity: DiagnosticSeverity) -> Diagnostic:
    marked = text.range(text.underline(span))
    return {"range": marked, "severity": severity, "source": "team", "code": code, "message": printable(message)}


def of_outline(outline: Outline, board: dict[str, CardState]) -> Iterator[Diagnostic | None]:
    """Each diagnostic as it is found. A None is only a moment at which the work may pause."""
    count = 0
    for found in _faults(outline, board):
        yield found and _diagnostic(outline.text, *found)
        if (count := count + bool(found)) == _MOST:
            return


def _faults(outline: Outline, board: dict[str, CardState]) -> Iterator[_Fault | None]:
    error, warning = DiagnosticSeverity.Error, DiagnosticSeverity.Warning
    for problem in outline.problems:
        yield outline.text.span(problem.node), "form", problem.message, error
    if outline.kind != "tasks" or not outline.whole:
        return
    added = {id: card for id, card in board.items() if is_added(card) and not card["hidden"] and card["lane"] != "done"}
    blockers = {id: card["waits_on"] for id, card in added.items()}
    parents = {id: card["parent"] for id, card in added.items() if card["parent"]}
    for entry in outline.entries:
        yield None
        card = board.get(entry.name)
        if entry.good and card and is_added(card):
            yield entry.name_span, "id-used", f"{entry.name} is not a task: `team add` has used that id", error
        elif not entry.done and not (card and card["lane"] in ("done", "dropped")):
            blockers[entry.name] = list(entry.blocked_by)
            for id in entry.blocked_by:
                if not _is_known(id, outline, board.get(id)):
                    message = f"#{entry.name} waits on #{id}, which is not on the board, so nobody can take it"
                    yield _blocker_span(outline, entry, id), "unknown-blocker", message, warning
            if entry.parent and entry.parent_span:
                parents[entry.name] = entry.parent
                if not _is_known(entry.parent, outline, board.get(entry.parent)):
                    message = f"#{entry.name} is a part of #{entry.parent}, which is not on the board"
                    yield entry.parent_span, "unknown-parent", message, warning
    yield from _cycles(outline, blockers, {id: parent for id, parent in parents.items() if parent in blockers})


def _cycles(outline: Outline, blockers: dict[str, list[str]], parents: dict[str, str]) -> Iterator[_Fault | None]:
    """What a parent passes down is a node of its own, `ID/`, so that no blocker is copied to every descendant."""
    graph = {id: list(each) for id, each in blockers.items() if each}
    for id, parent in parents.items():
        yield None
        graph.setdefault(id, []).append(f"{parent}/")
        graph.setdefault(parent, []).append(id)
        if f"{parent}/" not in graph:
            above = [f"{parents[parent]}/"] if parent in parents else []
            graph[f"{parent}/"] = [*blockers[parent], *above]
    for cycle in cycles.find(graph).values():
        if ids := [id for id in cycle[:-1] if not id.endswith("/")]:
            for before, after in pairwise(cycle):
                entry, span = _link(outline, before, after)
                if entry and span:
                    message = f"#{entry.name} waits on itself, in the cycle {cycles.describe([*ids, ids[0]])}"
                    yield span, "cycle", message, DiagnosticSeverity.Error


def _link(outline: Outline, before: str, after: str) -> tuple[Entry | None, Span | None]:
    """The record that makes one node wait on another, and where it says so."""
    entry, child = outline.named.get(before.removesuffix("/")), outline.named.get(after)
    if after.endswith("/"):
        return entry, entry.parent_span if entry else None
    if child and child.parent == before:
        return child, child.parent_span
    return entry, _blocker_span(outline, entry, after) if entry else None


def _is_known(id: str, outline: Outline, card: CardState | None) -> bool:
    """A record with a fault of its own counts, so that one slip is marked in one place."""
    if card and (card["landed"] or card["holder"] or card["lane"] == "dropped"):
        return card["landed"] or not card["hidden"]
    return id in outline.named or bool(card and is_added(card))


def _blocker_span(outline: Outline, entry: Entry, id: str) -> Span:
    field = entry.blockers_span or entry.name_span
    return next((span for word, span in outline.text.words(field) if word == id), field)


def hold_warnings(board: BoardView, path: str) -> list[str]:
    try:
        found = board.peek.holds(paths=[path])["paths"]
    except Refusal:
        return []  # Nobody can hold a path that the board does not take.
    return [
        f"{hold['holder']} holds this file"
        if hold["path"] == path
        else f"{hold['holder']} holds {'the whole checkout' if hold['path'] == '.' else hold['path']}, and so this file"
        for hold in found
        if hold["blocks"]
    ]


def of_holds(text: Text, warnings: list[str]) -> list[Diagnostic]:
    return [_diagnostic(text, text.line_span(0), "held", each, DiagnosticSeverity.Warning) for each in warnings]
