"""What LSP's specification asks of `initialize`, beyond what most clients send."""

import re
import sys
import time

import pytest

from harness import PATIENCE, SERVER, Server, program
from teamrpc.workspace.client_process import LOOK_EVERY

KINDS = {"valueSet": [1, 99]}
UNKNOWN_VALUES = {
    "trace": "compact",
    "capabilities": {
        "general": {"positionEncodings": ["utf-7", "utf-16"]},
        "workspace": {
            "symbol": {"symbolKind": KINDS, "tagSupport": KINDS},
            "workspaceEdit": {"resourceOperations": ["copy"], "failureHandling": "retry"},
        },
        "textDocument": {
            "hover": {"contentFormat": ["asciidoc", "markdown"]},
            "completion": {
                "completionItemKind": KINDS,
                "insertTextMode": 99,
                "completionItem": {"documentationFormat": ["html"], "tagSupport": KINDS},
            },
            "documentSymbol": {"symbolKind": KINDS},
            "publishDiagnostics": {"tagSupport": KINDS},
            "rename": {"prepareSupportDefaultBehavior": 99},
            "semanticTokens": {"requests": {}, "tokenTypes": [], "tokenModifiers": [], "formats": ["absolute"]},
        },
    },
}


def test_unknown_values_of_enumerations_are_ignored(team):
    team.use_tasks([{"id": "m1"}])
    server, path = team.server(initialize=False), team.root / ".agents/tasks.yaml"
    assert server.request("initialize", UNKNOWN_VALUES)["result"]["capabilities"]["positionEncoding"] == "utf-16"
    document, start = {"uri": path.as_uri()}, {"line": 0, "character": 0}
    opened = {**document, "languageId": "tasks", "version": 1, "text": path.read_text()}
    server.write({"method": "textDocument/didOpen", "params": {"textDocument": opened}})
    span = {"start": start, "end": start}
    diagnostic = {"range": span, "message": "another server's", "severity": 99, "tags": [99]}
    for method, params, known, unknown in [
        ("completion", {"position": {**start, "character": 3}}, {"triggerKind": 1}, {"triggerKind": 99}),
        ("codeAction", {"range": span}, {"diagnostics": []}, {"diagnostics": [diagnostic], "triggerKind": 99}),
    ]:
        usual, odd = (
            server.request(f"textDocument/{method}", {"textDocument": document, **params, "context": context})
            for context in (known, unknown)
        )
        # Each menu's actions have keys of their own.
        assert len({re.sub(r"'key': '\w+'", "", repr(each["result"])) for each in (odd, usual)}) == 1


def test_a_value_of_the_wrong_type_is_still_refused(team):
    assert team.server(initialize=False).request("initialize", {"trace": {}})["error"]["data"]["id"] == "params.lsp"


def test_root_path_names_the_checkout_unless_root_uri_does(team):
    team.lead.add()
    for given in ({"rootUri": None, "rootPath": str(team.root)}, {"rootUri": team.root.as_uri(), "rootPath": "/"}):
        server = team.server(initialize=False, cwd=team.folder)
        server.request("initialize", given)
        assert server.call("list")["total"] == 1


def serving(process, pid):
    server = Server(process)
    server.request("initialize", {"processId": pid, "initializationOptions": {"identity": "api-core"}})
    server.call("listen", mode="on")
    return server


def has_closed_its_output(server):
    began = time.monotonic()
    return server.response() is None and time.monotonic() - began < PATIENCE


@pytest.mark.parametrize("wrapped", [False, True])
def test_the_server_ends_with_its_client_though_the_pipe_stays_open(team, wrapped, both_transports):
    command = ["sh", "-c", f"{SERVER}; true"] if wrapped else [SERVER]
    client = team.python("import subprocess, sys; subprocess.run(sys.argv[1:], start_new_session=True)", *command)
    server = serving(client, client.pid)
    server.kill()
    assert has_closed_its_output(server)
    assert [agent["state"] for agent in team.owner.round()["agents"]] == ["gone"]


@pytest.mark.skipif(sys.platform != "linux", reason="it takes /proc, which macOS lacks, to tell a zombie")
def test_a_client_that_nobody_has_waited_for_has_ended_too(team):
    client = team.spawn(["sleep", "600"])
    server = serving(team.spawn([SERVER]), client.pid)
    client.kill()
    assert server.process.wait(PATIENCE) == 0


def test_an_id_from_another_machine_is_ignored_even_if_a_stranger_here_has_it(team):
    stranger = team.spawn(["sleep", "600"], start_new_session=True)
    servers = [serving(team.spawn([SERVER]), pid) for pid in (stranger.pid, 2**31 - 1, 0, -1)]
    stranger.kill()
    stranger.wait()
    time.sleep(LOOK_EVERY + 1)
    assert [server.call("me")["name"] for server in servers] == ["api-core"] * 4


def test_a_server_in_its_own_pid_namespace_goes_on(team):
    client = team.spawn(["sleep", "600"])
    sandbox = [program("bwrap"), "--dev-bind", "/", "/", "--unshare-pid", "--proc", "/proc", "--die-with-parent"]
    server = serving(team.spawn([*sandbox, SERVER]), client.pid)
    time.sleep(LOOK_EVERY + 1)
    assert server.call("me")["name"] == "api-core"
