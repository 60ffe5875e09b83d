import json
import signal
import subprocess

import jsonschema
import pytest

from harness import SERVER, eventually
from teamrpc.protocol.frames import encode
from teamrpc.protocol.methods import METHODS


def frame(body):
    return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)


def state_of(team, name):
    return next(agent["state"] for agent in team.owner.round()["agents"] if agent["name"] == name)


def test_the_life_cycle(team):
    server = team.server(initialize=False)
    assert server.request("team/list")["error"]["code"] == -32002
    given = {"capabilities": {}, "workspaceFolders": [{"uri": team.root.as_uri(), "name": "beacon"}]}
    capability = server.request("initialize", given)["result"]["capabilities"]["experimental"]["team"]
    assert capability["version"] == 1
    assert {f"team/{name}" for name in METHODS} <= set(capability["methods"])
    assert server.request("initialize", given)["error"]["code"] == -32600
    name = server.call("join")["member"]["name"]
    assert team.shell("me", "--json", id=capability["identity"]).json["name"] == name
    waiting = server.begin("team/wait")
    assert server.request("shutdown")["result"] is None
    assert server.response(waiting)["error"]["code"] == -32800
    assert server.request("team/list")["error"]["code"] == -32600
    server.write({"method": "exit"})
    assert server.process.wait(30) == 0


def test_the_checkout_comes_from_the_root_uri(team):
    team.lead.add()
    server = team.server(initialize=False, cwd=team.folder)
    server.request("initialize", {"capabilities": {}, "rootUri": team.root.as_uri()})
    assert server.call("list")["total"] == 1
    assert team.server(cwd=team.folder).request("team/list")["error"]["data"]["id"] == "list.not-a-repo"


BAD_PARAMS = [
    ("claim", {}, "claim needs card"),
    ("claim", {"card": 1.9}, "card must be a string or an integer"),
    ("claim", {"card": True}, "card must be a string or an integer"),
    ("claim", {"card": {"jsonrpc": "2.0"}}, "card must be a string or an integer"),
    ("claim", ["1"], "params must be an object"),
    ("offer", {"card": 1, "to": "x"}, "offer does not take to; assign, send, ask do"),
    ("add", {"title": "x", "priorty": 1}, "add does not take priorty; did you mean priority?"),
    ("add", {"title": 5}, "title must be a string"),
    ("list", {"limit": 1.0}, "limit must be an integer"),
    ("list", {"limit": 10**30}, "limit is out of range"),
    ("list", {"lane": ["plan"]}, "lane must be backlog or plan"),
    ("next", {"mine": "yes"}, "mine must be true or false"),
    ("ack", {"ids": [[1]]}, "ids must be a list"),
    ("wait", {"timeout": "soon"}, "timeout"),
    ("mode", {"mode": "dream"}, "mode must be plan or act"),
]


def test_bad_params_name_their_field_and_change_nothing(team):
    card, server = team.lead.add(), team.server("api-core")
    for name, params, message in BAD_PARAMS:
        error = server.request(f"team/{name}", params)["error"]
        assert (error["code"], list(error["data"])) == (-32602, ["id", "repair", "remedies"])
        assert error["message"].startswith(message)
    server.write({"id": "lua", "method": "team/list", "params": []})
    assert server.response("lua")["result"]["cards"] == [card]
    refused = server.request("team/claim", {"card": 7})["error"]
    assert (refused["code"], refused["data"]) == (
        -32803,
        {"id": "card.unknown", "repair": "team list", "remedies": [{"method": "list", "params": {}}]},
    )


