"""The `data` of each of our queries to Linear. A reply with another shape fails under `Api.parsing_reply`."""

from typing import Generic, TypedDict, TypeVar

Item = TypeVar("Item")


class PageInfo(TypedDict):
    hasNextPage: bool
    endCursor: str | None


class Nodes(TypedDict, Generic[Item]):
    nodes: list[Item]


class Paged(Nodes[Item]):
    pageInfo: PageInfo


class Identified(TypedDict):
    id: str


class State(TypedDict):
    type: str


class Milestone(TypedDict):
    name: str


class Label(TypedDict):
    name: str


class Labels(TypedDict):
    labels: Nodes[Label]


class User(TypedDict):
    displayName: str
    email: str


class RelatedIssue(Identified):
    identifier: str
    trashed: bool | None
    state: State


class Relation(TypedDict):
    type: str
    issue: RelatedIssue


class Relations(TypedDict):
    inverseRelations: Paged[Relation]


class Children(TypedDict):
    children: Paged[RelatedIssue]


class Issue(RelatedIssue, Relations, Labels):
    title: str
    description: str | None
    url: str
    priority: int
    dueDate: str | None
    createdAt: str
    archivedAt: str | None
    previousIdentifiers: list[str]
    triagedAt: str | None
    externalUserCreator: Identified | None
    parent: Identified | None
    children: Nodes[Identified]
    project: Identified | None
    projectMilestone: Milestone | None
    assignee: User | None


class TeamState(Identified):
    position: float


class Team(TypedDict):
    states: Nodes[TeamState]


class IssueStates(TypedDict):
    state: State
    team: Team


class Outcome(TypedDict):
    success: bool


class Error(TypedDict, total=False):
    message: str
    extensions: dict[str, object] | None
