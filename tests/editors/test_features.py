import random

import pytest

from harness import eventually

TEAM = "format: 1\nproject: beacon\ncoordinator: keeper\nseats:\n- name: keeper\n  role: leads\n- name: builder\n"


def completions(client, text):
    """The choices at the `|`."""
    before = text.partition("|")[0].split("\n")
    client.type(text.replace("|", "")).diagnostics()
    return client.feature("completion", len(before) - 1, len(before[-1]))["items"]


def test_completion_in_the_task_file(team, tasks, editor):
    client, saved = editor().open(tasks), tasks.read_text()
    team.owner.add(id="own")
    eventually(lambda: len(completions(client, saved + "- id: 3\n  title: C\n  blocked-by: |")) == 3)
    for typed, labels in {
        "- id: 3\n  ti|": ["title", "description"],
        "- id: 3\n  title: C\n  ti|": ["description"],
        "- id: 3\n  title: C\n- ti|": ["title", "description"],
        "- id: 3\n  title: C\n  blocked-by: |": ["1", "2", "own"],
        "- id: 3\n  title: C\n  blocked_by: [1, o|": ["own"],
        "- id: 3\n  title: C\n  blocked-by:\n  - o|": ["own"],
        "- id: 3\n  title: C\n  parent: o|": ["own"],
        "- id: 3\n  assignee: a|": ["api-core"],
        "- id: 3\n  status: |": ["open", "done"],
        "- id: 3\n  title: Mend ti|": [],
        "- {id: 3, title: 'a, b', ti|}": ["description"],
        "- {id: 3, title: Mend ti|}": [],
        "- {id: 3, status: |}": ["open", "done"],
        "- {id: 3,\n   blocked-by: [1, o|]}": ["own"],
        "- {id: 3, blocked-by: [1], prio|": ["priority"],
        "- id: 3\n  title: Mend {ti|": [],
        "- id: 3\n  description: >\n    ti|": [],
    }.items():
        assert [each["label"] for each in completions(client, saved + typed)] == labels, typed
    [item] = completions(client, saved + "  prio|")
    assert item["textEdit"] == {
        "range": {"start": {"line": 5, "character": 2}, "end": {"line": 5, "character": 6}},
        "newText": "priority: ",
    }
    [item] = completions(client, saved + "  prio|rty: high")
    assert (item["textEdit"]["range"]["end"]["character"], item["textEdit"]["newText"]) == (9, "priority")


@pytest.mark.parametrize(
    ("name", "text", "meant"),
    [("tasks", "- {id: 1, titel: A}", "title"), ("team", "{format: 1, seets: []}", "seats")],
)
def test_a_misspelt_key_has_a_quick_fix(team, tasks, editor, name, text, meant):
    client = editor().open(team.root / f".agents/{name}.yaml", text)
    [fix] = client.feature("codeAction", range=client.lines(0, 0), context={"diagnostics": [], "only": ["quickfix"]})
    [edit] = fix["edit"]["changes"][client.uri]
    start, end = (edit["range"][edge]["character"] for edge in ("start", "end"))
    assert (edit["newText"], text[start:end] in ("titel", "seets")) == (meant, True)


def test_completion_in_the_team_file(team, editor):
    client = editor().open(team.root / ".agents/team.yaml")
    for typed, labels in {
        "work|": ["workspace"],
        "  lau|": ["launch"],
        "- na|": ["name"],
        "operator: |": ["keeper", "builder"],
        "board:\n  gates: |": ["contract", "always"],
        "board: {gates: |}": ["contract", "always"],
        "board: {wip: {plan: 1, |": ["execute"],
        "board:\n  wip:\n    |": ["plan", "execute"],
        "tasks:\n  github:\n    repo: a/b\n  cad|": ["cadence"],
    }.items():
        assert [each["label"] for each in completions(client, TEAM + typed)] == labels, typed


def test_hover_shows_the_live_card_as_plain_text(team, tasks, editor):
    client = editor().open(tasks)
    team.member("api-core").pull()
    team.member("api-core").note(1, text="see ![x](http://example.invalid)\x1b[2J")
    on_blocker = client.feature("hover", 4, 15)["contents"]
    assert on_blocker["kind"] == "plaintext"
    for said in ("#1 Split the invoice job", "in execute", "held by api-core (live)", "\\u001b[2J"):
        assert said in on_blocker["value"]
    assert "waits on #1" in client.feature("hover", 3, 4)["contents"]["value"]
    assert "not on the board" in client.type("- {id: 9, title: New}").feature("hover", 0, 7)["contents"]["value"]


