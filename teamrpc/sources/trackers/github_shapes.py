"""The parts of GitHub's replies that are used. A reply with another shape fails under `Api.parsing_reply`."""

from typing import NotRequired, TypedDict


class Label(TypedDict, total=False):
    name: str


class User(TypedDict):
    login: str
    type: str


class Milestone(TypedDict, total=False):
    title: str
    due_on: str | None


class Dependencies(TypedDict, total=False):
    total_blocked_by: int
    blocked_by: int
    """Only the open ones."""


class SubIssues(TypedDict):
    total: int
    completed: int


class Issue(TypedDict):
    id: int
    number: int
    repository_url: str
    html_url: str
    state: str
    updated_at: str
    user: User | None
    author_association: NotRequired[str]
    title: str
    body: NotRequired[str | None]
    labels: list[str | Label]
    milestone: Milestone | None
    assignee: User | None
    assignees: NotRequired[list[User | None] | None]
    issue_dependencies_summary: NotRequired[Dependencies | None]
    parent_issue_url: NotRequired[str | None]
    sub_issues_summary: NotRequired[SubIssues | None]
    pull_request: NotRequired[object]


class Comment(TypedDict, total=False):
    body: str


class Event(TypedDict):
    event: str
    actor: User | None
    label: NotRequired[Label]


class Permission(TypedDict):
    permission: str
