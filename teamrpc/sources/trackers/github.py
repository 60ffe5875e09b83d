"""GitHub Issues, through the REST API."""

import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar, cast
from urllib.parse import quote, urlencode

from teamrpc.board.cards import ordering
from teamrpc.sources.trackers import github_shapes as shapes
from teamrpc.sources.trackers.api import Api, Fault, Forbidden, PermanentFault, Reply
from teamrpc.sources.trackers.github_authors import Authors, Origin
from teamrpc.sources.trackers.tracker import Blocker, Issue, Page, Step, Tracker

if TYPE_CHECKING:
    from teamrpc.board import stored

_PAGE = 100
_BETWEEN_WRITES = 1.0
_SAYS_PRIORITY = re.compile(r"\W*(?:priority|prio|pri)[\W_]+(.+)|\W*(.+?)[\W_]+(?:priority|prio)\W*")
_LEVEL = re.compile(r"p[0-4](?![a-z0-9])")

Raw = TypeVar("Raw")
Item = TypeVar("Item")


class _ListedIssue(NamedTuple):
    """An issue as the list gives it: with the number of its blockers and sub-issues, but not which they are."""

    issue: Issue
    blockers: int
    open_blockers: int
    open_children: int
    origin: Origin


@dataclass
class _CachedPage(Generic[Item]):
    """One page of a list, with its ETag, so that GitHub sends it again only if it has changed."""

    items: list[Item]
    next: str | None
    etag: str | None


def _timestamp(moment: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(moment))


def _priority(labels: list[str]) -> str | None:
    """The best that the labels name: `P1`, `urgent`, `priority: high`, `low-priority`."""
    named = []
    for label in labels:
        explicit = _SAYS_PRIORITY.fullmatch(label)
        word = (explicit[1] or explicit[2]) if explicit else label
        if level := _LEVEL.match(word):
            named.append(level[0])
        elif explicit or word in ordering.PRIORITY_WORDS:
            named.append(word)
    return min(named, key=ordering.priority_rank, default=None)


def _full_name(issue: shapes.Issue) -> str:
    return f"{issue['repository_url'].rpartition('/')[2]}-{issue['number']}"


def _parent(issue: shapes.Issue) -> str | None:
    """The parent's full name, if it is in the same repository."""
    repository, _, number = (issue.get("parent_issue_url") or "").rpartition("/issues/")
    return f"{repository.rpartition('/')[2]}-{int(number)}" if repository == issue["repository_url"] else None


