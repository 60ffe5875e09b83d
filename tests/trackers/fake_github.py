"""GitHub's issues API on loopback. Requests and replies are checked against its OpenAPI description."""

import hashlib
import json
import re
from functools import cache
from typing import ClassVar
from urllib.parse import parse_qsl, urlencode, urlsplit

from jsonschema import Draft4Validator

from trackers.loopback import ACCESS, TOKEN, Loopback, Reply, published, timestamp

ISSUES = "/repos/{owner}/{repo}/issues"
ROUTES = {
    "": ISSUES,
    "/N": ISSUES + "/{issue_number}",
    "/N/comments": ISSUES + "/{issue_number}/comments",
    "/N/events": ISSUES + "/{issue_number}/events",
    "/N/dependencies/blocked_by": ISSUES + "/{issue_number}/dependencies/blocked_by",
    "/N/sub_issues": ISSUES + "/{issue_number}/sub_issues",
}
PERMISSION = "/repos/{owner}/{repo}/collaborators/{username}/permission"
ASSOCIATIONS = {"owner": "OWNER", "writer": "COLLABORATOR", "reader": "MEMBER"}


@cache
def description():
    return json.loads(published("github.json"))


def plain(schema):
    """JSON Schema with no references, and with OpenAPI's `nullable` spelled out."""
    if isinstance(schema, list):
        return [plain(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    if "$ref" in schema:
        *_, section, name = schema["$ref"].split("/")
        return plain(description()["components"][section][name])
    inner = {key: plain(value) for key, value in schema.items() if key not in ("example", "examples")}
    return {"anyOf": [{"type": "null"}, inner]} if schema.get("nullable") is True else inner


@cache
def operation(path, method):
    return plain(description()["paths"][path][method.lower()])


def conform(value, part):
    Draft4Validator(part["content"]["application/json"]["schema"]).validate(value)


def user(login):
    links = "avatar events followers following gists html organizations received_events repos starred subscriptions"
    urls = {f"{link}_url": f"https://github.example/{login}" for link in links.split()}
    plain_fields = {"id": 1, "node_id": "U", "gravatar_id": None, "site_admin": False, "type": "User"}
    plain_fields |= {"type": "Bot"} if login.endswith("[bot]") else {}
    return {"login": login, "url": f"https://github.example/{login}", **urls, **plain_fields}


class GitHub(Loopback):
    source = "github"
    variable = "GH_TOKEN"
    settings: ClassVar = {"repo": "acme/beacon", "labels": ["Agents"]}

    def __init__(self, checked=True):
        if checked:
            description()
        super().__init__(checked)
        self._conforming = set()

    def id(self, number):
        return str(number)

    def link(self, number):
        return f"https://github.example/acme/beacon/issues/{number}"

    def is_listing(self, request):
        return urlsplit(request.path).path.endswith("/issues")

    def is_later_page(self, request):
        return "&page=" in request.path

    def is_comment(self, request):
        return request.method == "POST"

    def is_write(self, request):
        return request.method != "GET"

    def empty_page(self, request):
        return Reply(200, [])

    def answer(self, request):
        if request.headers["Authorization"] != f"Bearer {TOKEN}":
            return Reply(401, {"message": "Bad credentials"})
        assert request.headers["User-Agent"].startswith("teamrpc/")
        assert request.headers["Accept"] == "application/vnd.github+json"
        assert request.headers["X-GitHub-Api-Version"] == "2022-11-28"
        url = urlsplit(request.path)
        if asked := re.fullmatch(r"(?:/api/v3)?/repos/acme/beacon/collaborators/([^/]+)/permission", url.path):
            reply = Reply(200, {"permission": ACCESS[asked[1]], "role_name": ACCESS[asked[1]], "user": None})
            self._check_reply(operation(PERMISSION, request.method), reply)
            return reply
        found = re.fullmatch(r"(?:/api/v3)?/repos/acme/beacon/issues(?:/([0-9]+))?(.*)", url.path)
        if not found:
            return Reply(404, {"message": "Not Found"})
        route, query = ("/N" if found[1] else "") + found[2], dict(parse_qsl(url.query))
        if self.checked:
            self._check_request(operation(ROUTES[route], request.method), query, request.body)
        if found[1] and int(found[1]) not in self.issues:
            return Reply(410, {"message": "This issue was deleted"})
        reply = self._route(request, route, self.issues.get(int(found[1] or 0)), query)
        if self.checked:
            self._check_reply(operation(ROUTES[route], request.method), reply)
        if request.method == "GET":
            reply.headers["ETag"] = f'W/"{hashlib.sha256(json.dumps(reply.body).encode()).hexdigest()}"'
            if request.headers["If-None-Match"] == reply.headers["ETag"]:
                return Reply(304, None, {"ETag": reply.headers["ETag"]})
        return reply

    def _check_request(self, described, query, body):
        schemas = {each["name"]: each["schema"] for each in described["parameters"] if each["in"] == "query"}
        for name, value in query.items():
            Draft4Validator(schemas[name]).validate(int(value) if schemas[name]["type"] == "integer" else value)
        assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", query.get("since", timestamp()))
        if "requestBody" in described:
            conform(body, described["requestBody"])
            assert set(body) <= set(described["requestBody"]["content"]["application/json"]["schema"]["properties"])

    def _check_reply(self, described, reply):
        for part in [[item] for item in reply.body] if isinstance(reply.body, list) else [reply.body]:
            if (text := json.dumps(part)) not in self._conforming:
                conform(part, described["responses"][str(reply.status)])
                self._conforming.add(text)

    def _route(self, request, route, issue, query):
        match request.method, route:
            case "GET", "":
                assert (query["sort"], query["direction"]) == ("created", "asc")
                wanted = set(filter(None, query.get("labels", "").lower().split(",")))
                listed = [
                    each
                    for _, each in sorted(self.issues.items())
                    if query.get("state", "open") in ("all", "closed" if each.closed else "open")
                    and each.updated >= query.get("since", "")
                    and wanted <= {label.lower() for label in self._labels(each)}
                ]
                return self._page(request, query, listed, self._issue)
            case "GET", "/N/dependencies/blocked_by":
                return self._page(request, query, [self.issues[number] for number in issue.blockers], self._issue)
            case "GET", "/N/events":
                return self._page(request, query, issue.history, self._event)
            case "GET", "/N/comments":
                recent = [each for each in issue.comments if each["updated_at"] >= query.get("since", "")]
                return self._page(request, query, recent, dict)
            case "POST", "/N/comments":
                urls = dict.fromkeys(("url", "html_url", "issue_url"), self.link(issue.number))
                moments = dict.fromkeys(("created_at", "updated_at"), timestamp())
                comment = {"id": len(self.requests), "node_id": "C", "user": user("bot"), **urls, **moments}
                self.change(issue.number, comments=[*issue.comments, {**comment, **request.body}])
                return Reply(201, issue.comments[-1])
            case "GET", "/N/sub_issues":
                return self._page(request, query, self.children(issue), self._issue)
            case "PATCH", "/N":
                self.change(issue.number, closed=request.body["state"] == "closed")
                return Reply(200, self._issue(issue))

    def _page(self, request, query, items, spell):
        size, number = min(int(query.get("per_page", 30)), 100), int(query.get("page", 1))
        following = f"{self.url}{urlsplit(request.path).path}?{urlencode({**query, 'page': number + 1})}"
        headers = {"Link": f'<{following}>; rel="next"'} if len(items) > size * number else {}
        return Reply(200, [spell(each) for each in items[size * (number - 1) : size * number]], headers)

    def _event(self, happened):
        login, kind, text = happened
        what = {"label": {"name": text, "color": "fff"}} if kind == "labeled" else {"rename": {"from": "", "to": text}}
        absent = dict.fromkeys(("commit_id", "commit_url", "performed_via_github_app"))
        common = {"id": 1, "node_id": "E", "url": self.url, "created_at": timestamp(), **absent}
        return {**common, "actor": user(login), "event": kind, **what}

    def _labels(self, issue):
        priority = [f"priority: {issue.priority}"] if issue.priority else []
        return [*(["agents"] if issue.ours else []), *priority, *issue.labels, *issue.particular.get("labels", ())]

    def _issue(self, issue):
        link, moment = self.link(issue.number), "2026-01-01T00:00:00Z"
        common = {"id": 9000 + issue.number, "node_id": "I", "number": issue.number, "closed_at": None}
        common |= {"url": link, "html_url": link, "labels_url": link, "created_at": moment, "updated_at": issue.updated}
        milestone = issue.milestone and {
            **common,
            "title": issue.milestone,
            "state": "open",
            "description": None,
            "creator": None,
            "open_issues": 1,
            "closed_issues": 0,
            "due_on": issue.deadline and f"{issue.deadline}T08:00:00Z",
        }
        still_open = sum(not self.issues[number].closed for number in issue.blockers)
        closed = [child.closed for child in self.children(issue)]
        assignees = [user(login) for login in issue.assignees]
        return {
            **common,
            "title": issue.title,
            "body": issue.body,
            "state": "closed" if issue.closed else "open",
            "user": user(issue.author),
            "author_association": ASSOCIATIONS.get(issue.author, "NONE"),
            "assignee": next(iter(assignees), None),
            "assignees": assignees,
            "milestone": milestone,
            "locked": False,
            "comments": len(issue.comments),
            "comments_url": link,
            "events_url": link,
            "repository_url": f"{self.url}/repos/acme/beacon",
            "issue_dependencies_summary": {
                "blocked_by": still_open,
                "total_blocked_by": len(issue.blockers),
                "blocking": 0,
                "total_blocking": 0,
            },
            "parent_issue_url": issue.parent and f"{self.url}/repos/acme/beacon/issues/{issue.parent}",
            "sub_issues_summary": {"total": len(closed), "completed": sum(closed), "percent_completed": 0},
            **issue.particular,
            "labels": [{"name": name} for name in self._labels(issue)],
        }
