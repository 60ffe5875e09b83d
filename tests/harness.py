"""A real repository with a team in it, and three ways to call it: in process, by the shell, over a server's stdio."""

import json
import os
import select
import shutil
import subprocess
import sys
import sysconfig
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

from teamclient import Client, Refusal
from teamrpc.protocol import frames
from teamrpc.protocol.methods import METHODS

PROJECT = Path(__file__).parent.parent
SCRIPTS = Path(sysconfig.get_path("scripts"))
TEAM = str(SCRIPTS / "team")
SERVER = str(SCRIPTS / "teamrpc")
PATIENCE = 30

TEAM_FILE = "format: 1\nproject: beacon\n"
FILE_SOURCE = {"source": "file", "path": ".agents/tasks.yaml"}
CONTRACT = {"goal": "Split it", "acceptance": "Three jobs", "scope_out": "The UI", "verify": "true"}


def program(name):
    """The path of an outside program. Without it the test is skipped, which fails under CI."""
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def eventually(probe, patience=PATIENCE):
    deadline = time.monotonic() + patience
    while not (found := probe()):
        assert time.monotonic() < deadline, "it never came to hold"
        time.sleep(0.02)
    return found


class Clock:
    """The time of members that run in this process. It runs, and can be moved."""

    def __init__(self):
        self.offset = 0.0

    def __call__(self):
        return time.time() + self.offset

    def advance(self, seconds=0, minutes=0, hours=0):
        self.offset += seconds + 60 * minutes + 3600 * hours


class Member:
    """A caller in this process. The first field may stand bare, as in the shell, and a card may stand for its id."""

    def __init__(self, client):
        self.client = client

    def call(self, name, first=None, /, **params):
        if first is not None:
            params[next(iter(METHODS[name].params.__annotations__))] = first
        if isinstance(params.get("card"), dict):
            params["card"] = params["card"]["id"]
        return self.client.call(name, params)

    def __getattr__(self, name):
        return lambda first=None, /, **params: self.call(name.rstrip("_"), first, **params)

    def add(self, title="A task", **params):
        return self.call("add", title, **params)["card"]

    def card(self, card):
        return self.call("show", card)["card"]

    def pull(self, **params):
        """The id that `next` gives, or None."""
        return (self.call("next", **params)["card"] or {}).get("id")

    def mail(self):
        return self.call("inbox")["mail"]

    def refusal(self, name, first=None, /, **params):
        with pytest.raises(Refusal) as raised:
            self.call(name, first, **params)
        return raised.value

    def refused(self, name, first=None, /, **params):
        return self.refusal(name, first, **params).id

    def heard(self, method):
        """The params of such notifications as are owed right now."""
        self.client.channel.tend()
        found = [params for each, params in self.client.inbound if each == method]
        self.client.inbound.clear()
        return found


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def lines(self):
        return self.out.splitlines()

    @property
    def json(self):
        assert self.err == ""
        return json.loads(self.out)


class Server:
    """A server process, spoken to byte by byte."""

    def __init__(self, process):
        self.process = process
        self.notifications = []
        self._frames = frames.Frames(largest=float("inf"))
        self._responses = []
        self._last_id = 0

    def write(self, data):
        self.process.stdin.write(data if isinstance(data, bytes) else frames.encode({"jsonrpc": "2.0", **data}))
        self.process.stdin.flush()

    def _read_until(self, found, patience):
        deadline = time.monotonic() + patience
        while not found():
            if not select.select([self.process.stdout], [], [], max(0, deadline - time.monotonic()))[0]:
                return None
            data = os.read(self.process.stdout.fileno(), 65536)  # All that a pipe holds. More would cost an mmap.
            if not data:
                return None
            self._frames.feed(data)
            for message in self._frames:
                (self.notifications if "method" in message else self._responses).append(message)
        return found()[0]

    def begin(self, method, params=None):
        self._last_id += 1
        self.write({"id": self._last_id, "method": method, "params": params or {}})
        return self._last_id

    def response(self, id=..., patience=PATIENCE):
        """The response to `id`, or else the next one; None if there is none in time."""
        found = self._read_until(lambda: [each for each in self._responses if id in (..., each["id"])], patience)
        if found:
            self._responses.remove(found)
        return found

    def request(self, method, params=None):
        return self.response(self.begin(method, params))

    def call(self, name, **params):
        response = self.request(f"team/{name}", params)
        assert "result" in response, response
        return response["result"]

    def notification(self, method, patience=PATIENCE):
        found = self._read_until(lambda: [each for each in self.notifications if each["method"] == method], patience)
        if found:
            self.notifications.remove(found)
        return found and found["params"]

    def kill(self):
        self.process.kill()
        self.process.wait()