class GitHub(Tracker):
    SERVICE = "GitHub"
    ADDRESS = "https://api.github.com"
    TO_ADMIT = "a label from somebody with write access admits one"

    def __init__(self, api: Api, settings: "stored.Tracker") -> None:
        self.scope = settings["repo"]
        self._api = api
        self._labels: list[str] = settings.get("labels", [])
        self._repository = f"{str(api.url).rstrip('/')}/repos/{self.scope}"
        self._issues = f"{self._repository}/issues"
        self._authors = Authors(self._labels, self._permission, self._events)
        self._cached_issues: dict[str, _CachedPage[_ListedIssue | None]] = {}
        self._cached_blockers: dict[str, _CachedPage[Blocker]] = {}
        self._cached_changes: dict[str, _CachedPage[_ListedIssue | None]] = {}
        self._changes_since: float | None = None
        self._written_at = 0.0

    def pages(self, since: float | None) -> Iterator[Page]:
        # Oldest first and closed ones too, so that no page shifts when an issue is opened or closed during the read.
        query = {"state": "all", "sort": "created", "direction": "asc", "per_page": str(_PAGE)}
        if since is not None:
            query["since"] = _timestamp(since)  # with no labels, or an issue that has lost one would not show
            if since != self._changes_since:
                self._changes_since, self._cached_changes = since, {}
        elif self._labels:
            query["labels"] = ",".join(self._labels)
        cache = self._cached_issues if since is None else self._cached_changes
        for items, at in self._list(f"{self._issues}?{urlencode(query)}", self._issue, cache):
            yield Page([self._completed(*item) for item in items if item], at)

    def _issue(self, raw: shapes.Issue) -> _ListedIssue | None:
        """None for a pull request, which GitHub lists among the issues."""
        if "pull_request" in raw:
            return None
        names = tuple(each if isinstance(each, str) else each.get("name", "") for each in raw["labels"])
        labels = [name.casefold() for name in names]
        milestone = raw["milestone"] or {}
        issue = Issue(
            key=str(raw["id"]),
            name=str(int(raw["number"])),
            full_name=_full_name(raw),
            created=f"{raw['number']:012}",
            ours={label.casefold() for label in self._labels}.issubset(labels),
            closed=raw["state"] == "closed",
            accounts=tuple(str(each["login"]) for each in raw.get("assignees") or [raw["assignee"]] if each),
            blockers=(),
            labels=names,
            parent=_parent(raw),
            texts={
                "title": raw["title"],
                "priority": _priority(labels),
                "milestone": milestone.get("title"),
                "deadline": (milestone.get("due_on") or "")[:10],
                "url": raw["html_url"],
                "description": raw.get("body"),
            },
        )
        summary = raw.get("issue_dependencies_summary") or {}
        author = raw["user"]["login"] if raw["user"] else ""
        origin = Origin(issue.name, author, raw.get("author_association"), frozenset(labels), raw["updated_at"])
        blockers = int(summary.get("total_blocked_by", 0)), int(summary.get("blocked_by", 0))
        children = raw.get("sub_issues_summary")
        return _ListedIssue(issue, *blockers, children["total"] - children["completed"] if children else 0, origin)

    def _permission(self, login: str) -> str | None:
        """None if the token may not ask."""
        try:
            reply = self._request("GET", f"{self._repository}/collaborators/{quote(login, safe='')}/permission")
        except (Forbidden, PermanentFault):
            return None
        return cast(shapes.Permission, reply.body)["permission"]

    def _events(self, number: str) -> list[shapes.Event]:
        def event(raw: shapes.Event) -> shapes.Event:
            return raw

        url = f"{self._issues}/{number}/events?per_page={_PAGE}"
        return [each for items, _ in self._list(url, event, {}) for each in items]

    def _completed(self, issue: Issue, in_all: int, still_open: int, open_children: int, origin: Origin) -> Issue:
        """The issue with what the list does not tell: whether it is vouched for, its blockers and its sub-issues."""
        with self._api.parsing_reply():
            if issue.ours and not self._authors.vouch_for(origin):
                return replace(issue, vouched_for=False)
        if not issue.ours or issue.closed:
            return issue
        blockers = self._linked(issue, "dependencies/blocked_by", still_open) if in_all else ()
        children = self._linked(issue, "sub_issues", open_children) if open_children else ()
        return replace(issue, blockers=blockers, children=children)

    def _linked(self, issue: Issue, path: str, still_open: int) -> tuple[Blocker, ...]:
        def blocker(raw: shapes.Issue) -> Blocker:
            return Blocker(str(raw["id"]), _full_name(raw), raw["state"] == "closed")

        url = f"{self._issues}/{issue.name}/{path}?per_page={_PAGE}"
        found = tuple(each for items, _ in self._list(url, blocker, self._cached_blockers) for each in items)
        if sum(not each.closed for each in found) < still_open:  # in a repository that the token cannot see
            found += (Blocker("", "unseen", closed=False),)
        return found

    def _list(
        self, first: str, read: Callable[[Raw], Item], cache: dict[str, _CachedPage[Item]]
    ) -> Iterator[tuple[list[Item], float]]:
        """Each page's items as `read` converts them, and when GitHub answered."""
        url: str | None = first
        seen = set()
        while url:
            seen.add(url)
            page = cache.get(url)
            reply = self._request("GET", url, etag=page.etag if page else None)
            if not page or reply.status != 304:
                with self._api.parsing_reply():
                    if not isinstance(reply.body, list):
                        raise TypeError("it is not a list")
                    items = [read(raw) for raw in reply.body]
                if not items and (reply.next or url != first):
                    cache.clear()
                    raise self._api.empty_page()
                # A last page that is full stays the same when a further page appears.
                reliable = reply.next or len(items) < _PAGE
                page = cache[url] = _CachedPage(items, reply.next, reply.headers.get("etag") if reliable else None)
            yield page.items, reply.at
            if page.next in seen:
                cache.clear()
                raise Fault("GitHub's pages lead round in a circle")
            url = page.next

    def has_comment(self, issue: Issue, mark: str, since: float) -> bool:
        def is_marked(comment: shapes.Comment) -> bool:
            return mark in comment.get("body", "")

        url = f"{self._issues}/{issue.name}/comments?{urlencode({'since': _timestamp(since), 'per_page': _PAGE})}"
        return any(any(found) for found, _ in self._list(url, is_marked, {}))

    def comment(self, issue: Issue, mark: str, markdown: str) -> None:
        self._write("POST", f"{issue.name}/comments", {"body": f"{markdown}\n\n<!-- teamrpc {mark} -->"})

    def move(self, issue: Issue, step: Step) -> None:
        if step == "landing" and not issue.closed:
            self._write("PATCH", issue.name, {"state": "closed", "state_reason": "completed"})

    def _write(self, method: str, path: str, body: dict[str, str]) -> None:
        time.sleep(max(0, self._written_at + _BETWEEN_WRITES - time.monotonic()))
        try:
            self._request(method, f"{self._issues}/{path}", body=body)
        finally:
            self._written_at = time.monotonic()

    def _request(self, method: str, url: str, etag: str | None = None, body: object = None) -> Reply:
        headers = {
            "Authorization": f"Bearer {self._api.token}",
            "Accept": "application/vnd.github+json",
            "X-GitHub-Api-Version": "2022-11-28",
            **({"If-None-Match": etag} if etag else {}),
        }
        return self._api.request(method, url, self._check_reply, method == "GET", headers=headers, json=body)

    def _check_reply(self, reply: Reply) -> None:
        api, reset = self._api, reply.number("x-ratelimit-reset")
        message = str(reply.body.get("message", "")) if isinstance(reply.body, dict) else ""
        detail = f"{reply.status} {api.quote(message)}" if message else str(reply.status)
        spent = reply.number("x-ratelimit-remaining") == 0
        resets_in = reset - reply.at + 1 if spent and reset else None
        throttled = spent or "retry-after" in reply.headers or "rate limit" in message.lower()
        if reply.status == 429 or (reply.status in (403, 422) and throttled):
            raise api.rate_limited(reply, resets_in)
        if resets_in:
            api.pause_requests(resets_in)
        if reply.status in (301, 404, 410) or (reply.status == 403 and re.search(r"\blocked", message.lower())):
            raise PermanentFault(
                f"GitHub does not have what was asked of {self.scope}, or will not change it ({detail})",
                "check tasks.github.repo, and that the token may see that repository's issues",
            )
        if reply.status == 422:  # "Validation failed, or the endpoint has been spammed"
            raise Fault(f"GitHub will not take it now, perhaps because too much was posted ({detail})")
        if reply.status == 403:
            raise Forbidden(
                f"GitHub forbids it to this token ({detail})",
                f"give the token the Issues permission on {self.scope}: read, or write for --write-back",
            )
        if reply.status != 304:
            api.check_common_failures(reply, detail)
