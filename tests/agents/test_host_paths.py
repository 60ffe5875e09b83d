"""Real hosts mend a path before they edit it. However it is spelt, only a file that is not held changes."""

import json

import psutil
import pytest

from hosts import ONE_TURN
from models import Tool, Write

pytestmark = pytest.mark.timeout(600)

NAME = "it\u2019s a.txt"


def replace(path):
    return Tool("replace", {"file_path": path, "instruction": "Edit", "old_string": "old", "new_string": "new"})


def edit(path):
    return Tool("edit", {"path": path, "edits": [{"oldText": "old", "newText": "new"}]})


def patch(path, before="", **options):
    text = f"*** Begin Patch\n*** Update File: {path}\n@@\n-old\n+new\n*** End Patch"
    return Tool("exec_command", {"cmd": f"{before}apply_patch <<'EOF'\n{text}\nEOF", "login": False, **options})


# Each takes the repository, a folder in it and a folder in that, and edits the file NAME there.
SPELLINGS = {
    "gemini": [
        lambda root, top, sub: replace(f"{sub}/{NAME}"),
        lambda root, top, sub: replace(f"{sub[1:]}/{NAME}"),
        lambda root, top, sub: replace(f"@{sub}/{NAME}"),
        lambda root, top, sub: Write(f"@{top}/{sub}/{NAME}"),
        lambda root, top, sub: Write(f"@/{top}/{sub}/{NAME}"),
        lambda root, top, sub: Write(f"%{ord(top[0]):x}{top[1:]}/{sub}/{NAME}"),
        lambda root, top, sub: Write(f"link/../{top}/{sub}/{NAME}"),
    ],
    "pi": [
        lambda root, top, sub: Write((root / top / sub / NAME).as_uri()),
        lambda root, top, sub: Write(f"file://localhost{root}/{top}/{sub}/{NAME}?query"),
        lambda root, top, sub: edit(f"{top}/{sub}/it's\u00a0a.txt"),
        lambda root, top, sub: Write(f"link/../{top}/{sub}/{NAME}"),
    ],
    "codex": [
        lambda root, top, sub: patch(f"{sub}/{NAME}", f"cd {top} && "),
        lambda root, top, sub: patch(f"{sub}/{NAME}", workdir=str(root / top)),
        lambda root, top, sub: patch(f"link/../{top}/{sub}/{NAME}"),
    ],
    "claude": [
        lambda root, top, sub: Write(f" {root}/{top}/{sub}/{NAME} "),
        lambda root, top, sub: Write(f"{root}/link/../{top}/{sub}/{NAME}"),
    ],
}


@pytest.mark.parametrize("host", SPELLINGS)
def test_no_spelling_of_a_path_gets_past_a_hold(team, hosts, host):
    model = hosts.install(host)
    (team.root / "deep/down").mkdir(parents=True)
    (team.root / "link").symlink_to("deep/down")
    files = {"held": [], "free": []}
    for number, spell in enumerate(SPELLINGS[host]):
        for top, made in files.items():
            made.append(file := team.root / top / f"in-{top}-{number}" / NAME)
            file.parent.mkdir(parents=True)
            file.write_text("old\n")
            model.script += [Tool("Read", {"file_path": str(file)})] * (host == "claude")
            model.script.append(spell(team.root, top, file.parent.name))
    team.member("peer").hold([str(file) for file in files["held"]])
    code, output = hosts.run(ONE_TURN[host])
    assert code == 0, output
    texts = {top: [file.read_text() for file in made] for top, made in files.items()}
    assert texts == {"held": ["old\n"] * len(SPELLINGS[host]), "free": ["new\n"] * len(SPELLINGS[host])}


def test_gemini_under_acp_stops_while_a_peer_holds_a_path(team, hosts):
    model = hosts.install("gemini")
    peer = team.member("peer")
    peer.hold(["held"])
    gemini = team.spawn(["gemini", "-m", "gemini-2.5-flash", "--approval-mode", "yolo", "--acp"])
    heard = []

    def call(method, **params):
        gemini.stdin.write(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode() + b"\n")
        gemini.stdin.flush()
        while "method" in (message := json.loads(gemini.stdout.readline())):
            heard.append(message)
        return message["result"]

    call("initialize", protocolVersion=1)
    session = call("session/new", cwd=str(team.root), mcpServers=[])["sessionId"]
    model.script.append(Write(str(team.root / "held/a.txt")))
    call("session/prompt", sessionId=session, prompt=[{"type": "text", "text": "hello"}])
    assert not (team.root / "held").exists()
    assert "held by peer" in json.dumps(heard)
    peer.unhold(["held"])
    call("session/prompt", sessionId=session, prompt=[{"type": "text", "text": "again"}])
    assert (team.root / "held/a.txt").exists()
    # What was started is only a launcher. Gemini itself may outlast it, and keep an MCP server open.
    [host] = psutil.Process(gemini.pid).children()
    host.kill()
