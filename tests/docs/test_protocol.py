import json
import re

from harness import PROJECT
from teamrpc.protocol import reference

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


def test_the_python_example_runs(team):
    assert team.python(block("python")).communicate(timeout=60) == (b"", b"")
    assert team.owner.card(1)["holder"] == "api-core"
