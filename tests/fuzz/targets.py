"""Each of our parsers as a function of bytes, with a few inputs to start from. A target fails by raising."""

import io
import json
import os
import shlex
import tempfile
from contextlib import suppress
from functools import cache
from unittest.mock import patch

from fuzz.properties import FRAGMENTS, rereading_agrees
from teamagents import hosts
from teamrpc.board.cards import ordering
from teamrpc.protocol import card_fields, frames, limits, times, validate
from teamrpc.protocol.methods import METHODS
from teamrpc.protocol.refusal import Refusal
from teamrpc.sources.files.task_file import TaskFile
from teamrpc.sources.files.team_file import TeamFile
from teamrpc.sources.files.yaml_nodes import Problem
from teamrpc.workspace.checkout import Checkout
from teamshell import catalog, grammar

TARGETS = {}


def target(*seeds):
    def register(function):
        TARGETS[function.__name__] = function, [each if isinstance(each, bytes) else each.encode() for each in seeds]
        return function

    return register


def storable(value):
    text = json.dumps(value, ensure_ascii=False, allow_nan=False)
    text.encode()
    assert "\\u0000" not in text.replace("\\\\", "")


@target(*("\0".join(shlex.split(command.example)) for command in catalog.COMMANDS.values()))
def shell_words(data):
    """The shell skips the check of types, so what the grammar gives must pass it."""
    name, *words = os.fsdecode(data).split("\0")
    if name not in catalog.COMMANDS:
        return
    shape = catalog.COMMANDS[name].params
    try:
        with patch("sys.stdin", io.TextIOWrapper(io.BytesIO(b"text\n"))):
            parsed = grammar.parse(catalog.COMMANDS[name], words)
    except Refusal:
        return
    parsed.pop("json", None)
    if not parsed.get("help"):
        assert validate.check(name, shape, parsed) == parsed


@target("2s", "1.5h", "1 hour 30 minutes", "0", "1e3", "2027-03-01", "2027-03-01T12:00:00+01:00", "0001-W01-1")
def durations(data):
    text = os.fsdecode(data)
    with suppress(Refusal):
        assert 0 <= limits.duration("for", text) <= 3650 * times.DAY
    with suppress(Refusal):
        assert 0 <= limits.timeout(text) < 1e9
    with suppress(Refusal):
        times.rfc3339(limits.since(text, 1.8e9))


@cache
def repository():
    folder = tempfile.TemporaryDirectory()
    root = os.path.realpath(f"{folder.name}/a/b/repo")
    os.makedirs(f"{root}/.git")
    os.makedirs(f"{root}/src")
    open(f"{root}/.git/HEAD", "w").close()
    for link, destination in {"in": "src", "out": "..", "loop": "loop"}.items():
        os.symlink(destination, f"{root}/{link}")
    return folder, Checkout.require(root)


@target("./src/../src/a.py", "in/a", "out/repo/src", "out/x", "loop/x", "loop/../in", "src//", ".git/HEAD/x", "é")
def paths(data):
    """A path has one spelling, and it lies inside the repository."""
    _, checkout = repository()
    try:
        relative = checkout.relative("./" + os.fsdecode(data))
    except Refusal:
        return
    assert relative == os.path.normpath(relative)
    assert relative.split("/")[0] not in ("", "..")
    assert checkout.relative(relative) == relative


@target(
    b"".join(FRAGMENTS[:10]), b"".join(FRAGMENTS[16:20]), '- {id: a, title: "\\u00e9", priority: -1.5, status: done}'
)
def task_file(data):
    try:
        parsed = TaskFile(data)
    except Problem as problem:
        problem.located("file").encode()
        return
    for record in parsed.records.values():
        storable([card_fields.content(record), ordering.priority_rank(record.get("priority") or "")])
        assert all(value is None or card_fields.clean(field, value) == value for field, value in record.items())


@target(bytes([0, 1, 2, 255, 0, 10, 2, 11]), bytes([16, 17, 18, 255, 19, 18, 0]))
def rereading(data):
    """Each byte picks a fragment of a file; 255 parts the file from its edited form."""
    before, _, after = data.partition(b"\xff")
    rereading_agrees(*(b"".join(FRAGMENTS[byte % len(FRAGMENTS)] for byte in part) for part in (before, after)))


@target(
    "format: 1\nproject: a\ncoordinator: b\ntasks: {path: t}\nseats:\n- &s {name: b, count: 2, has: [x]}\n",
    "format: 1\nproject: a\ntasks:\n  github: {repo: a/b}\n  policy: {allow: [url], transform: {id: bare}}\n",
    "format: 1\nproject: a\ntasks: {linear: {project: p}}\nboard: {wip: {plan: 1}, grace: 1h}\nrules: {<<: {}}\n",
)
def team_file(data):
    parsed = TeamFile(data)
    assert bool(parsed.problems) != bool(parsed.settings)
    storable([parsed.settings, [problem.located("file") for problem in parsed.problems]])


def messages(*parts):
    reader, found = frames.Frames(largest=2000), []
    for part in parts:
        reader.feed(part)
        found += [each for each in reader if not isinstance(each, Refusal)]
    return found


@target(frames.encode({"id": 1.5}) * 2, b'content-length: 9\nContent-Type: x\n\n{"a":1}\r\n', b'{"id":1}\n')
def framing(data):
    """How the bytes arrive makes no difference, and after any rubbish good frames come through again."""
    stream = data + b"\n\n" + b" " * 2000 + b"\n\n" + frames.encode({"id": "last"}) * 2
    whole = messages(stream)
    assert whole[-1] == {"id": "last"}
    assert repr(messages(*(data[index : index + 1] for index in range(len(data))), stream[len(data) :])) == repr(whole)


@target(*(json.dumps([name, dict.fromkeys(method.params.__annotations__, "1")]) for name, method in METHODS.items()))
def wire_params(data):
    try:
        name, given = json.loads(data)
        shape = METHODS[name].params
    except (ValueError, TypeError, KeyError, RecursionError):
        return
    with suppress(Refusal):
        checked = validate.check(name, shape, given)
        limits.check(checked)
        if "timeout" in checked:
            limits.timeout(checked["timeout"])


@target(
    '{"hook_event_name":"PreToolUse","session_id":"s","cwd":".","tool_name":"Edit","tool_input":{"file_path":"~\\u0041"}}',
    '{"hook_event_name":"PreToolUse","tool_name":"apply_patch","tool_input":{"command":"*** Add File: a\\u0000\\n"}}',
    '{"hook_event_name":"SessionStart","source":"clear","permission_mode":"plan","agent_id":1,"stop_hook_active":true}',
)
def hook_input(data):
    """One bad path must not end the check of the others."""
    for host in hosts.load_all():
        with suppress(Refusal):
            for path in host.edited_paths(host.read_event(data)):
                repository()[1].relative(f"./{path}")
