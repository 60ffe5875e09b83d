"""`team setup` and `team doctor`, on a scratch home."""

import json
import shutil
import tomllib
from pathlib import Path

import pytest

from harness import SCRIPTS, program

THEIR_HOOK = {"matcher": "Edit", "hooks": [{"type": "command", "command": "lint-staged"}]}
THEIRS = {
    ".claude/settings.json": {"model": "é", "hooks": {"PreToolUse": [THEIR_HOOK]}, "permissions": {"allow": ["Read"]}},
    ".claude.json": {"projects": {"/a.b": {}}, "mcpServers": {"other": {"command": "other"}}},
    ".codex/hooks.json": {"hooks": {"Stop": [THEIR_HOOK]}},
    ".codex/config.toml": '# mine\nmodel = "m"  # fast\n\n[sandbox_workspace_write]\nwritable_roots = ["/data"]\n',
    ".gemini/settings.json": {"hooks": {"BeforeTool": [THEIR_HOOK], "disabled": ["x"]}, "tools": {"sandbox": False}},
}


@pytest.fixture
def home(team):
    """With only git and our programs on PATH, whatever hosts this machine has."""
    (team.folder / "bin").mkdir()
    (team.folder / "bin/git").symlink_to(program("git"))
    for name in ("team", "teamrpc"):
        (team.folder / "bin" / name).symlink_to(SCRIPTS / name)
    team.env["PATH"] = str(team.folder / "bin")
    return Path(team.env["HOME"])


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    text = content if isinstance(content, str) else json.dumps(content, indent=4, ensure_ascii=False) + "\n"
    path.write_bytes(text.encode())


def files(home):
    return {str(path.relative_to(home)): path.read_bytes() for path in home.rglob("*") if path.is_file()}


@pytest.mark.parametrize("host", ["claude", "codex", "gemini", "pi"])
@pytest.mark.parametrize("theirs", [THEIRS, {}], ids=["settings", "none"])
def test_setup_changes_things_once_and_remove_gives_back_what_was_there(team, home, host, theirs):
    for path, content in theirs.items():
        write(home / path, content)
    before = files(home)
    assert any(line.startswith("+") for line in team.shell("setup", host, "--dry-run").lines)
    assert files(home) == before
    assert not team.store.exists()
    assert team.shell("setup", host, "--json").json["files"]
    assert team.store.is_dir()
    after = files(home)
    assert team.shell("setup", host).out == f"{host} is already set up; nothing changed\n"
    assert files(home) == after != before
    assert team.shell("setup", host, "--remove").code == 0
    assert {path: text.rstrip() for path, text in files(home).items()} == {p: t.rstrip() for p, t in before.items()}


@pytest.mark.parametrize(
    "config",
    [
        'sandbox_workspace_write.network_access = true\nmcp_servers.other.command = "x"\n[tui]\na = 1\n',
        'default_permissions = "a.b"\npermissions."a.b".extends = ":workspace"\nmodel = "m"\n',
        'sandbox_workspace_write = { writable_roots = ["/data"] }\nmcp_servers = { other = { command = "x" } }\n',
        '\ufeff[mcp_servers.other]\r\ncommand = "x"\r\n[tui]\r\na = 1\r\n[mcp_servers.third]\r\ncommand = "y"',
        '[sandbox_workspace_write]\nwritable_roots = [\n  "/data", # big\n]\n[mcp_servers]\nother.command = "x"\n',
    ],
)
def test_codex_config_as_people_write_it(team, home, config):
    write(path := home / ".codex/config.toml", config)
    assert team.shell("setup", "codex").code == 0
    values = tomllib.loads(path.read_text())
    assert values["sandbox_workspace_write"]["writable_roots"][-1] == str(team.store)
    assert values["mcp_servers"]["team"]["args"][-1].endswith("exec team mcp --if-team")
    assert team.shell("setup", "codex", "--json").json["files"] == []
    assert team.shell("setup", "codex", "--remove").code == 0
    assert tomllib.loads(path.read_text()) == tomllib.loads(config.lstrip("\ufeff"))
    assert path.read_text().count("#") == config.count("#")


def test_a_linked_file_stays_linked_and_comments_are_kept_aside(team, home):
    text = '\ufeff{\r\n\t// mine\r\n\t"url": "https://x/*y*/" /* too */\r\n}\r\n'
    write(dotfile := home / "dotfiles/gemini.json", text)
    dotfile.chmod(0o640)
    (home / ".gemini").mkdir()
    (home / ".gemini/settings.json").symlink_to(dotfile)
    assert f"{dotfile}.before-team" in team.shell("setup", "gemini").err
    assert json.loads(dotfile.read_text())["url"] == "https://x/*y*/"
    assert dotfile.read_bytes().startswith(b'{\r\n\t"url"')
    assert dotfile.stat().st_mode & 0o777 == 0o640
    assert "// mine" in (home / "dotfiles/gemini.json.before-team").read_text()


def test_hooks_of_an_older_installation_are_replaced_and_their_neighbours_kept(team, home):
    old = {"type": "command", "command": "exec '/old place/bin/team' hook claude"}
    write(path := home / ".claude/settings.json", {"hooks": {"PreToolUse": [{"hooks": [old, *THEIR_HOOK["hooks"]]}]}})
    team.shell("setup", "claude")
    theirs, edits, *others = json.loads(path.read_text())["hooks"]["PreToolUse"]
    assert theirs == {"hooks": THEIR_HOOK["hooks"]}
    assert f"; test -x {SCRIPTS}/team && exec {SCRIPTS}/team hook claude;" in edits["hooks"][0]["command"]
    assert [each["type"] for group in others for each in group["hooks"]] == ["mcp_tool"] * 2


