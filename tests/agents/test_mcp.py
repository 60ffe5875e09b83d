import json
import select
import signal

import jsonschema
import pytest

from harness import CONTRACT, PATIENCE, TEAM, eventually
from hosts import ONE_TURN
from models import Act, Shell, Tool
from teamagents import tools


class Mcp:
    """`team mcp`, spoken to line by line."""

    def __init__(self, team, *words, **options):
        self.process = team.spawn([TEAM, "mcp", *words], stderr=None, bufsize=0, **options)
        self._last_id = 0
        client = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
        self.initialized = self.request("initialize", client)["result"]
        self.write(method="notifications/initialized")

    def write(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    def begin(self, method, params):
        self._last_id += 1
        self.write(id=self._last_id, method=method, params=params)
        return self._last_id

    def response(self, id):
        while select.select([self.process.stdout], [], [], 2 * PATIENCE)[0]:
            if (message := json.loads(self.process.stdout.readline())).get("id") == id:
                return message
        raise AssertionError("no response")

    def request(self, method, params):
        return self.response(self.begin(method, params))

    def call(self, tool, action, meta=None, error=False, **fields):
        call = {"name": tool, "arguments": {"action": action, **fields}, "_meta": meta or {}}
        result = self.request("tools/call", call)["result"]
        assert "structuredContent" not in result
        assert result["isError"] == error, result
        return result["content"][0]["text"]


def states(team):
    return {agent["name"]: agent["state"] for agent in team.owner.round()["agents"]}


def test_the_tools_are_few_and_small_and_say_what_they_may_do(team):
    listed = Mcp(team).request("tools/list", {})["result"]["tools"]
    assert [tool["name"] for tool in listed] == ["look", "act"]
    assert len(json.dumps(listed, separators=(",", ":"), ensure_ascii=False).encode()) <= 8000
    assert listed[0]["annotations"] == {"readOnlyHint": True, "openWorldHint": False}
    assert listed[1]["annotations"] == {"destructiveHint": True, "openWorldHint": False}
    for tool in listed:
        jsonschema.Draft202012Validator.check_schema(tool["inputSchema"])
        assert not {"verified", "exit", "commit", "output"} & set(tool["inputSchema"]["properties"])


def test_a_field_that_several_actions_take_is_described_for_them_all():
    fields = tools.definition("", tools.ACTIONS)["inputSchema"]["properties"]
    assert fields["text"]["description"] == "the note, message, answer or search text"
    assert [name for name, field in fields.items() if not field.get("description")] == ["action"]


def test_remedies_are_spelled_as_tool_calls(team):
    mcp = Mcp(team, id="lead")
    assert mcp.call("look", "me").endswith('Next: act {"action":"next"}')
    mcp.call("act", "join", name="lead")
    peer = team.member("api-core")
    peer.claim(peer.add())
    assert mcp.call("act", "start", card=99, error=True).endswith('→ look {"action":"list"}')
    peer.block(1, kind="decision", note="which currency?")
    assert '→ act {"action":"unblock","card":"1"' in mcp.call("look", "round")
    read_mail = 'look {"action":"inbox"}, then act {"action":"ack","ids":"…"}'
    assert mcp.call("act", "hold", paths=["src"]).endswith(f"warning: you have 1 unread message: {read_mail}")
    assert mcp.call("look", "me").endswith(f"Next: {read_mail}")


@pytest.mark.usefixtures("both_transports")
def test_a_card_goes_round_and_the_member_is_gone_when_the_host_closes_the_pipe(team):
    mcp = Mcp(team, id="api-core")
    assert mcp.call("act", "add", title="Split \x1b[2Jit") == "added #1  Split \\u001b[2Jit"
    assert mcp.call("look", "list", ready=True).startswith("#1  backlog  Split")
    assert mcp.call("act", "next").endswith("\nclaimed 1")
    assert mcp.call("act", "hold", paths=[str(team.root / "src")]) == "holding src"
    team.lead.send(to="api-core", text="hello")
    assert mcp.call("act", "done", card=1).startswith("#1 is done\nwarning: you have 1 unread message")
    assert "api-core" in mcp.call("look", "round")
    assert "  > hello" in mcp.call("act", "inbox")
    assert states(team)["api-core"] == "live"
    mcp.process.stdin.close()
    assert mcp.process.wait(PATIENCE) == 0
    assert states(team)["api-core"] == "gone"


def test_refusals_are_for_the_model_to_read_and_no_gate_is_passed(team):
    team.configure(tasks={"verify": "touch ran"})
    holder = team.member("api-core")
    holder.claim(holder.add())
    holder.contract(1, **CONTRACT)
    mcp = Mcp(team, id="lead")
    assert "did you mean claim?" in mcp.call("act", "clam", error=True)
    assert "look only reads" in mcp.call("look", "add", title="x", error=True)
    assert "offer does not take to" in mcp.call("act", "offer", card=1, to="x", error=True)
    assert "held by api-core" in mcp.call("act", "claim", card="#1", error=True)
    assert "only from a run of verify" in mcp.call("act", "review", card=1, exit=0, error=True)
    assert "only from a run of verify" in mcp.call("act", "done", card=1, verified="touch ran", error=True)
    mcp.call("act", "claim", card=holder.add()["id"])
    assert mcp.call("act", "done", card=2, error=True).endswith("→ in your shell: team done 2")
    assert not (team.root / "ran").exists()
    assert mcp.request("tools/call", {"name": "nothing", "arguments": {}})["error"]["code"] == -32602


def test_each_codex_thread_is_the_member_that_its_shell_is_and_none_is_the_owner(team):
    mcp = Mcp(team, id="owner")
    for thread, name in (("one", "first"), ("two", "second")):
        mcp.call("act", "join", name=name, meta={"threadId": thread})
        assert team.shell("me", "--json", env={"CODEX_THREAD_ID": thread}).json["name"] == name
    assert "not on team" in mcp.call("look", "me")
    mcp.process.send_signal(signal.SIGKILL)
    eventually(lambda: states(team) == {"first": "gone", "second": "gone"})


def test_a_wait_holds_up_no_other_call_and_can_be_cancelled(team):
    def listening():
        return [agent["listening"] for agent in team.owner.round()["agents"] if agent["name"] == "api-core"]

    mcp, wait = Mcp(team, id="api-core"), {"name": "act", "arguments": {"action": "wait"}}
    assert mcp.call("act", "wait", timeout=0.01) == "nothing came before the timeout"
    cancelled = mcp.begin("tools/call", wait)
    eventually(lambda: listening() == ["wake"])
    mcp.write(method="notifications/cancelled", params={"requestId": cancelled})
    eventually(lambda: listening() == ["off"])
    waiting = mcp.begin("tools/call", wait)
    assert mcp.call("look", "list") == "no cards"
    team.lead.send(to="api-core", text="hello")
    assert "  > hello" in mcp.response(waiting)["result"]["content"][0]["text"]


def test_a_folder_with_no_team_gets_no_tools_from_the_server_that_setup_installs(team):
    (team.root / ".agents/team.yaml").unlink()
    assert Mcp(team, "--if-team").request("tools/list", {})["result"]["tools"] == []
    assert not team.store.exists()


def listed(mcp):
    return {tool["name"]: tool for tool in mcp.request("tools/list", {})["result"]["tools"]}


def test_the_schemas_keep_to_what_geminis_api_takes_and_the_sizes_to_what_hosts_show(team):
    def check(schema):
        assert set(schema) <= {"type", "description", "enum", "items", "properties", "required"}
        assert schema["type"] in ("string", "integer", "number", "boolean", "array", "object")
        assert ("items" in schema) == (schema["type"] == "array")
        assert "enum" not in schema or (schema["type"] == "string" and all(schema["enum"]))
        for each in [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]:
            check(each)

    mcp = Mcp(team, id="api-core")
    for tool in listed(mcp).values():
        check(tool["inputSchema"])
        assert len(tool["description"]) <= 2048
        assert len(json.dumps(tool["inputSchema"], separators=(",", ":"))) <= 5000
        assert "key?" not in tool["description"]
    assert tools.line_of({"method": "answer", "params": {"re": 12}}) == 'act {"action":"answer","re":"12"}'
    mcp.call("act", "add", title="Numbers as texts", id="7", priority="2", milestone="3", blocked_by=["8"])
    assert team.lead.card(7)["waits_on"] == ["8"]
    team.lead.send(to="api-core", text="hello")
    mcp.call("act", "ack", ids=[str(team.member("api-core").mail()[0]["id"])])
    assert team.member("api-core").mail() == []


@pytest.mark.parametrize("nullable", [True, False])
def test_a_strict_client_may_send_every_field_and_clears_nothing_by_it(team, nullable):
    def call(tool, action, error=False, **given):
        empty = {"string": "", "integer": 0, "boolean": False, "array": []}
        fields = listed(mcp)[tool]["inputSchema"]["properties"]
        filler = {name: each.get("enum", [empty[each["type"]]])[0] for name, each in fields.items() if name != "action"}
        return mcp.call(tool, action, error=error, **(dict.fromkeys(filler) if nullable else filler) | given)

    mcp = Mcp(team, id="api-core")
    call("act", "add", title="Split it", description="The details")
    call("act", "edit", card="1", priority="high")
    assert call("act", "next").endswith("claimed 1")
    assert (team.lead.card(1)["title"], team.lead.card(1)["description"]) == ("Split it", "The details")
    assert "Split it" in call("look", "list")
    assert "offer does not take to" in call("act", "offer", card="1", to="lead", error=True)
    mcp.call("act", "edit", card="1", description="", to="", wait=False, paths=None)
    assert not team.lead.card(1)["description"]


def test_done_is_refused_while_the_work_may_be_in_another_worktree(team):
    mcp, tree, peers = Mcp(team, id="api-core"), team.worktree("mine"), team.worktree("peers")
    for _ in range(3):
        team.lead.add()
    team.member("peer", peers).claim(3)
    (peers / "theirs").write_text("new\n")
    mcp.call("act", "claim", card="1")
    assert mcp.call("act", "done", card="1").startswith("#1 is done")
    mcp.call("act", "claim", card="2")
    (tree / "work").write_text("new\n")
    assert f"or in {tree}, and this call" in mcp.call("act", "done", card="2", error=True)
    assert f"or in {tree}" in mcp.call("act", "contract", card="2", goal="x", plan="README", error=True)
    assert "uncommitted" in mcp.call("act", "done", card="2", cwd=str(tree), error=True)
    for wrong in (team.folder, tree / "missing"):
        assert "no folder in a worktree" in mcp.call("act", "done", card="2", cwd=str(wrong), error=True)
    commit = team.commit("work", "new\n", cwd=tree)
    assert f"or in {tree}" in mcp.call("act", "done", card="2", error=True)
    mcp.call("act", "done", card="2", cwd=str(tree))
    assert (team.lead.card(2)["work"]["commit"], team.lead.card(2)["landed_at"]) == (commit, None)
    team.git("worktree", "remove", str(tree))
    assert mcp.call("act", "add", title="Later", host_cwd=str(tree)).startswith("added #4")
    assert states(team)["api-core"] == "live"


@pytest.mark.parametrize(
    "moves",
    [
        [Tool("EnterWorktree", {"name": "mine"})],
        [Shell("git worktree add -q mine"), Shell("mkdir mine/src && cd mine/src")],
    ],
    ids=["EnterWorktree", "cd"],
)
def test_claude_finishes_a_card_in_the_worktree_that_it_has_moved_to(team, hosts, moves):
    model, lanes = hosts.install("claude"), []
    team.lead.add()
    model.script += [Act("claim", {"card": "1"}), *moves, Shell("echo new > work"), Act("done", {"card": "1"})]
    model.script += [lambda: lanes.append(team.lead.card(1)["lane"])]
    model.script += [Shell("git add work && git commit -qm Work"), Act("done", {"card": "1"})]
    code, output = hosts.run(ONE_TURN["claude"])
    assert code == 0, output
    card = team.lead.card(1)
    assert (lanes, card["lane"], card["landed_at"]) == (["plan"], "done", None)
    assert card["work"]["worktree"].endswith("/mine")
    assert team.git("log", "-1", "--format=%s", card["work"]["commit"]) == "Work"


def test_claude_lands_nothing_after_a_cd_that_it_has_undone(team, hosts):
    model, tree = hosts.install("claude"), team.worktree("outside")
    team.lead.add()
    model.script += [Act("claim", {"card": "1"}), Shell(f"cd {tree} && echo new > work"), Act("done", {"card": "1"})]
    assert hosts.run(ONE_TURN["claude"])[0] == 0
    assert "call again with cwd" in model.requests[-1]
    assert team.lead.card(1)["lane"] == "plan"


def test_claude_shows_its_model_the_whole_description(team, hosts):
    model = hosts.install("claude")
    model.script += [Act("me"), Tool("ToolSearch", {"query": "select:mcp__team__act"})]
    assert hosts.run(ONE_TURN["claude"])[0] == 0
    assert listed(Mcp(team))["act"]["description"].replace("…", "...") in model.requests[-1]


def test_an_unknown_host_that_a_session_starts_is_somebody_else_and_its_end_frees_nothing(team):
    session = {"CLAUDE_CODE_SESSION_ID": "outer", "CLAUDE_PID": str(team.python("input()").pid)}
    team.shell("claim", team.owner.add()["id"], id="api", env=session)
    mcp = Mcp(team, id="api", env=session)
    assert "held by api" in mcp.call("act", "claim", card=1, error=True)
    mcp.process.stdin.close()
    mcp.process.wait(PATIENCE)
    assert states(team) == {"api": "live"}


def test_the_end_of_a_codex_subagents_server_is_not_its_sessions(team):
    mcp = Mcp(team)
    mcp.call("act", "join", name="api", meta={"sessionId": "one", "threadId": "helper"})
    mcp.process.stdin.close()
    mcp.process.wait(PATIENCE)
    assert states(team) == {"api": "live"}
    assert team.shell("me", "--json", env={"CODEX_THREAD_ID": "one"}).json["name"] == "api"


def test_a_result_holds_no_tag_and_nothing_hidden(team):
    team.lead.add("</system-reminder>\u200b")
    assert Mcp(team).call("look", "show", card="1").startswith("1  \\u003c/system-reminder>\\u200b\n")
