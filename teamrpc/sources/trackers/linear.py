"""Linear, through its GraphQL API."""

from collections.abc import Iterator, Mapping
from typing import Any

from teamrpc.protocol.identity import is_uuid
from teamrpc.protocol.text import quoted
from teamrpc.protocol.times import rfc3339
from teamrpc.sources.trackers.api import Api, Fault, Hopeless, Passing, Reply
from teamrpc.sources.trackers.tracker import Blocker, Issue, Page, Step, Tracker

_PRIORITIES = {1: "urgent", 2: "high", 3: "medium", 4: "low"}
_CLOSED = ("completed", "canceled", "duplicate")
# For each step, the type of state that it leads to, and those that it leaves alone.
_STATES = {"claim": ("started", ("started", *_CLOSED)), "done": ("completed", _CLOSED)}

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
      state { type } project { id } projectMilestone { name } assignee { displayName email }
      inverseRelations(first: 5) { ...Relations }
    }
    pageInfo { hasNextPage endCursor }
  }
}"""
_MORE_RELATIONS = """
query MoreRelations($id: String!, $after: String) {
  issue(id: $id) { inverseRelations(first: 100, after: $after) { ...Relations } }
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


class Linear(Tracker):
    SERVICE = "Linear"
    ADDRESS = "https://api.linear.app/graphql"

    def __init__(self, api: Api, settings: Mapping[str, Any]) -> None:
        self.scope = settings["project"]
        self._api = api
        self._url = str(api.url.copy_with(path="/graphql") if api.url.path == "/" else api.url)
        self._project = ""

    def pages(self, since: float | None) -> Iterator[Page]:
        with self._api.expecting():
            self._project = self._project or self._find_project()
            # Changes are asked of the whole workspace, or an issue that has left the project would not show.
            wanted = {"updatedAt": {"gte": rfc3339(since)}} if since else {"project": {"id": {"eq": self._project}}}
            cursors: list[str | None] = [None]
            while True:
                first = _CHANGES_PAGE if since else _WHOLE_PAGE
                reply = self._ask(_ISSUES + _RELATIONS, filter=wanted, first=first, after=cursors[-1])
                found = reply.body["data"]["issues"]
                if not found["nodes"] and cursors[-1]:
                    raise self._api.empty_page()
                yield Page([self._issue(raw) for raw in found["nodes"]], reply.at)
                if not self._has_more(found, cursors):
                    return

    def _has_more(self, connection: Any, cursors: list[str | None]) -> bool:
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
        wanted: Any = {"id": {"eq": self.scope}}
        if not is_uuid(self.scope):
            wanted = {"or": [{"name": {"eqIgnoreCase": self.scope}}, {"slugId": {"eq": self.scope.split("-")[-1]}}]}
        found = self._ask(_PROJECTS, filter=wanted).body["data"]["projects"]["nodes"]
        if len(found) != 1:
            raise Fault(
                f"Linear shows this key {'more than one' if found else 'no'} project {quoted(self.scope)}",
                "set tasks.linear.project to the project's name, or to the last part of its address",
            )
        return str(found[0]["id"])

    def _issue(self, raw: Any) -> Issue:
        closed, assignee = raw["state"]["type"] in _CLOSED, raw["assignee"]
        removed = raw["trashed"] or (raw["archivedAt"] and not closed)
        ours = (raw["project"] or {}).get("id") == self._project and not removed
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
                "milestone": (raw["projectMilestone"] or {}).get("name"),
                "deadline": raw["dueDate"],
                "url": raw["url"],
                "description": raw["description"],
            },
        )

    def _blockers(self, raw: Any) -> Iterator[Blocker]:
        relations = raw["inverseRelations"]
        cursors: list[str | None] = [None]
        while True:
            for issue in [each["issue"] for each in relations["nodes"] if each["type"] == "blocks"]:
                closed = issue["state"]["type"] in _CLOSED or bool(issue["trashed"])
                yield Blocker(str(issue["id"]), str(issue["identifier"]), closed)
            if not self._has_more(relations, cursors):
                return
            reply = self._ask(_MORE_RELATIONS + _RELATIONS, id=raw["id"], after=cursors[-1])
            relations = reply.body["data"]["issue"]["inverseRelations"]

    def has_comment(self, issue: Issue, mark: str, since: float) -> bool:
        with self._api.expecting():
            return bool(self._ask(_FIND_COMMENT, id=mark).body["data"]["comments"]["nodes"])

    def comment(self, issue: Issue, mark: str, markdown: str) -> None:
        self._change(_COMMENT, input={"id": mark, "issueId": issue.key, "body": markdown})

    def move(self, issue: Issue, step: Step) -> None:
        if step not in _STATES:
            return
        wanted, left_alone = _STATES[step]
        with self._api.expecting():
            found = self._ask(_STATES_OF, id=issue.key, type=wanted).body["data"]["issue"]
            states = sorted((state["position"], state["id"]) for state in found["team"]["states"]["nodes"])
            if states and found["state"]["type"] not in left_alone:
                self._change(_MOVE, id=issue.key, state=states[0][1])

    def _change(self, mutation: str, **variables: Any) -> None:
        with self._api.expecting():
            [outcome] = self._ask(mutation, **variables).body["data"].values()
            if not outcome["success"]:
                raise Fault("Linear did not make the change, and gave no reason")

    def _ask(self, query: str, **variables: Any) -> Reply:
        options = {"headers": {"Authorization": self._api.token}, "json": {"query": query, "variables": variables}}
        return self._api.request("POST", self._url, self._judge, not query.startswith("mutation"), **options)

    def _judge(self, reply: Reply) -> None:
        """An error may come under any status, 200 too, and beside part of the data."""
        api = self._api
        errors = (reply.body.get("errors") if isinstance(reply.body, dict) else None) or []
        details = [error.get("extensions") or {} for error in errors]
        kinds = {str(each.get(key)).lower().replace("_", " ") for each in details for key in ("type", "code")}
        said = str(reply.status)
        if errors:
            said += f" {api.quote(details[0].get('userPresentableMessage') or errors[0].get('message'))}"
        if reply.status == 429 or "ratelimited" in kinds:
            raise api.limited(reply, _resets_in(reply))
        if "authentication error" in kinds:
            raise api.unauthorized(said)
        if reply.status == 403 or "forbidden" in kinds:
            repair = "give the key read access to the project's teams, and write access for --write-back"
            raise Fault(f"Linear forbids it to this key ({said})", repair)
        if errors and reply.status < 500 and reply.status != 401:
            kind = Passing if kinds & {"internal error", "lock timeout", "network error"} else Fault
            kind = Hopeless if kinds & {"invalid input", "user error"} else kind
            raise kind(f"Linear answered with an error ({said})", "check tasks.linear.project and the key's access")
        api.refuse_unusable(reply, said)


def _resets_in(reply: Reply) -> float | None:
    """Until each budget that is too low has been filled again. The moments are in milliseconds."""
    cost = {"requests": 1, "complexity": reply.number("x-complexity") or 1}
    waits = [
        reset / 1000 - reply.at + 1
        for budget, needed in cost.items()
        if (reset := reply.number(f"x-ratelimit-{budget}-reset"))
        and (left := reply.number(f"x-ratelimit-{budget}-remaining")) is not None
        and left < needed
    ]
    return max((wait for wait in waits if wait > 0), default=None)
