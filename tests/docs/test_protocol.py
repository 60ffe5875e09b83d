import json
import os
import re
import sys
from typing import get_args

import pytest

from harness import PROJECT
from teamclient import Notification
from teamrpc.protocol import reference, results

PROTOCOL = (PROJECT / "protocol.md").read_text(encoding="utf-8")


def block(language):
    return re.search(f"```{language}\n(.*?)```", PROTOCOL, re.DOTALL)[1]


def shown_part(actual, shown):
    """`actual`, cut down to the fields that the transcript shows."""
    if isinstance(shown, dict) and isinstance(actual, dict):
        return {key: shown_part(actual[key], shown[key]) for key in shown if key in actual}
    if isinstance(shown, list) and len(shown) == len(actual):
        return [shown_part(*pair) for pair in zip(actual, shown, strict=True)]
    return shown if shown == "…" and actual else actual


def test_what_is_written_from_the_method_table_is_current():
    for path, text in reference.files(PROJECT).items():
        assert path.read_text(encoding="utf-8") == text, "run: python -m teamrpc.protocol.reference"


def test_the_transcript_replays(team):
    server = team.server(initialize=False)
    for line in block("transcript").splitlines():
        mark, _, text = line.partition(" ")
        if mark == "→":
            server.write(json.loads(text))
        elif mark == "$":
            assert team.spawn(["bash", "-c", text]).wait(60) == 0
        elif mark == "←":
            shown = json.loads(text)
            assert server.notifications == [] or server.notifications[0]["method"] == shown.get("method", "team/wake")
            method = shown.get("method")
            actual = {"method": method, "params": server.notification(method)} if method else server.response()
            assert shown_part(actual, shown) == shown
    assert (server.process.wait(30), server.response(), server.notifications) == (0, None, [])


def test_the_python_example_runs_in_a_new_repository(team):
    (team.root / ".agents/team.yaml").unlink()
    first_step = re.search("In a git repository, after `(.*?)`", PROTOCOL)[1]
    assert team.spawn(["bash", "-c", first_step]).wait(60) == 0
    assert team.python(block("python")).communicate(timeout=60) == (b"working on Split the invoice job\n", b"")
    assert team.owner.card(1)["holder"] == "api-core"


def test_the_python_example_passes_strict_mypy_and_its_slips_do_not(team):
    pytest.importorskip("mypy", reason="mypy is not installed")
    (team.root / "example.py").write_text(block("python"))
    slips = block("python").replace('["prompt"]', '["rev"]') + "from teamclient import Cleint\n"
    (team.root / "slips.py").write_text(slips)
    command = [sys.executable, "-m", "mypy", "--strict", "example.py", "slips.py"]
    sources = os.pathsep.join(str(PROJECT / folder) for folder in (".", "clients/python"))
    report = team.spawn(command, env={"MYPYPATH": sources}).communicate()[0].decode()
    errors = re.findall(r"^(.*?):\d+: error: .*\[(.*)\]$", report, re.MULTILINE)
    assert sorted(errors) == [("slips.py", "attr-defined"), ("slips.py", "typeddict-item")], report


def test_each_notification_has_its_type_in_the_python_client():
    typed = {get_args(method)[0]: params for method, params in map(get_args, get_args(Notification))}
    assert typed == {method: f"results.{shape.__name__}" for method, shape in results.NOTIFICATIONS.items()}
