import json
import os
from pathlib import Path

import pytest

from harness import program

MODULES = Path(os.environ.get("CI_TOOLS", Path.home() / ".cache/teamrpc-ci"), "jsonrpc/node_modules")


def test_a_vscode_jsonrpc_client_pulls_a_task_and_is_woken_by_an_assign(team):
    if not (MODULES / "vscode-jsonrpc").exists():
        pytest.skip("vscode-jsonrpc is not installed; .ci/programs/core.sh does that")
    team.use_tasks([{"id": "m1"}, {"id": "m2"}])
    host = team.spawn([program("node"), Path(__file__).with_name("host.cjs")], env={"NODE_PATH": str(MODULES)})
    assert json.loads(host.stdout.readline())["summary"] == "claimed m1"
    assert team.shell("assign", "m2", "to", "node-host", id="lead").code == 0
    assert json.loads(host.stdout.readline())["mail"][0]["card"] == "m2"
    assert host.wait(30) == 0