BAD_MESSAGES = [
    (frame(b"{not json"), None, -32700),
    (frame(b'"\xff\xfe"'), None, -32700),
    (frame(b'{"jsonrpc": "2.0", "id": 1, "method": "team/list", "params": {"limit": NaN}}'), None, -32700),
    (frame(b"[" * 100_000), None, -32700),
    (b'Content-Length: 30\r\n\r\n{"torn": ', None, -32700),
    (b"Content-Type: text/plain\r\n\r\n{}", None, -32700),
    (b'{"jsonrpc": "2.0", "id": 1, "method": "team/list"}\n', None, -32700),
    (b"Content-Length: 99999999999\r\n\r\n" + b"x" * 100_000, None, -32700),
    (frame(b'[{"jsonrpc": "2.0", "id": 1, "method": "team/list"}]'), None, -32600),
    (frame(b'{"id": "a", "method": "team/list"}'), "a", -32600),
    (encode({"jsonrpc": "2.0", "id": "a"}), "a", -32600),
    (encode({"jsonrpc": "2.0", "id": 1.5, "method": "team/list"}), None, -32600),
    (encode({"jsonrpc": "2.0", "id": "a", "method": "team/lsit"}), "a", -32601),
    (encode({"jsonrpc": "2.0", "id": "a", "method": "$/cancelRequest"}), "a", -32601),
    (encode({"jsonrpc": "2.0", "id": "a", "method": "textDocument/hover", "params": {}}), "a", -32602),
]


def test_each_bad_message_gets_one_response_and_the_next_request_is_served(team):
    server = team.server("api-core")
    for data, id, code in BAD_MESSAGES:
        server.write(data + encode({"jsonrpc": "2.0", "id": "good", "method": "team/list"}))
        first, second = server.response(), server.response()
        assert (first["id"], first["error"]["code"]) == (id, code), data[:60]
        assert (second["id"], second["result"]["total"]) == ("good", 0), data[:60]
    server.process.stdin.close()
    assert server.response() is None


def test_a_frame_may_come_a_byte_at_a_time_and_a_torn_last_one_is_reported(team):
    server = team.server("api-core")
    body = json.dumps({"jsonrpc": "2.0", "id": 0, "method": "team/add", "params": {"title": "é"}}, ensure_ascii=False)
    for byte in b"content-type: application/json\r\n" + frame(body.encode()) + b"Content-Length: 9\r\n\r\n{":
        server.write(bytes([byte]))
    server.process.stdin.close()
    assert server.response(0)["result"]["card"]["title"] == "é"
    assert server.response()["error"]["data"]["id"] == "frame.torn"
    assert server.process.wait(30) == 0


def test_a_waiting_request_holds_up_no_other_and_can_be_cancelled(team):
    team.use_tasks([], cadence="1h")
    server = team.server("api-core")
    pull, wait = server.begin("team/next", {"wait": True}), server.begin("team/wait")
    assert server.notification("team/waiting")["every"] == 3600
    assert server.call("list")["total"] == 0
    server.write({"method": "$/cancelRequest", "params": {"id": wait}})
    assert server.response(wait)["error"]["code"] == -32800
    team.lead.add()
    assert server.response(pull)["result"]["status"] == "claimed"
    server.write({"method": "$/cancelRequest", "params": {"id": pull}})
    server.process.stdin.close()
    assert server.response() is None


def test_responses_keep_the_order_of_the_messages_that_caused_them(team):
    team.use_tasks([], cadence="1h")
    server = team.server("api-core")
    messages = [
        {"id": "a", "method": "team/wait"},
        {"id": "a", "result": "a stray response, which settles nothing"},
        {"id": "a", "method": "team/list"},
        {"method": "$/cancelRequest", "params": {"id": "a"}},
        {"method": "team/add", "params": {"title": "as a notification"}},
        {"method": "team/wait"},
        {"method": "shutdown"},
        {"id": "a", "method": "team/next", "params": {"wait": True}},
        {"method": "$/cancelRequest", "params": {"id": "a"}},
        {"id": "b", "method": "team/wait"},
        {"id": "c", "method": "shutdown", "params": {}},
    ]
    server.write(b"".join(encode({"jsonrpc": "2.0", **message}) for message in messages))
    duplicate, cancelled, taken, ended, shutdown = (server.response() for _ in range(5))
    assert [(each["id"], each["error"]["data"]["id"]) for each in (duplicate, cancelled, ended)] == [
        ("a", "request.id"),
        ("a", "wait.cancelled"),
        ("b", "wait.cancelled"),
    ]
    assert taken["result"]["card"]["title"] == "as a notification"
    assert shutdown == {"jsonrpc": "2.0", "id": "c", "result": None}


