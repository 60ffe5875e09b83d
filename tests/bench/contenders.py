"""teamrpc and its peers, each set up in a scratch folder with the same open tasks."""

import json
import os
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))
from harness import TEAM, Team

PEERS = Path(os.environ.get("BENCH_PEERS", ""))


class Contender:
    """Commands run with an emptied environment, no input, and their output piped."""

    def __init__(self, scratch):
        self.home = Path(tempfile.mkdtemp(dir=scratch))
        self.env = {"HOME": str(self.home), "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"}

    def start(self, *command, **env):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([str(word) for word in command], cwd=self.home, env=self.env | env, **pipes)

    def run(self, *command, check=True, **env):
        """The output; None if the command failed and that was allowed."""
        process = self.start(*command, **env)
        out, err = process.communicate()
        assert not (check and process.returncode), (command, out, err)
        return None if process.returncode else out.decode()


class Mcp:
    def __init__(self, contender, *command, **env):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(command, cwd=contender.home, env=contender.env | env, **pipes)
        client = {"name": "bench", "version": "1"}
        self.request("initialize", {"protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": client})
        self.send({"method": "notifications/initialized"})

    def send(self, message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def request(self, method, params):
        self.send({"id": 1, "method": method, "params": params})
        while "id" not in (response := json.loads(self.process.stdout.readline())):
            pass
        assert not response["result"].get("isError"), response

    def tool(self, name, /, **arguments):
        self.request("tools/call", {"name": name, "arguments": arguments})

    def close(self):
        self.process.kill()
        self.process.wait()


class Teamrpc(Contender):
    def __init__(self, scratch, tasks):
        super().__init__(scratch)
        self.team = Team(self.home)
        self.home = self.team.root
        self.team.use_tasks("".join(f"- id: t{number}\n  title: task {number}\n" for number in range(tasks)))
        for name in ("alice", "bob"):
            self.shell("join", who=name)

    def shell(self, *words, who="alice"):
        return self.run(TEAM, *words, TEAM_ID=who)

    def claim(self, number):
        self.shell("claim", f"t{number}")

    def list(self, _):
        self.shell("list", "--ready")

    def add(self, _):
        self.shell("add", "new task")

    def send(self, _):
        self.shell("send", "bob", "hello")


class Taskwarrior(Contender):
    def __init__(self, scratch, tasks):
        super().__init__(scratch)
        (self.home / ".taskrc").write_text("data.location=~/.task\nconfirmation=off\nhooks=off\nverbose=nothing\n")
        (self.home / ".task").mkdir()
        self.ids = [str(uuid.UUID(int=(number + 1) << 96 | 1 << 127, version=4)) for number in range(tasks)]
        line = '[description:"task {}" entry:"1700000000" modified:"1700000000" status:"pending" uuid:"{}"]\n'
        (self.home / ".task/pending.data").write_text("".join(line.format(*each) for each in enumerate(self.ids)))

    def claim(self, number):
        self.run("task", self.ids[number], "start")

    def list(self, _):
        self.run("task", "ready")

    def add(self, _):
        self.run("task", "add", "new task")

    def free(self):
        return (self.run("task", "+READY", "-ACTIVE", "_uuids", check=False) or "").split()

    def try_claim(self, id, worker):
        return self.run("task", id, "start", check=False) is not None


class ClawTeam(Contender):
    def __init__(self, scratch, tasks):
        super().__init__(scratch)
        self.env |= {"CLAWTEAM_DATA_DIR": str(self.home / "data"), "CLAWTEAM_TRANSPORT": "file"}
        self.claw("team", "spawn-team", "t", "-n", "alice")
        folder, moment = self.home / "data/tasks/t", "2027-01-01T00:00:00+00:00"
        folder.mkdir(parents=True, exist_ok=True)
        for number in range(tasks):
            task = {"id": f"{number:08x}", "subject": f"task {number}", "status": "pending"}
            (folder / f"task-{number:08x}.json").write_text(
                json.dumps(task | {"createdAt": moment, "updatedAt": moment})
            )

    def claw(self, *words, who="alice", check=True):
        return self.run(PEERS / "bin/clawteam", "--json", *words, check=check, CLAWTEAM_AGENT_NAME=who)

    def claim(self, number):
        assert self.try_claim(f"{number:08x}", "alice")

    def list(self, _):
        return self.claw("task", "list", "t", "-s", "pending")

    def add(self, _):
        self.claw("task", "create", "t", "new task")

    def send(self, _):
        self.claw("inbox", "send", "t", "bob", "hello")

    def free(self):
        return [task["id"] for task in json.loads(self.list(0))]

    def try_claim(self, id, worker):
        return (
            self.claw("task", "update", "t", id, "-s", "in_progress", "-o", worker, who=worker, check=False) is not None
        )


class Backlog(Contender):
    def __init__(self, scratch, tasks):
        super().__init__(scratch)
        # The native binary itself: npm's launcher would add Node's start-up to every command.
        [self.program] = PEERS.glob("node_modules/backlog.md-*/backlog")
        self.run(self.program, "init", "bench", "--no-git", "--defaults", "--integration-mode", "none")
        for number in range(1, tasks + 1):
            fields = f"id: TASK-{number}\ntitle: t{number}\nstatus: To Do\nassignee: []\ncreated_date: '2027-01-01'\n"
            fields += f"labels: []\ndependencies: []\nordinal: {number}\n"
            (self.home / f"backlog/tasks/task-{number} - t{number}.md").write_text(f"---\n{fields}---\n")

    def claim(self, number):
        self.run(self.program, "task", "edit", number + 1, "-s", "In Progress", "-a", "@alice")

    def list(self, _):
        self.run(self.program, "task", "list", "--ready", "-s", "To Do", "--plain")

    def add(self, _):
        self.run(self.program, "task", "create", "new task")


class Hcom(Contender):
    def __init__(self, scratch):
        super().__init__(scratch)
        self.program, folder = PEERS / "bin/hcom", self.home / ".hcom"
        self.env["HCOM_DIR"] = str(folder)
        (folder / ".tmp/flags").mkdir(parents=True)
        (folder / ".tmp/flags/update_check").touch()
        (folder / "config.toml").write_text("[relay]\nenabled = false\n")
        for name in ("alice", "bob"):
            self.run(self.program, "start", "--as", name)

    def sending(self):
        return self.start(self.program, "send", "@bob", "--name", "alice", "--", "hello")

    def send(self, _):
        sender = self.sending()
        said = sender.communicate()
        assert sender.returncode == 0, said
