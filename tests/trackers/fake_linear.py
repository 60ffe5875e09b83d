"""Linear on loopback. It runs each query for real, on a GraphQL schema made from the types that its SDK publishes."""

import re
import uuid
from functools import cache
from typing import ClassVar

import graphql

from trackers.loopback import TOKEN, Loopback, Reply, published

PROJECT = {"id": str(uuid.UUID(int=1, version=4)), "name": "Beacon Launch", "slugId": "1a2b3c4d5e6f"}
OTHER_PROJECT = {"id": str(uuid.UUID(int=2, version=4)), "name": "Other", "slugId": "ffffffffffff"}
STATES = [
    {"id": "in-review", "type": "started", "position": 7},
    {"id": "in-progress", "type": "started", "position": 2},
    {"id": "done", "type": "completed", "position": 3},
]
SERVED = {"Query": ("issues", "issue", "projects", "comments"), "Mutation": ("commentCreate", "issueUpdate")}
MOST_POINTS = 10_000


@cache
def schema():
    text = re.sub(r"/\*\*.*?\*/", "", published("linear.d.mts"), flags=re.DOTALL)
    shapes = {
        name: dict(re.findall(r"^  (\w+)\??: (.+);$", body, re.MULTILINE))
        | ({"id": 'Scalars["ID"]'} if "Node &" in bases else {})
        for name, bases, body in re.findall(r"^type (\w+) = ([\w &]*)\{\n(.*?)^\};", text, re.MULTILINE | re.DOTALL)
    }
    enums = dict(re.findall(r"^declare enum (\w+) \{(.*?)^\}", text, re.MULTILINE | re.DOTALL))
    wanted = [(name, "type") for name in SERVED]

    def spell(kind, role):
        if inner := re.fullmatch(r"(?:Input)?Maybe<(.+)>", kind):
            return spell(inner[1], role).removesuffix("!")
        if inner := re.fullmatch(r"Array<(.+)>", kind):
            return f"[{spell(inner[1], role)}]!"
        name = re.sub(r'Scalars\["(\w+)"\]|\$\d', r"\1", kind)
        wanted.append((name, role))
        return f"{name}!"

    def field(owner, name, kind, role):
        given = shapes.get(f"{owner}{name[0].upper()}{name[1:]}Args", {})
        arguments = ", ".join(f"{each}: {spell(its, 'input')}" for each, its in given.items())
        return f"{name}{f'({arguments})' if arguments else ''}: {spell(kind, role)}"

    definitions = dict.fromkeys(("ID", "String", "Boolean", "Int", "Float"), "")
    for name, role in wanted:
        if name in definitions:
            continue
        if name in shapes:
            fields = [each for each in SERVED.get(name, shapes[name]) if each != "__typename"]
            lines = [field(name, each, shapes[name][each], role) for each in fields]
            definitions[name] = f"{role} {name} {{ {' '.join(lines)} }}"
        elif name in enums:
            definitions[name] = f"enum {name} {{ {' '.join(re.findall(r'= .(.+?).,?$', enums[name], re.MULTILINE))} }}"
        else:
            definitions[name] = f"scalar {name}"
    return graphql.build_schema("\n".join(definitions.values()), assume_valid=True)


@cache
def parsed(query):
    document = graphql.parse(query)
    assert not (errors := graphql.validate(schema(), document)), errors
    return document


def points(document, selections, variables):
    """A query's price: a tenth for a property, one for an object, and a connection's times its length."""
    total = 0
    for each in selections.selections:
        if isinstance(each, graphql.FragmentSpreadNode):
            [fragment] = [part for part in document.definitions if part.name.value == each.name.value]
            total += points(document, fragment.selection_set, variables)
        elif each.selection_set:
            given = {it.name.value: graphql.value_from_ast_untyped(it.value, variables) for it in each.arguments or ()}
            total += given.get("first", 1) * (1 + points(document, each.selection_set, variables))
        else:
            total += 0.1
    return total


def matches(value, wanted):
    tests = {
        "eq": lambda given: value == given,
        "eqIgnoreCase": lambda given: value.lower() == given.lower(),
        "gte": lambda given: value >= given,
        "or": lambda given: any(matches(value, each) for each in given),
    }
    return all(tests[key](given) if key in tests else matches(value[key], given) for key, given in wanted.items())