def test_definition_goes_to_the_blockers_record(tasks, editor):
    client = editor().open(tasks, '- {title: "😀", id: first}\n- {title: "😀😀", id: b, blocked-by: [c, first]}\n')
    assert client.feature("definition", 1, 42)["range"]["start"] == {"line": 0, "character": 20}
    assert client.feature("definition", 1, 38) is None


def test_a_parent_has_a_definition_and_a_hover_and_labels_complete(team, tasks, editor):
    team.write_tasks(text := "- {id: epic, title: E, labels: [billing]}\n- {id: b, title: B, parent: epic}\n")
    client = editor().open(tasks)
    assert client.feature("definition", 1, 30)["range"]["start"] == {"line": 0, "character": 7}
    assert "0 of its 1 children landed\nlabels: billing" in client.feature("hover", 1, 30)["contents"]["value"]
    assert [each["label"] for each in completions(client, text + "- id: c\n  labels: [b|")] == ["billing"]


def test_the_team_file_has_seats(team, editor):
    (team.root / ".agents/team.yaml").write_text(TEAM)
    client = editor().open(team.root / ".agents/team.yaml")
    assert client.feature("definition", 2, 15)["range"]["start"] == {"line": 4, "character": 8}
    assert [each["name"] for each in client.feature("documentSymbol")] == ["keeper leads", "builder"]
    assert "not on the bus" in client.feature("hover", 6, 10)["contents"]["value"]
    hints = client.feature("inlayHint", range=client.lines(0, 9))
    assert [each["label"] for each in hints] == ["not on the bus · lead", "not on the bus"]


def test_symbols_end_where_their_records_do(tasks, editor):
    found = editor().open(tasks).feature("documentSymbol")
    assert [(each["name"], each["range"]["start"]["line"], each["range"]["end"]["line"]) for each in found] == [
        ("#1 Split the invoice job", 0, 1),
        ("#2 Bill in euros", 2, 4),
    ]


def test_hints_and_lenses_follow_the_board(team, tasks, editor):
    refreshing = {"workspace": {"inlayHint": {"refreshSupport": True}, "codeLens": {"refreshSupport": True}}}
    client = editor(capabilities=refreshing).open(tasks)

    def hints():
        return [
            (each["position"]["line"], each["label"]) for each in client.feature("inlayHint", range=client.lines(0, 5))
        ]

    assert hints() == [(0, "backlog"), (2, "backlog · waits on #1")]
    client.notifications.clear()
    team.member("api-core").claim(1)
    eventually(lambda: hints()[0] == (0, "plan · api-core"))
    assert {"workspace/inlayHint/refresh", "workspace/codeLens/refresh"} <= {
        each["method"] for each in client.notifications
    }
    lens = client.feature("codeLens")[0]["command"]
    assert lens["title"] == "plan · api-core"
    client.request("workspace/executeCommand", lens)
    assert "held by api-core" in client.shown()


def test_code_actions_move_a_card(team, tasks, editor):
    client = editor().open(tasks)

    def actions(line):
        found = client.feature("codeAction", range=client.lines(line, line), context={"diagnostics": []})
        return {each["title"]: each["command"] for each in found}

    offered = actions(1)
    assert list(offered) == ["Claim #1", "Offer #1", "Assign #1 to api-core"]
    assert actions(2) == {}
    client.request("workspace/executeCommand", offered["Assign #1 to api-core"])
    assert client.shown().startswith("team: assigned #1 to api-core")
    assert team.member("api-core").mail()[0]["from"] == "owner"
    client.request("workspace/executeCommand", offered["Claim #1"])
    assert "api-core holds it now" in client.shown()
    client.request("workspace/executeCommand", offered["Assign #1 to api-core"])
    assert client.shown().startswith("team: assigned #1 to api-core")
    assert len(team.member("api-core").mail()) == 1
    client.request("workspace/executeCommand", actions(0)["Reclaim #1"])
    assert team.owner.card(1)["lane"] == "backlog"
    assert client.request("workspace/executeCommand", {"command": "team.drop"})["error"]["code"] == -32602


