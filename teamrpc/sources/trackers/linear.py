"""Linear, through its GraphQL API."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, TypeVar, cast

from teamrpc.protocol.identity import is_uuid
from teamrpc.protocol.text import quoted
from teamrpc.protocol.times import rfc3339
from teamrpc.sources.trackers import linear_shapes as shapes
from teamrpc.sources.trackers.api import Api, Fault, PermanentFault, Reply, TransientFault
from teamrpc.sources.trackers.tracker import Blocker, Issue, Page, Step, Tracker

if TYPE_CHECKING:
    from teamrpc.board import stored

Data = TypeVar("Data")

_PRIORITIES = {1: "urgent", 2: "high", 3: "medium", 4: "low"}
_CLOSED = ("completed", "canceled", "duplicate")
# For each step, the type of state that it leads to, and those that it leaves alone.
_STATES = {"claim": ("started", ("started", *_CLOSED)), "landing": ("completed", _CLOSED)}

# A query is charged for all that it could return, so nested lists and the page of changes are short.
_WHOLE_PAGE, _CHANGES_PAGE = 100, 25
_RELATIONS = """
fragment Relations on IssueRelationConnection {
  nodes { type issue { id identifier trashed state { type } } }
  pageInfo { hasNextPage endCursor }
}"""
_ISSUES = """
query Issues($filter: IssueFilter!, $first: Int!, $after: String) {
  issues(filter: $filter, first: $first, after: $after, includeArchived: true, orderBy: createdAt) {
    nodes {
      id identifier title description url priority dueDate createdAt archivedAt trashed
      previousIdentifiers triagedAt externalUserCreator { id }
      state { type } project { id } projectMilestone { name } assignee { displayName email }
      inverseRelations(first: 5) { ...Relations }
      parent { id } children(first: 1) { nodes { id } } labels(first: 5) { nodes { name } }
    }
    pageInfo { hasNextPage endCursor }
  }
}"""
_MORE_RELATIONS = """
query MoreRelations($id: String!, $after: String) {
  issue(id: $id) { inverseRelations(first: 100, after: $after) { ...Relations } }
}"""
_FIRST_LABELS = 5
_ALL_LABELS = "query Labels($id: String!) { issue(id: $id) { labels(first: 250) { nodes { name } } } }"
_CHILDREN = """
query Children($id: String!, $after: String) {
  issue(id: $id) {
    children(first: 50, after: $after) {
      nodes { id identifier trashed state { type } }
      pageInfo { hasNextPage endCursor }
    }
  }
}"""
_PROJECTS = "query Projects($filter: ProjectFilter!) { projects(filter: $filter, first: 2) { nodes { id } } }"
_FIND_COMMENT = """
query FindComment($id: ID!) { comments(filter: {id: {eq: $id}}, first: 1, includeArchived: true) { nodes { id } } }"""
_COMMENT = "mutation Comment($input: CommentCreateInput!) { commentCreate(input: $input) { success } }"
_STATES_OF = """
query States($id: String!, $type: String!) {
  issue(id: $id) { state { type } team { states(filter: {type: {eq: $type}}) { nodes { id position } } } }
}"""
_MOVE = "mutation Move($id: String!, $state: String!) { issueUpdate(id: $id, input: {stateId: $state}) { success } }"


def _blocker(issue: shapes.RelatedIssue) -> Blocker:
    return Blocker(
        str(issue["id"]), str(issue["identifier"]), issue["state"]["type"] in _CLOSED or bool(issue["trashed"])
    )


class Linear(Tracker):
    SERVICE = "Linear"
    ADDRESS = "https://api.linear.app/graphql"
    TO_ADMIT = "accepting one from triage, or assigning it, admits it"

    def __init__(self, api: Api, settings: "stored.Tracker") -> None:
        self.scope = settings["project"]
        self._api = api
        self._url = str(api.url.copy_with(path="/graphql") if api.url.path == "/" else api.url)
        self._project = ""

    def pages(self, since: float | None) -> Iterator[Page]:
        with self._api.parsing_reply():
            self._project = self._project or self._find_project()
            # Changes are asked of the whole workspace, or an issue that has left the project would not show.
            wanted = {"updatedAt": {"gte": rfc3339(since)}} if since else {"project": {"id": {"eq": self._project}}}
            cursors: list[str | None] = [None]
            while True:
                first = _CHANGES_PAGE if since else _WHOLE_PAGE
                reply = self._query(_ISSUES + _RELATIONS, filter=wanted, first=first, after=cursors[-1])
                found = _answer(reply, shapes.Paged[shapes.Issue])
                if not found["nodes"] and cursors[-1]:
                    raise self._api.empty_page()
                yield Page([self._issue(raw) for raw in found["nodes"]], reply.at)
                if not self._has_more(found, cursors):
                    return

    def _has_more(self, connection: shapes.Paged[Data], cursors: list[str | None]) -> bool:
        if not connection["pageInfo"]["hasNextPage"]:
            return False
        if not connection["nodes"]:
            raise self._api.empty_page()
        if connection["pageInfo"]["endCursor"] in cursors:
            raise Fault("Linear's pages lead round in a circle")
        cursors.append(connection["pageInfo"]["endCursor"])
        return True

    def _find_project(self) -> str:
        """A project's address ends in its name and its slug, as in `beacon-1a2b3c4d5e6f`."""
        wanted: dict[str, object] = {"id": {"eq": self.scope}}
        if not is_uuid(self.scope):
            wanted = {"or": [{"name": {"eqIgnoreCase": self.scope}}, {"slugId": {"eq": self.scope.split("-")[-1]}}]}
        found = _answer(self._query(_PROJECTS, filter=wanted), shapes.Nodes[shapes.Identified])["nodes"]
        if len(found) != 1:
            raise Fault(
                f"Linear shows this key {'more than one' if found else 'no'} project {quoted(self.scope)}",
                "set tasks.linear.project to the project's name, or to the last part of its address",
            )
        return str(found[0]["id"])

    def _issue(self, raw: shapes.Issue) -> Issue:
        closed, assignee = raw["state"]["type"] in _CLOSED, raw["assignee"]
        project, milestone = raw["project"], raw["projectMilestone"]
        removed = raw["trashed"] or (raw["archivedAt"] and not closed)
        ours = project is not None and project["id"] == self._project and not removed
        accepted = bool(raw["triagedAt"] or assignee)
        return Issue(
            key=str(raw["id"]),
            name=str(raw["identifier"]),
            full_name=str(raw["identifier"]),
            created=str(raw["createdAt"]),
            ours=ours,
            closed=closed or bool(raw["trashed"]),
            accounts=(str(assignee["displayName"]), str(assignee["email"])) if assignee else (),
            blockers=tuple(self._blockers(raw)) if ours and not closed else (),
            texts={
                "title": raw["title"],
                "priority": _PRIORITIES.get(raw["priority"]),
                "milestone": milestone["name"] if milestone else None,
                "deadline": raw["dueDate"],
                "url": raw["url"],
                "description": raw["description"],
            },
            labels=self._labels(raw) if ours else (),
            parent=str(raw["parent"]["id"]) if raw["parent"] else None,
            children=tuple(self._children(raw)) if ours and not closed and raw["children"]["nodes"] else (),
            former_names=tuple(map(str, raw["previousIdentifiers"])),
            # An integration, such as a synced public repository or an email address, files issues for outsiders.
            vouched_for=not raw["externalUserCreator"] or (accepted and raw["state"]["type"] != "triage"),
        )

    def _blockers(self, raw: shapes.Issue) -> Iterator[Blocker]:
        relations = raw["inverseRelations"]
        cursors: list[str | None] = [None]
        while True:
            yield from (_blocker(each["issue"]) for each in relations["nodes"] if each["type"] == "blocks")
            if not self._has_more(relations, cursors):
                return
            reply = self._query(_MORE_RELATIONS + _RELATIONS, id=raw["id"], after=cursors[-1])
            relations = _answer(reply, shapes.Relations)["inverseRelations"]

    def _children(self, raw: shapes.Issue) -> Iterator[Blocker]:
        cursors: list[str | None] = [None]
        while True:
            children = _answer(self._query(_CHILDREN, id=raw["id"], after=cursors[-1]), shapes.Children)["children"]
            yield from map(_blocker, children["nodes"])
            if not self._has_more(children, cursors):
                return

    def _labels(self, raw: shapes.Issue) -> tuple[str, ...]:
        labels = raw["labels"]
        if len(labels["nodes"]) == _FIRST_LABELS:
            labels = _answer(self._query(_ALL_LABELS, id=raw["id"]), shapes.Labels)["labels"]
        return tuple(str(each["name"]) for each in labels["nodes"])

    def has_comment(self, issue: Issue, mark: str, since: float) -> bool:
        with self._api.parsing_reply():
            return bool(_answer(self._query(_FIND_COMMENT, id=mark), shapes.Nodes[shapes.Identified])["nodes"])

    def comment(self, issue: Issue, mark: str, markdown: str) -> None:
        self._mutate(_COMMENT, input={"id": mark, "issueId": issue.key, "body": markdown})

    def move(self, issue: Issue, step: Step) -> None:
        if step not in _STATES:
            return
        wanted, left_alone = _STATES[step]
        with self._api.parsing_reply():
            found = _answer(self._query(_STATES_OF, id=issue.key, type=wanted), shapes.IssueStates)
            states = sorted((state["position"], state["id"]) for state in found["team"]["states"]["nodes"])
            if states and found["state"]["type"] not in left_alone:
                self._mutate(_MOVE, id=issue.key, state=states[0][1])

    def _mutate(self, mutation: str, **variables: object) -> None:
        with self._api.parsing_reply():
            if not _answer(self._query(mutation, **variables), shapes.Outcome)["success"]:
                raise Fault("Linear did not make the change, and gave no reason")

    def _query(self, query: str, **variables: object) -> Reply:
        headers, body = {"Authorization": self._api.token}, {"query": query, "variables": variables}
        repeatable = not query.startswith("mutation")
        return self._api.request("POST", self._url, self._check_reply, repeatable, headers=headers, json=body)

    def _check_reply(self, reply: Reply) -> None:
        """An error may come under any status, 200 too, and beside part of the data."""
        api = self._api
        errors: list[shapes.Error] = (reply.body.get("errors") if isinstance(reply.body, dict) else None) or []
        details = [error.get("extensions") or {} for error in errors]
        kinds = {str(each.get(key)).lower().replace("_", " ") for each in details for key in ("type", "code")}
        detail = str(reply.status)
        if errors:
            detail += f" {api.quote(details[0].get('userPresentableMessage') or errors[0].get('message'))}"
        if reply.status == 429 or "ratelimited" in kinds:
            raise api.rate_limited(reply, _resets_in(reply))
        if "authentication error" in kinds:
            raise api.unauthorized(detail)
        if reply.status == 403 or "forbidden" in kinds:
            repair = "give the key read access to the project's teams, and write access for --write-back"
            raise Fault(f"Linear forbids it to this key ({detail})", repair)
        if errors and reply.status < 500 and reply.status != 401:
            kind = TransientFault if kinds & {"internal error", "lock timeout", "network error"} else Fault
            kind = PermanentFault if kinds & {"invalid input", "user error"} else kind
            raise kind(f"Linear answered with an error ({detail})", "check tasks.linear.project and the key's access")
        api.check_common_failures(reply, detail)


def _answer(reply: Reply, shape: type[Data]) -> Data:
    """The value of the one field that each of our queries asks for. `shape` is only for the type checker."""
    [answer] = cast(dict[str, dict[str, Data]], reply.body)["data"].values()
    return answer


def _resets_in(reply: Reply) -> float | None:
    """Seconds until every spent rate-limit budget is refilled. Linear gives the times in milliseconds."""
    cost = {"requests": 1, "complexity": reply.number("x-complexity") or 1}
    waits = [
        reset / 1000 - reply.at + 1
        for budget, needed in cost.items()
        if (reset := reply.number(f"x-ratelimit-{budget}-reset"))
        and (left := reply.number(f"x-ratelimit-{budget}-remaining")) is not None
        and left < needed
    ]
    return max((wait for wait in waits if wait > 0), default=None)
