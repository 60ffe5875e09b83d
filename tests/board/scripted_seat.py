"""A seat that does each task as an agent would: on a branch of its own, from what has landed, with a real commit.

A task's description says what happens to whoever takes it first.
"""

import subprocess
import sys
from pathlib import Path

from teamclient import Client


def git(*arguments):
    return subprocess.check_output(["git", *arguments], text=True).strip()


def say_and_wait(word):
    print(word, flush=True)
    sys.stdin.readline()


def commit(id, text):
    Path(f"{id}.txt").write_text(text)
    git("add", f"{id}.txt")
    git("commit", "--quiet", "--message", f"Do {id}")


board, branches = Client(), {}
while True:
    card = board.next(wait=True)["card"]
    id, script = card["id"], card["description"]
    board.ack(ids=[mail["id"] for mail in board.inbox()["mail"]])
    if id in branches:
        git("switch", "--quiet", branches[id])
    else:
        branches[id] = f"{Path.cwd().name}-{id}"
        # git reads the name twice, and the lead may move it in between.
        git("switch", "--quiet", "--create", branches[id], git("rev-parse", "main"))
    assert all(Path(f"{blocker}.txt").exists() for blocker in card["blocked_by"]), f"{id} came before its blockers"

    if script == "is killed" and not card["notes"]:
        board.note(card=id, text="half done")
        say_and_wait("working")
    elif script == "pauses":
        board.pause(for_="1h")
        board.close()
        say_and_wait("paused")
        board = Client()
        board.pause(for_="0")
    elif script == "fails its review" and not card["contract"]:
        board.contract(
            card=id, goal="Do it", acceptance="It is right", scope_out="The rest", verify=f"grep right {id}.txt"
        )
        continue
    elif card["lane"] == "plan":
        board.start(card=id)
    commit(id, "wrong" if script == "fails its review" and not card["review"] else "right")
    board.done(card=id)