def connection(items):
    def resolve(info, filter=None, first=50, after=None, includeArchived=False, orderBy=None):
        assert first <= 250
        found = [each for each in items() if matches(each, filter or {})]
        found = [each for each in found if includeArchived or not each.get("archivedAt")]
        end = int(after or 0) + first
        return {"nodes": found[end - first : end], "pageInfo": {"hasNextPage": len(found) > end, "endCursor": str(end)}}

    return resolve


def error(status, kind, message, **extensions):
    return Reply(status, {"errors": [{"message": message, "extensions": {"type": kind, **extensions}}]})


class Linear(Loopback):
    source = "linear"
    variable = "LINEAR_API_KEY"
    settings: ClassVar = {"project": "beacon launch"}

    def __init__(self, checked=True):
        schema()
        super().__init__(checked)

    def id(self, number):
        return f"ENG-{number}"

    def link(self, number):
        return f"https://linear.example/acme/issue/ENG-{number}"

    def is_listing(self, request):
        return "query Issues" in request.body["query"]

    def is_later_page(self, request):
        return self.is_listing(request) and bool(request.body["variables"]["after"])

    def is_comment(self, request):
        return "commentCreate" in request.body["query"]

    def is_write(self, request):
        return "mutation" in request.body["query"]

    def empty_page(self, request):
        return Reply(200, {"data": {"issues": {"nodes": [], "pageInfo": {"hasNextPage": False, "endCursor": None}}}})

    def answer(self, request):
        if request.headers["Authorization"] != TOKEN:
            return error(400, "authentication error", "Authentication required", code="AUTHENTICATION_ERROR")
        assert (request.method, request.path, request.headers["Content-Type"]) == (
            "POST",
            "/graphql",
            "application/json",
        )
        document, variables = parsed(request.body["query"]), request.body["variables"]
        assert points(document, document.definitions[0].selection_set, variables) <= MOST_POINTS
        root = {
            "projects": connection(lambda: [PROJECT, OTHER_PROJECT]),
            "issues": connection(lambda: [self._issue(each) for _, each in sorted(self.issues.items())]),
            "issue": lambda info, id: self._issue(self._find(id)),
            "comments": connection(lambda: [each for issue in self.issues.values() for each in issue.comments]),
            "commentCreate": self._comment,
            "issueUpdate": self._update,
        }
        result = graphql.execute_sync(schema(), document, root, variable_values=variables)
        if result.errors and isinstance(result.errors[0].original_error, FileNotFoundError):
            return error(200, "invalid input", "Entity not found: Issue")
        assert not result.errors, result.errors
        return Reply(200, {"data": result.data})

    def _find(self, id):
        if (number := uuid.UUID(id).node) not in self.issues:
            raise FileNotFoundError
        return self.issues[number]

    def _comment(self, info, input):
        issue = self._find(input["issueId"])
        assert uuid.UUID(input["id"]).version == 4
        self.change(issue.number, comments=[*issue.comments, input])
        return {"success": True}

    def _update(self, info, id, input):
        self.change(self._find(id).number, **{{"in-progress": "started", "done": "closed"}[input["stateId"]]: True})
        return {"success": True}

    def _issue(self, issue):
        def relations():
            related = [{"type": "related", "issue": self._issue(issue)}]
            return related + [{"type": "blocks", "issue": self._issue(self.issues[each])} for each in issue.blockers]

        assignees = [{"displayName": name, "email": f"{name}@example.invalid"} for name in issue.assignees]
        return {
            "id": str(uuid.UUID(int=issue.number, version=4)),
            "identifier": self.id(issue.number),
            "title": issue.title,
            "description": issue.body,
            "url": self.link(issue.number),
            "createdAt": f"2026-01-01T00:00:00.{issue.number:06}Z",
            "updatedAt": issue.updated,
            "priority": [None, "urgent", "high", "medium", "low"].index(issue.priority),
            "state": {"type": "completed" if issue.closed else "started" if issue.started else "unstarted"},
            "project": PROJECT if issue.ours else OTHER_PROJECT,
            "projectMilestone": issue.milestone and {"name": issue.milestone},
            "externalUserCreator": {"id": "outsider"} if issue.author == "stranger" else None,
            "previousIdentifiers": [],
            "dueDate": issue.deadline,
            "assignee": next(iter(assignees), None),
            "team": {"states": connection(lambda: STATES)},
            "inverseRelations": connection(relations),
            "parent": issue.parent and (lambda info: self._issue(self.issues[issue.parent])),
            "children": connection(lambda: [self._issue(child) for child in self.children(issue)]),
            "labels": connection(lambda: [{"name": name} for name in issue.labels]),
            **issue.particular,
        }
