"""What an unattended agent is allowed."""

import asyncio
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness import program
from teamagents.run.acp import shell_words
from teamagents.run.acp.permission import Policy
from teamagents.run.acp.tool_calls import ToolCall
from teamrpc.protocol.refusal import Refusal


async def held(paths):
    if "unknown.py" in paths:
        raise Refusal("store.busy", "the store is busy")
    return "held.py is held by peer" if {"held.py", "."} & set(paths) else None


@pytest.fixture
def policy(tmp_path):
    (worktree := tmp_path / "seat").mkdir()
    (worktree / "deep/er").mkdir(parents=True)
    for name, target in {"out": tmp_path, "alias.py": "held.py", "meta": ".git", "down": "deep/er"}.items():
        (worktree / name).symlink_to(target)
    return Policy(str(worktree), held, "make check && make lint", ["npm test", "git stash", "make a | tail"])


def denial(policy, **call):
    return asyncio.run(policy.denial(ToolCall(**call)))


ALLOWED = [
    "git status",
    "git --no-pager diff --stat HEAD~1 -- 'a b.py'",
    "git -C . add -A",
    "git add src/*.py",
    "git log -p -S needle HEAD@{1} --format='%H $(x)'",
    "git commit -am 'Fix a; b && c | d\n\n- see #4'",
    'git commit -m "It costs \\$5" --no-edit',
    "git commit -mStep",
    "git merge --no-edit main",
    "git branch --show-current",
    "git rm -r old",
    "/bin/bash -lc 'git commit -m \"Do it\"'",
    "team",
    "team --json done 4 note 'a > b'",
    "make check && make lint",
    "bash -c 'make check && make lint'",
    "npm test -- --watch=false",
    "git stash pop",
    "make a | tail",
]
REFUSED = [
    "",
    "cd . && git add -A",
    "git status; touch x",
    "git status\ntouch x",
    "git status & touch x",
    "git diff > x",
    "git status #'\ntouch x\n'",
    "git commit -m \"$(cat <<'EOF'\nDo it\nEOF\n)\"",
    'git commit -m "`touch x`"',
    'bash -c "git commit -m \\`touch x\\`"',
    "git commit -m 'open",
    "git diff --{stat,output=x}",
    "git diff *",
    "git diff --ou*",
    "git diff --output=x",
    "git log --outp x",
    "git diff --'ext'-diff",
    "git diff --no-index a b",
    "git grep -nOtouch x",
    "git merge -s theirs main",
    "git commit -aS",
    "git -c core.pager=x log",
    "git -C .. commit",
    "git -C deep status",
    "git --git-dir=../.git log",
    "git push",
    "git checkout main",
    "git branch -D main",
    "git rm held.py",
    "git rm '*.py'",
    "git mv a.py ../a.py",
    "./git status",
    "GIT_DIR=.. git log",
    "TEAM_ID=owner team approve 1",
    "env TEAM_ID=owner team approve 1",
    "team --json land",
    "team run --trust",
    "team import board.jsonl",
    "team review 4",
    "team join lead",
    "./bash -c 'git status'",
    "bash -c 'git status' x",
    "make check",
    "make check && make lint && touch x",
    "npm testx",
    "npm test && touch x",
    "make a",
]


@pytest.mark.parametrize("command", ALLOWED + REFUSED)
def test_only_plain_commands_are_allowed(policy, command):
    assert (denial(policy, kind="execute", command=command) is None) == (command in ALLOWED)
    assert denial(policy._replace(trust=True), kind="execute", command=command) is None


def test_a_denial_says_what_would_allow_it(policy):
    refused = denial(policy, kind="execute", command="bash -lc 'cargo build \x1b[2J'")
    assert (refused.what, refused.repair) == ("cargo build \\u001b[2J", "add `cargo` to run.allow")
    assert denial(policy, kind="execute", command="git push origin").repair == "add `git push` to run.allow"
    assert "outside" in denial(policy, kind="execute", command="git status", folder="..").why
    assert "--trust" in denial(policy, kind="fetch", title="Fetch a page").repair


@pytest.mark.parametrize(
    ("path", "why", "even_trusted"),
    [
        ("new/a.py", None, False),
        (".github/ci.yml", None, False),
        ("../a.py", "outside", False),
        ("../seat-2/a.py", "outside", False),
        ("out/a.py", "outside", False),
        ("down/../../a.py", "outside", False),
        ("~/.bashrc", "outside", False),
        ("a\0", "outside", False),
        (".git", "git's own", False),
        ("lib/.GIT/config", "git's own", False),
        ("meta", "git's own", False),
        ("held.py", "held by peer", True),
        ("alias.py", "held by peer", True),
        ("out/seat/held.py", "held by peer", True),
        ("unknown.py", "the store is busy", True),
    ],
)
def test_edits_stay_in_the_worktree_and_off_held_paths(policy, path, why, even_trusted):
    refused = denial(policy, kind="edit", paths=("fine.py", path))
    assert why in refused.why if why else refused is None
    assert bool(denial(policy._replace(trust=True), kind="edit", paths=(path,))) == even_trusted


def test_what_is_not_known_to_be_harmless_is_refused(policy):
    def allows(**fields):
        return asyncio.run(policy.denial(ToolCall().updated(fields))) is None

    assert allows(kind="read", locations=[{"path": "/usr/include/stdio.h"}])
    assert allows(kind="other", name="mcp__team__act")
    assert allows(kind="execute", rawInput={"command": ["bash", "-lc", "git status"]})
    assert not allows(kind="execute", title="git status", rawInput={"command": "touch x"})
    assert not allows(kind="execute", title="team_act", rawInput={"command": "touch x"})
    assert not allows(kind="other", title="team_act", name="mcp__mail__send")
    assert not allows(kind="edit", title="Write")
    assert not allows(kind="edit", locations=[{"path": "a.py"}], content=[{"type": "diff", "path": "held.py"}])
    assert not allows()


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from([*"a -'\"\\$`;#{},\n=!é", "''", '"a b"', "\\\n", "{a}"]), max_size=8).map("".join))
def test_a_command_that_is_taken_for_plain_has_the_words_that_bash_sees(text):
    if (words := shell_words.split(command := f"printf '%s\\0' first {text}")) is not None:
        done = subprocess.run([program("bash"), "-c", command], capture_output=True, text=True, env={})
        assert (done.stdout.split("\0")[:-1], done.stderr) == (words[2:], "")
