"""An ACP agent that follows a script: `python scripted_agent.py SCRIPT.json`. `command` writes one.

A script is {"start": STEPS, "turns": [STEPS, …], "cards": {TEXT: [ATTEMPT, …]}}, and each key is optional. `start` runs
before the agent reads anything. The nth prompt runs the nth of `turns`, and later ones do nothing. If the first prompt
contains a TEXT of `cards`, the nth process to get such a prompt takes its turns from the nth ATTEMPT, or the last.
A step is a list: a method of `Agent`, and its arguments. All that happens is appended to SCRIPT.json.log.
"""

import json
import os
import select
import shlex
import signal
import subprocess
import sys
import time


def command(path, **script):
    """Write the script to `path`, and return the command that runs it."""
    with open(path, "w") as file:
        json.dump(script, file)
    return shlex.join([sys.executable, "-I", "-S", __file__, str(path)])


def log(path, kind):
    """What the agents of the script at `path` have logged of a kind: session, prompt, answer, ran or child."""
    if not os.path.exists(f"{path}.log"):
        return []
    with open(f"{path}.log") as file:
        return [entry for line in file if line.endswith("\n") and (entry := json.loads(line))["kind"] == kind]


class EndOfTurn(Exception):
    """Its argument is the reply."""


class Agent:
    def __init__(self, path):
        self._path, self._input, self._ids, self._usage = path, b"", 0, {}
        with open(path) as file:
            self._script = json.load(file)

    # The steps

    def say(self, text):
        self.update("agent_message_chunk", content={"type": "text", "text": text})

    def edit(self, path, text="new\n"):
        """Ask, and write the file if that is allowed."""
        if self.ask({"kind": "edit", "title": "Write", "locations": [{"path": os.path.abspath(path)}]}):
            self.write(path, text)

    def write(self, path, text="new\n"):
        """With no tool call at all."""
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        with open(path, "w") as file:
            file.write(text)

    def run(self, command, asks=True):
        call = {"kind": "execute", "title": "Shell", "rawInput": {"command": command}}
        if self.ask(call) if asks else self.tool(call):
            done = subprocess.run(command, shell=True, stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
            self._log("ran", command=command, code=done.returncode, output=done.stdout + done.stderr)
            return done
        return None

    def finish(self, message="Do the work"):
        for each in ("git add -A", f"git commit -m {shlex.quote(message)}", f"team done {os.environ['TEAM_CARD']}"):
            self.run(each)

    def tool(self, call=None):
        """Report a tool call, without asking."""
        self._ids += 1
        call = {"toolCallId": f"call-{self._ids}", **(call or {"kind": "read", "title": "Read"})}
        self.update("tool_call", status="in_progress", **call)
        return call

    def ask(self, call):
        options = [
            {"optionId": each, "name": each, "kind": each} for each in ("allow_always", "allow_once", "reject_once")
        ]
        params = {"sessionId": "s", "toolCall": self.tool(call), "options": options}
        self._send(id=self._ids, method="session/request_permission", params=params)
        while "method" in (answer := self._read()):
            self._obey(answer)
        chosen = answer["result"]["outcome"].get("optionId")
        self._log("answer", call=call, chosen=chosen)
        return chosen == "allow_once"

    def usage(self, tokens, cost=None):
        """The turn's tokens, and the session's cost so far."""
        self._usage = {"usage": {"totalTokens": tokens}}
        if cost is not None:
            self.update("usage_update", used=tokens, size=200_000, cost={"amount": cost, "currency": "USD"})

    def sleep(self, seconds=1e6):
        """Be silent, until the time is up or the turn is cancelled."""
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            self._obey(self._read(left))

    def wait_for(self, path):
        while not os.path.exists(path):
            self.sleep(0.02)

    def chatter(self):
        """Talk, and do nothing, until cancelled."""
        while True:
            self.say("Still thinking.\n")
            self.sleep(0.05)

    def hang(self):
        """Heed nothing but SIGKILL."""
        for number in (signal.SIGHUP, signal.SIGTERM, signal.SIGINT):
            signal.signal(number, signal.SIG_IGN)
        time.sleep(1e6)

    def crash(self, code=1, words="boom"):
        print(words, file=sys.stderr, flush=True)
        os._exit(code)

    def flood(self, descriptor, text, times=1):
        for _ in range(times):
            os.write(descriptor, text.encode("latin-1"))

    def detach(self):
        """Leave an orphan in a session of its own, with no environment, which holds the agent's pipes open."""
        if not (child := os.fork()):
            self._log("child", child=subprocess.Popen(["/bin/sleep", "600"], env={}, start_new_session=True).pid)
            os._exit(0)
        os.waitpid(child, 0)

    def stop(self, reason="end_turn"):
        raise EndOfTurn({"result": {"stopReason": reason, **self._usage}})

    def fail(self, code, message, data=None):
        raise EndOfTurn({"error": {"code": code, "message": message, "data": data}})

    def rate_limit(self, seconds=None):
        self.fail(-32003, "Quota exceeded", seconds and {"rateLimit": {"resetsAt": time.time() + seconds}})

    def unauthorized(self):
        self.fail(-32000, "Authentication required")

    def update(self, name, /, **fields):
        self._send(method="session/update", params={"sessionId": "s", "update": {"sessionUpdate": name, **fields}})

    # The protocol

    def serve(self):
        self._follow(self._script.get("start", ()))
        turns = None
        while True:
            request, reply = self._read(), {"result": {}}
            params = request.get("params")
            match request.get("method"):
                case "initialize":
                    reply = {"result": {"protocolVersion": 1, "agentCapabilities": {}}}
                case "session/new":
                    self._log("session", **params, environ=dict(os.environ))
                    reply = {"result": {"sessionId": "s"}}
                case "session/prompt":
                    text = params["prompt"][0]["text"]
                    turns = turns or iter(self._turns(text))
                    self._log("prompt", text=text)
                    reply = self._turn(next(turns, ()))
            if "id" in request and "method" in request:
                self._send(id=request["id"], **reply)

    def _turns(self, prompt):
        for text, attempts in self._script.get("cards", {}).items():
            if text in prompt:
                earlier = sum(each["text"] == text for each in log(self._path, "attempt"))
                self._log("attempt", text=text)
                return attempts[min(earlier, len(attempts) - 1)]
        return self._script.get("turns", ())

    def _turn(self, steps):
        self._usage = {}
        try:
            self._follow([*steps, ["stop"]])
        except EndOfTurn as end:
            return end.args[0]

    def _follow(self, steps):
        for name, *arguments in steps:
            getattr(self, name)(*arguments)

    def _obey(self, message):
        if message.get("method") == "session/cancel":
            self.stop("cancelled")

    def _read(self, seconds=None):
        while b"\n" not in self._input:
            if not select.select([0], [], [], seconds)[0]:
                return {}
            self._input += os.read(0, 1 << 16) or sys.exit()
        line, _, self._input = self._input.partition(b"\n")
        return json.loads(line)

    def _send(self, **message):
        print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)

    def _log(self, kind, **fields):
        entry = {"kind": kind, "pid": os.getpid(), "seat": os.environ.get("TEAM_ID"), "at": time.time(), **fields}
        with open(f"{self._path}.log", "ab", buffering=0) as file:
            file.write(json.dumps(entry).encode() + b"\n")


if __name__ == "__main__":
    Agent(sys.argv[1]).serve()