def test_an_agents_server_loads_no_editor_feature_and_logs_no_refusal(team):
    process = team.spawn([SERVER], env={"PYTHONPROFILEIMPORTTIME": "1"}, stderr=subprocess.PIPE)
    messages = [{"id": 1, "method": "initialize"}, {"id": 2, "method": "team/claim", "params": {"card": 7}}]
    output, log = process.communicate(b"".join(encode({"jsonrpc": "2.0", **each}) for each in messages), timeout=60)
    assert b"hoverProvider" in output and b"card.unknown" in output
    assert b"teamrpc.server.guard" in log and b"teamrpc.server.editor" not in log
    assert [line for line in log.splitlines() if not line.startswith(b"import time:")] == []


def test_plan_mode_is_entered_at_initialize_and_left_by_a_request(team):
    server = team.server("api-core", mode="plan")
    assert server.request("team/add", {"title": "x"})["error"]["data"]["id"] == "mode.plan"
    server.call("mode", mode="act")
    assert server.call("add", title="x")["card"]["id"] == "1"


def test_results_and_notifications_fit_the_discovered_schemas(team):
    server = team.server("lead")
    document = server.request("rpc.discover")["result"]
    described = {method["name"]: method["result"]["schema"] for method in document["methods"]}
    assert set(described) == set(server.initialized["capabilities"]["experimental"]["team"]["methods"])

    def check(value, schema):
        jsonschema.validate(value, {**schema, "components": document["components"]})

    team.member("api-core")
    calls = [
        ("listen", {"mode": "wake", "changes": True}),
        ("add", {"title": "x", "priority": 1}),
        ("contract", {"card": 1, "goal": "g", "acceptance": "a", "scope_out": "s", "verify": "v"}),
        ("approve", {"card": 1, "rev": 2}),
        ("assign", {"card": 1, "to": "api-core", "note": "go"}),
        ("ask", {"to": "api-core"}),
        ("hold", {"paths": ["src"]}),
        ("round", {"since": "1h"}),
        *((name, {"card": 1}) for name in ("show", "log", "reclaim")),
        *((name, {}) for name in ("next", "me", "list", "inbox", "holds")),
    ]
    for name, params in calls:
        check(server.call(name, **params), described[f"team/{name}"])
    team.member("api-core").send("lead", text="hello")
    for method in ("team/mail", "team/wake", "team/changed"):
        check(server.notification(method), document["x-notifications"][method])


@pytest.mark.parametrize("end", ["eof", signal.SIGTERM, signal.SIGKILL])
def test_a_server_that_ends_is_gone_at_once(team, end):
    server = team.server("api-core")
    server.call("listen", mode="wake")
    server.begin("team/wait")
    server.notification("team/waiting")
    assert state_of(team, "api-core") == "live"
    if end == "eof":
        server.process.stdin.close()
    else:
        server.process.send_signal(end)
    assert server.process.wait(30) == (-end if end == signal.SIGKILL else 0)
    eventually(lambda: state_of(team, "api-core") == "gone", patience=5)
    team.server("api-core")
    assert state_of(team, "api-core") == "live"


def test_an_open_connections_heartbeat_keeps_it_live_but_renews_no_lease(team):
    team.use_tasks([{"id": "m1"}], lease="1s", board={"quiet": "2s"})
    server = team.server("api-core")
    lease_until = server.call("next")["card"]["lease_until"]
    eventually(lambda: team.owner.round()["agents"][0]["seen_at"] > lease_until)
    assert team.member("taker").pull() == "m1"


def test_it_exits_when_stdin_is_empty(team):
    assert team.spawn([SERVER], stdin=subprocess.DEVNULL).communicate(timeout=60) == (b"", b"")


def test_a_client_that_stops_reading_slows_nobody_and_costs_little_memory(team):
    def resident():
        ps = subprocess.run(["ps", "-o", "rss=", "-p", str(stuck.process.pid)], capture_output=True, check=True)
        return int(ps.stdout) * 1024

    stuck, healthy = team.server("stuck"), team.server("healthy")
    for server in (stuck, healthy):
        server.call("listen", mode="wake", changes=True)
    before = resident()
    for _ in range(200):
        team.lead.send("stuck", text="x" * 250_000)
    team.lead.send("healthy", text="hello")
    assert healthy.notification("team/wake")["mail"][0]["text"] == "hello"
    assert resident() - before < 30_000_000
    assert [stuck.notification("team/mail")["mail"]["id"] for _ in range(200)] == list(range(1, 201))
