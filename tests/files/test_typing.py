"""The two files as people type and save them."""

import pytest

CLEAN = """\
- id: schema
  title: Décrire le schéma 数据
  assignee: api-core
- id: job
  title: Split the job
  blocked-by: [schema]
  description: "One.\\nTwo."
"""
SAME = {
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "a byte order mark": "\ufeff" + CLEAN,
    "UTF-16": CLEAN.encode("utf-16"),
    "document marks": f"%YAML 1.1\n---\n{CLEAN}...\n",
    "a trailing ---": CLEAN + "---\n",
    "comments": "# tasks\n" + CLEAN.replace("job\n", "job  # soon\n\n# more\n"),
    "blank items": "-\n" + CLEAN.replace("- id: job", "- \n- ~\n- id: job"),
    "no last newline, and trailing spaces": CLEAN.replace("\n", "  \n").rstrip(),
    "an indented list": "".join(f"    {line}\n" for line in CLEAN.splitlines()),
    "flow style": '[{id: schema, title: Décrire le schéma 数据, assignee: api-core},\n {"id": "job", '
    '"title": "Split the job", "blocked-by": ["schema"], "description": "One.\\nTwo."}]',
    "anchors and merge keys": "- &first {id: &it schema, title: Décrire le schéma 数据, assignee: api-core}\n"
    '- {<<: *first, id: job, title: Split the job, assignee: , blocked-by: *it, description: "One.\\nTwo."}',
    "block scalars": CLEAN.replace('"One.\\nTwo."', "|\n    One.\n    Two.\n").replace(
        "Split the", ">\n    Split\n    the"
    ),
    "Blocked-By": CLEAN.replace("blocked-by", "Blocked-By").replace("title", "TITLE"),
    "blocked_by": CLEAN.replace("blocked-by", "blocked_by"),
    "one blocker, not in a list": CLEAN.replace("[schema]", '"#schema"'),
    "empty fields": CLEAN + "  assignee:\n  needs: []\n  priority: ~\n  status: Open\n",
}


def listed(team):
    result = team.owner.records()
    assert result["problems"] == []
    return [
        (card["id"], card["title"], card["assignee"], card["blocked_by"], card["description"], card["priority"])
        for card in result["cards"]
    ]


@pytest.mark.parametrize("form", SAME)
def test_every_form_reads_as_the_clean_file(team, form):
    team.use_tasks(SAME[form])
    assert listed(team) == [
        ("schema", "Décrire le schéma 数据", "api-core", [], None, None),
        ("job", "Split the job", None, ["schema"], "One.\nTwo.", None),
    ]


def test_values_are_read_as_typed(team):
    team.use_tasks(
        "- {id: 12, title: No}\n- id: 010\n  title: 1:30\n  deadline: 2027-03-01\n"
        "- {id: 5.10, title: null, milestone: 1e3, blocked-by: [010]}\n"
    )
    assert team.shell("issues").lines[1:] == [
        *("12  No", "010  1:30", "  deadline: 2027-03-01"),
        *("5.10  null", "  milestone: 1e3", "  blocked-by: 010"),
    ]


def test_an_assignee_is_the_seat_in_any_letter_case(team):
    team.use_tasks("- {id: a, title: A, Assignee: API-Core}\n", seats=["api-core", "web"])
    assert (team.member("web").pull(), team.member("api-core").pull(mine=True)) == (None, "a")


