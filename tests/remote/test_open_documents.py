import os
import signal

from harness import SERVER, eventually
from lsp_client import EditorClient


def test_an_open_file_keeps_its_edits_and_its_warnings_when_the_link_drops(team):
    team.use_tasks([{"id": "m1"}])
    pid, api = team.folder / "pid", team.member("api-core")
    editor = EditorClient(team, env={"TEAM_SERVER": f"sh -c 'echo $$ >{pid}; exec {SERVER}'"})
    editor.open(team.root / ".agents/tasks.yaml").type("- {id: unsaved, title: New}\n", (1, 0))
    before = editor.feature("documentSymbol")
    assert len(before) == 2
    os.kill(int(pid.read_text()), signal.SIGKILL)
    api.hold([".agents"])
    eventually(lambda: "held" in [each["code"] for each in editor.diagnostics()])
    assert editor.feature("documentSymbol") == before