@pytest.mark.parametrize(
    ("host", "path", "content", "cause"),
    [
        ("claude", ".claude.json", "{,}", "is not valid JSON"),
        ("claude", ".claude.json", {"mcpServers": {"team": {"command": "theirs"}}}, "another MCP server named team"),
        ("claude", ".claude/settings.json", {"hooks": []}, "wrong kind at hooks"),
        ("codex", ".codex/config.toml", "a = 1\na = 2\n", "is not valid TOML"),
        ("pi", ".pi/agent/extensions/team.ts", "// theirs", "was not written by team setup"),
    ],
)
def test_a_file_that_cannot_be_merged_is_refused_and_none_is_touched(team, home, host, path, content, cause):
    write(home / path, content)
    before = files(home)
    run = team.shell("setup", host)
    assert run.code == 1
    assert path in run.err
    assert cause in run.err
    assert files(home) == before


def faults(team):
    run = team.shell("doctor", "--json")
    found = {(each["subject"], each["repair"]) for each in run.json["findings"] if each["status"] == "fault"}
    assert run.code == bool(found)
    return found


@pytest.mark.usefixtures("home")
def test_doctor_names_each_fault_and_its_repair_mends_it(team):
    (team.root / ".agents/team.yaml").unlink()
    assert faults(team) == {("files", "team init")}
    assert not team.store.exists()
    seats = [{"name": "web", "launch": "codex", "parked": True}]
    team.configure(seats=seats, tasks={"path": ".agents/tasks.yaml"})
    missing = {("files", "create .agents/tasks.yaml, or team init"), ("seats", "install codex")}
    assert faults(team) == {*missing, ("hooks", "team setup codex")}
    team.write_tasks([{"id": "m1"}])
    shutil.copy(team.folder / "bin/git", team.folder / "bin/codex")
    team.shell("setup", "codex", cwd=team.folder)
    assert faults(team) == {("sandbox", "team setup codex")}
    team.shell("setup", "codex")
    assert faults(team) == set()
    assert "no effect here: seats.parked" in team.shell("doctor").out
    team.configure(seats=seats, trust=["/nowhere"], tasks={"github": {"repo": "a/b"}})
    assert faults(team) == {("seats", "add it to `trust` in the team file"), ("broker", "team broker")}
    (team.root / ".agents/team.yaml").write_text("format: 1\nprojct: x\n")
    assert ("files", "mend .agents/team.yaml") in faults(team)
    for part in team.store.glob("board.db*"):
        part.write_text("not a database, " * 100)
    assert [subject for subject, _ in faults(team)] == ["store"]


@pytest.mark.parametrize(
    ("host", "path", "content", "cause"),
    [
        ("codex", "home/.codex/config.toml", 'default_permissions = ":workspace"', "`default_permissions`"),
        ("codex", "home/.codex/config.toml", 'sandbox_mode = "read-only"', "`sandbox_mode`"),
        ("codex", "beacon/.codex/config.toml", "sandbox_workspace_write.writable_roots = []", "its own"),
        ("codex", "beacon/.codex/config.toml", 'default_permissions = "theirs"', "`default_permissions`"),
        ("gemini", "home/.gemini/settings.json", {"security": {"toolSandboxing": True}}, "toolSandboxing"),
        ("gemini", "beacon/.gemini/settings.json", {"security": {"toolSandboxing": True}}, "toolSandboxing"),
    ],
)
def test_a_sandbox_that_ignores_what_setup_wrote_is_a_fault(team, home, host, path, content, cause):
    team.configure(seats=[{"name": "web", "launch": host}])
    shutil.copy(team.folder / "bin/git", team.folder / "bin" / host)
    write(home / ".codex/config.toml", f'projects."{team.root}".trust_level = "trusted"')
    write(team.folder / path, content)
    assert cause in team.shell("setup", host).err
    assert [subject for subject, _ in faults(team)] == ["sandbox"]


def test_setup_adds_the_variables_that_an_older_server_entry_lacks(team, home):
    old = '[mcp_servers.team]\ncommand = "/old/team"\nargs = ["mcp"]\nenv_vars = ["MINE", "TEAM_ID"]\n'
    write(path := home / ".codex/config.toml", old)
    assert team.shell("setup", "codex").code == 0
    assert {"MINE", "PGHOST", "SSH_AUTH_SOCK"} < set(tomllib.loads(path.read_text())["mcp_servers"]["team"]["env_vars"])


@pytest.mark.parametrize("event", ["SessionStart", "BeforeTool"])
def test_a_hook_blocks_nothing_on_a_machine_without_team(team, home, event):
    (home / "it's here").mkdir()
    first = shutil.copy(SCRIPTS / "team", home / "it's here")
    assert team.spawn([first, "setup", "gemini"]).wait() == 0
    Path(first).unlink()
    [group] = json.loads((home / ".gemini/settings.json").read_text())["hooks"][event]
    command = group["hooks"][0]["command"]
    assert str(home) not in command
    hook = team.spawn(["/bin/sh", "-c", command], env={"PATH": "/nowhere"})
    out, err = hook.communicate()
    assert (hook.returncode, err, b"not installed" in out) == (0, b"", event == "SessionStart")