def test_mail_is_shown_as_a_message_with_no_link_in_it(team, editor):
    client = editor()
    team.member("api-core").send("owner", text="[click](command:evil)\nnow")
    assert client.shown() == "team: [1] message from api-core: [click] (command:evil) now"
    assert [each["method"] for each in client.notifications] == []
    assert len(team.owner.mail()) == 1
    client.request("workspace/executeCommand", {"command": "team.ack"})
    assert (client.shown(), team.owner.mail()) == ("team: no unread mail", [])


def test_mail_that_waited_is_one_message_and_none_is_marked_unseen(team, editor):
    for text in "abc":
        team.member("api-core").send("owner", text=text)
    client = editor()
    assert client.shown() == "team: [3] message from api-core (and 2 more): c"
    client.request("workspace/executeCommand", {"command": "team.ack"})
    assert client.shown() == "team: [1] message from api-core (and 1 more): a"
    assert [mail["text"] for mail in team.owner.mail()] == ["a", "b"]
    assert "warnings" not in client.call("holds")


def test_every_feature_answers_whatever_is_typed(team, tasks, editor):
    client, choose = editor(), random.Random(6)
    scraps = [
        *"\n\n :-[]{}'\"#&*|>,\t😀\u2028\ufeff\ud800",
        "  ",
        "- ",
        "&a ",
        "*a",
        "id: ",
        "<<: ",
        "---\n",
        "blocked-by: ",
    ]
    for path, whole in [(tasks, tasks.read_text()), (team.root / ".agents/team.yaml", TEAM)]:
        client.open(path, whole)
        for _ in range(60):
            text = whole
            for _ in range(choose.randint(1, 3)):
                at = choose.randrange(len(text))
                text = text[:at] + choose.choice(scraps) + text[at + choose.randrange(4) :]
            lengths = [len(line.encode("utf-16-le", "surrogatepass")) // 2 for line in text.split("\n")]
            for found in (
                client.type(text).diagnostics() + client.feature("documentSymbol") + client.feature("codeLens")
            ):
                start, end = (tuple(found["range"][edge].values()) for edge in ("start", "end"))
                assert start <= end <= (end[0], lengths[end[0]]), text
            line, column = choose.randrange(9), choose.randrange(20)
            for name in ("hover", "definition", "completion"):
                client.feature(name, line, column)
            client.feature("inlayHint", range=client.lines(0, 20))
            client.feature("codeAction", range=client.lines(line, line), context={"diagnostics": []})


def test_a_client_that_takes_team_mail_gets_no_message(team, editor):
    client = editor(capabilities={"experimental": {"teamNotifications": True}})
    assert client.notification("team/changed")["more"]
    team.member("api-core").send("owner", text="hello")
    assert client.notification("team/mail")["mail"]["text"] == "hello"
    assert client.notification("window/showMessage", patience=0.3) is None


@pytest.mark.parametrize(
    ("options", "name"),
    [
        ({}, "owner"),
        ({"env": {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "abc"}}, "owner"),
        ({"env": {"TEAM_ID": "dana"}}, "dana"),
        ({"identity": "kim", "env": {"TEAM_ID": "dana"}}, "kim"),
    ],
)
def test_a_person_is_the_owner_unless_a_member_is_named(editor, options, name):
    assert editor(**options).initialized["capabilities"]["experimental"]["team"]["identity"] == name


def test_opening_a_file_makes_no_other_client_the_owner_or_a_member(team, tasks, editor):
    client = editor(flags=()).open(tasks)
    assert client.diagnostics() == []
    team.member("api-core").hold([".agents"])
    assert len(client.diagnostics()) == 1
    assert client.call("me")["name"] is None
    assert [agent["name"] for agent in team.owner.round()["agents"]] == ["api-core"]


def test_an_open_editor_renews_no_lease(team, tasks, editor):
    team.use_tasks(tasks.read_text(), lease="3s")
    client = editor(identity="api-core").open(tasks)
    team.member("api-core").pull()
    eventually(lambda: "its lease has run out" in client.feature("hover", 0, 6)["contents"]["value"])


def test_every_command_that_is_offered_works_with_no_argument(tasks, editor):
    client = editor()
    for command in client.initialized["capabilities"]["executeCommandProvider"]["commands"]:
        client.request("workspace/executeCommand", {"command": command})
        assert client.notification("window/showMessage")["type"] == 3, command