@pytest.mark.parametrize("text", ["", "\n", "\ufeff", "# nothing yet\n", "---\n", "[]"])
def test_an_empty_file_is_an_empty_list(team, text):
    team.use_tasks(text)
    assert listed(team) == []


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("- id: a\n  title: A\n  Title: B\n", 3, 'the key "Title" is repeated; it first stands on line 2'),
        ("- id: a\n\ttitle: A\n", 2, "indent with spaces, not tabs"),
        ("- id: a\n  title: fix: the parser\n", 2, "put the text in quotes"),
        ("- id: a\n  title: [WIP] the parser\n", 2, "put the text in quotes"),
        ("- id: a\n  title: A\n  assignee: @web\n", 3, "put the text in quotes"),
        ('- id: a\n  title: "A\n- id: b\n  title: B\n', 2, "end of stream"),
        ("- id: a\n  title: A\n  priority:high\n- id: b\n", 3, "put a space after the colon"),
        ("- id:a\n  title: A\n", 1, "put a space after the colon"),
        ("- id:\xa0a\n  title: A\n", 1, "a no-break space"),
        ("- id: a\n\xa0\xa0title: A\n", 2, "a no-break space"),
        ("- id\uff1aa\n  title: A\n", 1, "a full-width colon"),
        ("```yaml\n- id: a\n  title: A\n```\n", 1, "remove the ``` lines"),
        ("- {id: a, title: A}\n<<<<<<< HEAD\n- {id: b, title: B}\n=======\n>>>>>>> web\n", 2, "a merge conflict"),
        ("- {id: a, title: A}\n---\n- {id: b, title: B}\n", 3, "a second document"),
        ("- id: a\n  title: Café\n".encode("latin-1"), 2, "save it as UTF-8"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_with_its_line_and_cause(team, text, line, cause):
    team.use_tasks(text)
    refusal = team.member("web").refusal("next")
    assert refusal.id == "next.shape"
    assert refusal.message.startswith("the task file is not a list: ")
    assert refusal.message.endswith(f"(.agents/tasks.yaml, line {line})")
    assert cause in refusal.message


@pytest.mark.parametrize(
    ("record", "report"),
    [
        ("id: a\n  title: A\n  priorty: 1", 'a is not a task: unknown key "priorty"; did you mean priority?'),
        ("id: a\n  title: Fix #12", 'a is not a task: in title, YAML reads "#12" as a comment'),
        ("id: a\n  title: A\n  blocked-by: #3", 'a is not a task: in blocked-by, YAML reads "#3" as a comment'),
        ("id: a\n  title: A\n  status: finished", 'a is not a task: status must be open or done, not "finished"'),
        ("id: a\n  title: [WIP]", "a is not a task: title must be text"),
        ("id: good\n  title: Again", "good is not a task: the id is repeated; it first stands on line 1"),
        ("title: A", "record 2 is not a task: id is required"),
        ("Fix the parser", "record 2 is not a task: a record has `id:` and `title:`"),
    ],
)
def test_a_slip_never_hides_a_task_in_silence(team, record, report):
    team.use_tasks(f"- {{id: good, title: Good}}\n- {record}\n")
    pulled = team.member("web").next()
    assert pulled["card"]["id"] == "good"
    assert pulled["warnings"][0].startswith(report)


def test_the_team_file_is_as_forgiving(team):
    text = (
        "\ufeff---\nFormat: 1.0\nproject: 5.10\nTasks:\n  Source: File\n  path: .\\.agents\\tasks.yaml\n"
        "  lease: 1 h 30 min\nboard: {wake_limit: 0}\nseats:\n- &one {name: No, version: 5.5, stopped: off, has: GPU}\n"
        "-\n- {<<: *one, name: 010}\n"
    )
    (team.root / ".agents/team.yaml").write_bytes(text.replace("\n", "\r\n").encode())
    team.write_tasks([{"id": "a", "needs": "gpu"}])
    team.seats = {seat["name"]: seat["identity"] for seat in team.owner.seat()["seats"]}
    assert list(team.seats) == ["No", "010"]
    assert team.shell("next", id="010").lines[0] == 'team 5.10, session "5.10"'
    team.clock.advance(minutes=85)
    assert team.member("No").pull() is None
    team.clock.advance(minutes=6)
    assert team.member("No").pull() == "a"


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("tasks: {leese: 1m}", 'unknown key "tasks.leese"; the nearest known key is lease'),
        ("tasks: {lease: 30}", "tasks.lease is not a duration such as 2s, 10m or 1.5h"),
        ('tasks: {lease: "1,5h"}', "tasks.lease is not a duration"),
        ("Project: other", 'the key "Project" is repeated'),
        ("tasks: {path: ../tasks.yaml}", "tasks.path must stay inside the checkout"),
        ("tasks: {path: a.yaml, policy: {omit: url}}", "tasks.policy is only for a tracker"),
        ("seats: [{name: web}, {name: Web}]", "there are two seats named Web"),
        ("```", "remove the ``` lines"),
    ],
)
def test_a_bad_team_file_is_refused_with_its_line_and_cause(team, lines, cause):
    (team.root / ".agents/team.yaml").write_text(f"format: 1\nproject: beacon\n{lines}\n")
    refusal = team.member("web").refusal("next")
    assert refusal.id == "next.file"
    assert cause in refusal.message
    assert refusal.message.endswith("(.agents/team.yaml, line 3)")


def test_a_title_does_not_lose_its_end_to_a_hashtag(team):
    team.use_tasks("- id: a\n  title: Fix the #login flow\n")
    assert 'reads "#login" as a comment' in team.owner.records()["problems"][0]
