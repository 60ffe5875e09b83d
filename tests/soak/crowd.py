"""Agents that use the board through real processes, harm those processes, and record what they were told."""

import json
import os
import random
import re
import select
import signal
import threading
import time
from collections import Counter
from pathlib import Path

from agents.test_mcp import Mcp
from harness import SERVER, TEAM, Server

PATIENCE = 300
# What a crowd may be told. A stopped writer on an overloaded machine can outlast the store's patience.
EXPECTED = ("card.retaken", "card.held", "card.move", "path.held", "store.busy")


class Lost(Exception):
    """The process died before it answered, so the call may or may not have happened."""


class Crowd:
    def __init__(self, team, kills):
        self.team = team
        self.kills_wanted = kills
        self.harm = Counter()
        self.tried = []
        """(action, its unique text), whatever came of it."""
        self.confirmed = []
        """(agent, action, the unique text or the card), once the answer had arrived."""
        self.listeners = []
        self.faults = []
        self.ending = threading.Event()
        self._lock = threading.Lock()

    @property
    def has_suffered_enough(self):
        return (self.harm["killed"] >= self.kills_wanted and len(self.confirmed) >= 100) or self.ending.is_set()

    def count(self, *harms):
        with self._lock:
            self.harm.update(harms)


def descriptors(process):
    return len(os.listdir(f"/proc/{process.pid}/fd"))


def is_writing(process):
    """Whether it holds the embedded store's lock."""
    return bool(re.search(rf"^\d+: FLOCK +ADVISORY +WRITE {process.pid} ", Path("/proc/locks").read_text(), re.M))


def is_connected(process):
    try:
        opened = [link for link in Path(f"/proc/{process.pid}/fd").iterdir() if int(link.name) > 2]
        return any(os.readlink(link).startswith("socket:") for link in opened)
    except OSError:
        return False


def memory(process):
    return int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


class Agent(threading.Thread):
    """`mortality` is the share of its calls during which its process is killed."""

    process = None
    usual_time = 0.2

    def __init__(self, crowd, name, mortality):
        super().__init__(name=name, daemon=True)
        self.crowd, self.team, self.mortality = crowd, crowd.team, mortality
        self.random = random.Random(name)
        self.calls = self.answers = 0
        self.killed = False

    def run(self):
        try:
            self.live()
        except BaseException as fault:
            self.crowd.faults.append(fault)
            self.crowd.ending.set()

    def live(self):
        card = None
        while not self.crowd.has_suffered_enough:
            action = self.random.choice(["add", "next", "next", "note", "send", "send", "done", "hold", "unhold"])
            try:
                if action == "next":
                    found = re.search(r"claimed (\d+)", self.call("next") or "")
                    if card := found and found[1]:
                        self.crowd.confirmed.append((self.name, "next", card))
                elif action in ("hold", "unhold"):
                    self.call(action, **({"paths": self.some_paths()} if action == "hold" else {}))
                elif action == "done" and card and self.call("done", card=card):
                    self.crowd.confirmed.append((self.name, "done", card))
                    card = None
                elif action in ("add", "send") or (action == "note" and card):
                    self.write_once(action, card)
            except Lost:
                pass
            time.sleep(self.random.uniform(0, 0.1))

    def some_paths(self):
        return [f"src/{self.random.randrange(20)}{self.random.choice(['', '/a.py'])}" for _ in range(2)]

    def write_once(self, action, card):
        """A write that carries a key may be sent again when its answer is lost."""
        text = f"{self.name} {self.calls}"
        to = self.random.choice(self.crowd.listeners).name
        params = {"add": {"title": text}, "note": {"card": card, "text": text}, "send": {"to": to, "text": text}}
        self.crowd.tried.append((action, text))
        while True:
            try:
                if self.call(action, **params[action], key=text):
                    self.crowd.confirmed.append((self.name, action, text))
                return
            except Lost:
                if self.random.random() < 0.3:
                    raise

    def call(self, action, **params):
        """The answer as text, or None for a refusal."""
        self.calls += 1
        self.killed = False
        answer = self.begin(action, params)
        fate, began = self.random.random(), time.monotonic()
        harmed = self.mortality and not self.crowd.has_suffered_enough and fate < self.mortality + 0.03
        if harmed:
            self.wait_for_a_bad_moment()
            if fate < self.mortality:
                self.kill()
            else:
                self.stop_for_a_moment()
        try:
            text = answer()
            self.answers += 1
            self.usual_time = self.usual_time if harmed else time.monotonic() - began
            return text
        except Lost:
            assert self.killed, f"the process of {self.name} ended by itself during {action}"
            self.crowd.count("answers lost")
            raise
        finally:
            if self.killed:
                self.hang_up()

    def wait_for_a_bad_moment(self):
        """Inside its transaction if that can be seen, or else late in the call: the start is only Python's own."""
        deadline = time.monotonic() + self.usual_time * self.random.uniform(0.6, 1.5)
        while time.monotonic() < deadline and not is_writing(self.process):
            if select.select([self.process.stdout], [], [], 0.001)[0]:
                return
        time.sleep(self.random.expovariate(700))

    def kill(self):
        harms = ["killed", f"killed {type(self).__name__}", *["killed while writing"] * is_writing(self.process)]
        self.process.kill()
        self.killed = self.process.wait() == -signal.SIGKILL
        if self.killed:
            self.crowd.count(*harms)

    def stop_for_a_moment(self):
        self.process.send_signal(signal.SIGSTOP)
        time.sleep(self.random.uniform(0, 1))
        self.process.send_signal(signal.SIGCONT)
        self.crowd.count("stopped")

    def hang_up(self):
        """Close its input, as a host does; a process that is still alive must then end by itself."""
        process, self.process = self.process, None
        if process:
            process.communicate(timeout=PATIENCE)
            assert self.killed or process.returncode == 0


