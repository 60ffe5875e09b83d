"""The demo's agent. It speaks ACP, asks before each edit and command, and has a script in place of a model."""

import json
import os
import re
import shlex
import subprocess
import sys
import time
from pathlib import Path

from teamshell.demo.project import CHANGES, NEW_NAME, OLD_NAME

_SECONDS_TO_THINK = 0.35
"""Before each tool call, so that a person can follow the table."""
_TOKENS_FOR_A_CALL = 3000
_SESSION = {"sessionId": "demo"}
_CONFLICT_MARKER = re.compile(r"^(<{7}|={7}|>{7}).*\n", re.M)


def _send(**message: object) -> None:
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


class Tools:
    def __init__(self) -> None:
        self.calls = 0

    def _ask(self, kind: str, title: str, **given: str) -> None:
        """The script has no other way to go on, so a refusal or a cancelled turn ends it."""
        time.sleep(_SECONDS_TO_THINK)
        self.calls += 1
        call = {"toolCallId": str(self.calls), "kind": kind, "title": title, "rawInput": given}
        options = [{"optionId": each, "name": each, "kind": each} for each in ("allow_once", "reject_once")]
        _send(
            id=self.calls,
            method="session/request_permission",
            params={**_SESSION, "toolCall": call, "options": options},
        )
        if json.loads(input()).get("result", {}).get("outcome", {}).get("optionId") != "allow_once":
            sys.exit(f"not allowed: {title}")

    def write(self, file: Path, text: str) -> None:
        self._ask("edit", f"Write {file}", path=str(file.absolute()))
        file.write_text(text)

    def run(self, *words: str) -> None:
        self._ask("execute", shlex.join(words), command=shlex.join(words))
        subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True)


def _meet(title: str, other: str) -> None:
    """Wait until the other card has begun too. The demo's agents share a scratch home."""
    (Path.home() / title).touch()
    while not (Path.home() / other).exists():
        time.sleep(0.05)


def work(prompt: str, tools: Tools) -> None:
    title = next(each for each in CHANGES if f"> {each}\n" in prompt)
    change, readme = CHANGES[title], Path("README.md")
    if change.question:
        return tools.run("team", "ask", "to", "owner", "question", change.question)
    if change.clashes_with:
        _meet(title, change.clashes_with)
    if came_back := "came back" in prompt:
        tools.run("git", "merge", "main")
        if _CONFLICT_MARKER.search(text := readme.read_text()):
            tools.write(readme, _CONFLICT_MARKER.sub("", text))  # Both sides' lines stay.
    elif change.readme:
        tools.write(readme, readme.read_text() + change.readme)
    found = [] if came_back else [name for name in change.files if Path(name).exists()]
    for name, text in change.files.items():
        if not Path(name).exists():
            tools.write(Path(name), text)
            if change.crashes and not found:
                sys.exit(1)
    if change.renames or NEW_NAME in Path("basket.py").read_text():
        for file in sorted(Path().glob("*.py")):
            if (renamed := re.sub(rf"\b{OLD_NAME}\b", NEW_NAME, file.read_text())) != file.read_text():
                tools.write(file, renamed)
    note = ["note", f"kept {found[0]} from the crash"] if found else []
    tools.run("git", "add", "-A")
    tools.run("git", "commit", "-m", "Catch up with main" if came_back else title)
    return tools.run("team", "done", os.environ["TEAM_CARD"], *note)


def serve() -> None:
    for request in map(json.loads, sys.stdin):
        match request["method"]:
            case "initialize":
                _send(id=request["id"], result={"protocolVersion": 1, "agentCapabilities": {}})
            case "session/new":
                _send(id=request["id"], result=_SESSION)
            case "session/prompt":
                work(request["params"]["prompt"][0]["text"], tools := Tools())
                usage = {"totalTokens": tools.calls * _TOKENS_FOR_A_CALL}
                _send(id=request["id"], result={"stopReason": "end_turn", "usage": usage})


if __name__ == "__main__":
    serve()