class Team:
    def __init__(self, folder, name="beacon"):
        self.folder = Path(folder).resolve()
        self.root = self.folder / name
        self.clock = Clock()
        self.seats = {}
        self._members = {}
        self._clients = []
        self._processes = []
        (self.folder / "home").mkdir(exist_ok=True)
        # Nothing is inherited but PATH: no credentials, and no sign of an agent host.
        self.env = {
            "PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(self.folder / "home"),
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            **{f"GIT_{who}_NAME": "test" for who in ("AUTHOR", "COMMITTER")},
            **{f"GIT_{who}_EMAIL": "test@example.invalid" for who in ("AUTHOR", "COMMITTER")},
        }
        self.shell_env = {}
        (self.root / ".agents").mkdir(parents=True)
        self.configure()
        self.git("init", "--quiet", "--initial-branch", "main")
        self.commit("README", "beacon\n")

    @property
    def store(self):
        """The embedded store's folder."""
        return self.root / ".git/team"

    def configure(self, **keys):
        """Write the team file, with these top-level keys."""
        lines = "".join(f"{key}: {json.dumps(value)}\n" for key, value in keys.items())
        (self.root / ".agents/team.yaml").write_text(TEAM_FILE + lines)

    def write_tasks(self, tasks):
        """Write the task file: its text, its bytes, or a list of records."""
        if isinstance(tasks, list):
            tasks = "".join(f"- {json.dumps({'title': 'A task', **record})}\n" for record in tasks)
        (self.root / ".agents/tasks.yaml").write_bytes(tasks.encode() if isinstance(tasks, str) else tasks)

    def use_tasks(self, tasks, seats=None, board=None, **settings):
        """A file source with these tasks; and seats, if any are given, each with its pane recorded."""
        declared = [{"name": seat} if isinstance(seat, str) else seat for seat in seats or ()]
        self.configure(tasks={**FILE_SOURCE, **settings}, seats=declared, board=board or {})
        self.write_tasks(tasks)
        if seats:
            self.seats = {seat["name"]: seat["identity"] for seat in self.owner.seat()["seats"]}

    def git(self, *arguments, cwd=None):
        done = subprocess.run(["git", *arguments], cwd=cwd or self.root, env=self.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def commit(self, path, text, cwd=None):
        (Path(cwd or self.root) / path).write_text(text)
        self.git("add", path, cwd=cwd)
        self.git("commit", "--quiet", "--message", f"Change {path}", cwd=cwd)
        return self.git("rev-parse", "HEAD", cwd=cwd)

    def worktree(self, name):
        self.git("worktree", "add", "--quiet", "-b", name, str(self.folder / name))
        return self.folder / name

    def connect(self, identity, cwd=None, **options):
        """A new connection in this process, on the movable clock. Closing its client makes the member gone."""
        identity = self.seats.get(identity, identity)
        self._clients.append(Client(cwd or self.root, identity, environ=self.env, clock=self.clock, **options))
        return Member(self._clients[-1])

    def member(self, name, cwd=None):
        """The member of that name, joined, calling as a shell would: with no connection that counts."""
        if (name, cwd) not in self._members:
            self._members[name, cwd] = self.connect(name, cwd, transient=True)
            if name != "owner":
                self._members[name, cwd].join()
        return self._members[name, cwd]

    @property
    def lead(self):
        return self.member("lead")

    @property
    def owner(self):
        return self.member("owner")

    def spawn(self, command, id=None, cwd=None, env=None, **options):
        """A process that is ended with the test."""
        identity = {"TEAM_ID": self.seats.get(id, id)} if id else {}
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        environ = {**self.env, **self.shell_env, **identity, **(env or {})}
        self._processes.append(subprocess.Popen(command, cwd=cwd or self.root, env=environ, **{**pipes, **options}))
        return self._processes[-1]

    def shell(self, *words, id=None, cwd=None, env=None, stdin=""):
        process = self.spawn([TEAM, *map(str, words)], id, cwd, env)
        out, err = process.communicate(stdin.encode() if isinstance(stdin, str) else stdin, timeout=120)
        self._processes.remove(process)
        assert b"Traceback" not in err, err.decode()
        return Run(process.returncode, out.decode(), err.decode())

    def python(self, source, *arguments, **options):
        return self.spawn([sys.executable, "-c", source, *map(str, arguments)], **options)

    def server(self, identity=None, initialize=True, cwd=None, env=None, **options):
        server = Server(self.spawn([SERVER, "--stdio"], cwd=cwd, env=env, stderr=None))
        if initialize:
            options = {"identity": self.seats.get(identity, identity), **options}
            given = {"processId": None, "rootUri": None, "capabilities": {}, "initializationOptions": options}
            server.initialized = server.request("initialize", given)["result"]
            server.write({"method": "initialized", "params": {}})
        return server

    def close(self):
        for process in self._processes:
            process.kill()
            process.wait()
            for pipe in filter(None, (process.stdin, process.stdout, process.stderr)):
                try:
                    pipe.close()
                except BrokenPipeError:
                    pass
        for client in self._clients:
            client.close()