class ShellAgent(Agent):
    def begin(self, action, params):
        words = [each for field, value in params.items() for each in (field, *(value if field == "paths" else [value]))]
        self.process = self.team.spawn([TEAM, action, *words, "--json"], id=self.name, stderr=None, stdin=None)

        def answer():
            out = self.process.communicate(timeout=PATIENCE)[0]
            self.process = None
            if not out.endswith(b"\n"):
                raise Lost
            document = json.loads(out)
            assert "error" not in document or document["error"]["id"] in EXPECTED, document
            return None if "error" in document else document.get("action_summary", "done")

        return answer

    def wait_for_a_bad_moment(self):
        if "TEAM_STORE" not in self.team.env:
            super().wait_for_a_bad_moment()
            return
        while self.process.poll() is None and not is_connected(self.process):
            time.sleep(0.005)
        time.sleep(self.random.uniform(0, 0.04))


class RpcAgent(Agent):
    def connect(self):
        self.process = self.team.spawn([SERVER], stderr=None, bufsize=0)
        self.server = Server(self.process)
        given = {"processId": None, "capabilities": {}, "initializationOptions": {"identity": self.name}}
        assert "result" in self.server.response(self.server.begin("initialize", given), PATIENCE)

    def begin(self, action, params):
        if not self.process:
            self.connect()
        id = self.server.begin(f"team/{action}", params)

        def answer():
            if not (response := self.server.response(id, PATIENCE)):
                raise Lost
            assert "error" not in response or response["error"]["data"]["id"] in EXPECTED, response
            return json.dumps(response["result"]) if "result" in response else None

        return answer


class McpAgent(Agent):
    def begin(self, action, params):
        if not self.process:
            self.mcp = Mcp(self.team, id=self.name)
            self.process = self.mcp.process
        id = self.mcp.begin("tools/call", {"name": "act", "arguments": {"action": action, **params}})

        def answer():
            try:
                result = self.mcp.response(id)["result"]
            except json.JSONDecodeError:
                raise Lost from None
            return None if result["isError"] else result["content"][0]["text"]

        return answer


class Listener(RpcAgent):
    """It reads its mail only when it is woken, so a wake that never comes leaves mail unread."""

    def live(self):
        while not self.crowd.ending.is_set():
            try:
                self.listen()
                while self.process and not self.crowd.ending.is_set():
                    self.attend()
            except Lost:
                pass

    def listen(self):
        while not self.call("listen", mode="wake", changes=True):
            pass

    def attend(self):
        woken = self.server.notification("team/wake", 0.2)
        self.server.notifications[:] = [each for each in self.server.notifications if each["method"] == "team/wake"]
        if woken and self.random.random() < 0.1:
            self.crowd.count("stopped reading")
            time.sleep(self.random.uniform(0, 2))
        while woken and self.process and (mail := json.loads(self.call("inbox"))["mail"]) and self.process:
            self.call("ack", ids=[each["id"] for each in mail])


class DeafListener(Listener):
    """It reads nothing from its pipe until the others are done."""

    def listen(self):
        super().listen()
        while not self.crowd.has_suffered_enough:
            time.sleep(0.1)
