"""From issues to records: their ids, and which of their fields the team may see."""

import re
from collections.abc import Callable, Collection
from urllib.parse import quote

from teamrpc.board.settings import Settings
from teamrpc.protocol import card_fields
from teamrpc.protocol.limits import LARGEST_TEXT, LONGEST_TITLE
from teamrpc.protocol.text import clip
from teamrpc.sources.trackers.snapshot import Snapshot
from teamrpc.sources.trackers.tracker import Blocker, Issue

# Placeholders for hidden fields. They reveal nothing, but still keep the card from being pulled.
WITHHELD_ASSIGNEE = "(withheld)"
WITHHELD_BLOCKER = "withheld"


def visible_fields(settings: Settings) -> set[str]:
    """The fields that the team may see. Strangers write descriptions, so those must be allowed by name."""
    policy = settings.policy or {}
    allowed = (
        policy["allow"] if "allow" in policy else set(card_fields.FIELDS) - {"description", *policy.get("omit", ())}
    )
    return {"title", *allowed}


def _as_id(name: str) -> str:
    return re.sub("[^A-Za-z0-9._-]", "-", name)[-81:].lstrip("._-") or "unnamed"


def name_issues(
    snapshot: Snapshot, settings: Settings, used: Collection[str], has_card: Callable[[str], bool]
) -> tuple[dict[str, Issue], list[str]]:
    """The issues by their cards' ids, oldest first; and a line for each that is left without one.

    An issue that the tracker has renamed keeps the id of the card that it has.
    """
    bare = "id" in (settings.policy or {}).get("transform", {})
    named: dict[str, Issue] = {}
    problems = []
    for issue in sorted(snapshot.issues.values(), key=lambda issue: (issue.created, issue.key)):
        choices = [_as_id(name) for name in (issue.name.rpartition("-")[2] if bare else issue.name, issue.full_name)]
        choices[:0] = [id for id in map(_as_id, issue.former_names) if has_card(id)]
        if id := next((id for id in choices if id not in used and id not in named), None):
            named[id] = issue
        elif not issue.closed:
            problems.append(f"{choices[-1]} is not a task: another card has used that id")
    return named, problems


def _text(field: str, value: object) -> str | None:
    """Cut a value to fit its field, so that nothing a stranger types can keep an issue off the board."""
    text = str(value or "").replace("\0", "\ufffd").encode(errors="replace")[:LARGEST_TEXT].decode(errors="ignore")
    if field == "url":  # It is shown as a link, and in a command that opens it.
        text = quote(text, safe=":/%") if text.startswith(("https://", "http://")) else ""
    if field != "description":
        text = clip(" ".join(text.split()), LONGEST_TITLE)
    clean = card_fields.clean(field, text or ("(no title)" if field == "title" else ""))
    return str(clean) if clean else None


class Policy:
    """Turns issues into records. `has_landed` takes a card's id, and gives None if there is no such card yet."""

    def __init__(
        self, settings: Settings, snapshot: Snapshot, named: dict[str, Issue], has_landed: Callable[[str], bool | None]
    ) -> None:
        self._visible = visible_fields(settings)
        self._snapshot, self._has_landed = snapshot, has_landed
        self._ids = {issue.key: id for id, issue in named.items()}
        self._names = named
        by_either = {issue.full_name: id for id, issue in named.items()} | self._ids
        self._parents = {issue.key: by_either[issue.parent] for issue in named.values() if issue.parent in by_either}
        """By the child's key. A parent that is not ours has no card, and holds nothing back."""
        self._children: dict[str, list[str]] = {}
        for key, parent in self._parents.items():
            self._children.setdefault(parent, []).append(self._ids[key])
        self._seats: dict[str, list[str]] = {}
        for key, seat in settings.seats.items():
            for account in {key, *seat["accounts"]}:
                self._seats.setdefault(account, []).append(seat["name"])

    def record(self, issue: Issue) -> card_fields.Record:
        return {
            **{field: _text(field, value) for field, value in issue.texts.items() if field in self._visible},
            "assignee": self._assignee(issue) if issue.accounts else None,
            "parent": self._parents.get(issue.key) if "parent" in self._visible else None,
            "unseen_children": "open" if any(map(self._is_open_elsewhere, issue.children)) else None,
            "labels": (self._labels(issue) or None) if "labels" in self._visible else None,
            "blocked_by": self._blocked_by(issue) or None,
            "status": "done" if issue.closed else None,
        }

    def _assignee(self, issue: Issue) -> str | None:
        account = next((each for each in issue.accounts if each.casefold() in self._seats), issue.accounts[0])
        seats = self._seats.get(account.casefold(), [])
        if "assignee" in self._visible or len(seats) > 1:
            return _text("assignee", account) or WITHHELD_ASSIGNEE
        return seats[0] if seats else WITHHELD_ASSIGNEE

    def _labels(self, issue: Issue) -> list[str]:
        """Commas become spaces, since a comma separates labels wherever they are typed."""
        return list(dict.fromkeys(filter(None, (_text("label", name.replace(",", " ")) for name in issue.labels))))

    def _is_open_elsewhere(self, other: Blocker) -> bool:
        return other.key not in self._ids and not self._snapshot.closed_elsewhere.get(other.key, other.closed)

    def _is_unlanded(self, id: str) -> bool:
        landed = self._has_landed(id)
        return not (self._names[id].closed if landed is None else landed)

    def _blocked_by(self, issue: Issue) -> list[str]:
        """A blocker that is not ours has no card. It blocks as an unknown id does, until it is closed."""
        if "blocked_by" not in self._visible:
            return [WITHHELD_BLOCKER] * (self._waits(issue) or self._waits_for_withheld_family(issue))
        ids = []
        for blocker in issue.blockers:
            if id := self._ids.get(blocker.key):
                ids.append(id)
            elif self._is_open_elsewhere(blocker):
                id = _as_id(blocker.full_name)
                ids.append(_as_id(f"{id}.elsewhere") if id in self._names else id)
        return list(dict.fromkeys(ids + [WITHHELD_BLOCKER] * self._waits_for_withheld_family(issue)))

    def _waits(self, issue: Issue) -> bool:
        return any(
            self._is_unlanded(self._ids[each.key]) if each.key in self._ids else self._is_open_elsewhere(each)
            for each in issue.blockers
        )

    def _waits_for_withheld_family(self, issue: Issue) -> bool:
        if "parent" in self._visible or issue.closed:
            return False
        above: dict[str, Issue] = {}
        id = self._parents.get(issue.key)
        while id and id not in above and not self._names[id].closed:
            above[id] = self._names[id]
            id = self._parents.get(above[id].key)
        children = self._children.get(self._ids[issue.key], ())
        return any(map(self._waits, above.values())) or any(map(self._is_unlanded, children))
