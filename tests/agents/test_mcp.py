import json
import select
import signal

import jsonschema
import pytest

from harness import CONTRACT, PATIENCE, TEAM, eventually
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


def test_the_tools_are_few_and_small_and_need_no_approval(team):
    listed = Mcp(team).request("tools/list", {})["result"]["tools"]
    assert [tool["name"] for tool in listed] == ["look", "act"]
    assert len(json.dumps(listed, separators=(",", ":"), ensure_ascii=False).encode()) <= 8000
    assert listed[0]["annotations"] == {"readOnlyHint": True, "openWorldHint": False}
    assert listed[1]["annotations"] == {"destructiveHint": False, "openWorldHint": False}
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
