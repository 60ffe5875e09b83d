"""`Host`: all that differs between agent hosts. The defaults follow Claude Code's hook format, which others copy."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Literal, NamedTuple, TypedDict

from teamagents import sessions
from teamagents.hosts.event import HookEvent, Kind, Trouble, as_object
from teamclient import Client, location
from teamrpc.protocol import identity
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.remedies import run

if TYPE_CHECKING:
    from teamagents.hosts.settings import Access, Setting
    from teamrpc.protocol import results

Answer = dict[str, object]
"""The JSON that a hook prints for its host."""
Handler = dict[str, object]
"""One hook command, as a host's settings describe it."""

ACT_TOOL, LOOK_TOOL = "mcp__team__act", "mcp__team__look"  # as Claude Code and Codex name them
HOOK_TOOL = "hook"
HOOK_FIELDS = ("hook_event_name", "session_id", "cwd", "permission_mode", "tool_name", "tool_input")
HOOK_SECONDS = 15  # The hook gives up by itself before this, and says why.
COMMON_EVENTS: Mapping[str, Kind] = {
    "SessionStart": "start",
    "SessionEnd": "end",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before",
    "PermissionRequest": "permission",
    "PostToolUse": "tool",
    "Stop": "stop",
    "Interrupt": "halt",
}


class Process(TypedDict, total=False):
    """A session's other identities, as a method's params."""

    process: str
    alias: str


class Caller(NamedTuple):
    """Whose event it is, and where."""

    folder: str
    identity: str
    board: tuple[str | None, ...]
    """Where the folder's board is. It changes at `team connect`, and a connection that was kept is then of no use."""


class Host:
    name: str
    """Its name in `team setup HOST`, which is also the name of its program."""
    events: Mapping[str, Kind] = COMMON_EVENTS
    """The kind of each event that it sends. `team setup` installs a hook for each."""
    edit_tools: tuple[str, ...] = ()
    shell_tool = "Bash"
    shell_filter: Mapping[str, str] = {}
    """The settings, if it has any, with which the hook before its shell runs only for commands that mention `team`."""
    hook_call_fields: tuple[str, ...] = ()
    """If its hooks can call an MCP tool, the fields of an event that they are to pass."""
    relays = False
    """Whether its hook before an edit asks its MCP server first, through relay.py."""

    starts_at_first_prompt = False
    """Whether it reports a session's start only when the first prompt is sent."""
    always_prolongs = False
    """Whether mail keeps a turn from ending every time, and not only once."""
    forgets_briefing = False
    """Whether its model can lose the briefing with no event to say so. Every prompt then repeats the member's job."""
    mcp_session_keys: tuple[str, ...] = ()
    """The keys under which an MCP call's `_meta` names the session, and then the subagent if they differ."""

    sandbox: Literal["default", "optional"] | None = None
    """Whether its sandbox is on by default, or has to be turned on. None if it has no sandbox."""
    wake_is_optional = False
    """Whether mail wakes it only after `team setup HOST --wake`."""
    after_setup = "Sessions started from now on are members wherever there is a team."

    # Reading an event

    def read_event(self, data: bytes) -> HookEvent:
        if (given := as_object(data.decode(errors="replace"))) is None:
            raise Refusal("hook.input", "its input is not a JSON object", run(f"team setup {self.name}"))
        return HookEvent(given, self.events)

    def read_hook_call(self, arguments: Mapping[str, object], meta: Mapping[str, object]) -> HookEvent | None:
        """The event in a call of the MCP server's hook tool; None unless one of this host's hooks made the call."""
        return None

    def edited_paths(self, event: HookEvent) -> list[str]:
        """The files that the event's tool may be about to change."""
        typed = event.path_arguments() if event.tool in self.edit_tools else []
        meant = [each for path in typed for each in self.readings(event, path)]
        return list(dict.fromkeys(meant))

    def readings(self, event: HookEvent, path: str) -> list[str]:
        """Every file that its edit tools may take `path` for, since each host has its own ways to mend a path."""
        return [event.resolve(expand_home(each)) for each in (path, path.strip())]

    def tool_call(self, event: HookEvent) -> str:
        """What the event's tool call does, in the same words when it is asked about and when it has ended."""
        paths = " ".join(self.edited_paths(event)[:1]) if event.tool in self.edit_tools else ""
        return f"edit {paths}" if paths else event.command or " ".join([event.tool, *event.path_arguments()])

    def failure(self, event: HookEvent) -> Trouble:
        """Why the turn was cut short, if the model could not be used."""
        return {}

    def awaits_own_work(self, event: HookEvent) -> bool:
        """Whether a session whose turn ends will be woken by something that it has started."""
        return False

    def project_folder(self) -> str | None:
        """The folder that the session started in, if the host tells its hooks."""
        return None

    def pid(self) -> int:
        """The id of the host's process, as seen from a hook."""
        return os.getppid()

    def own_pid(self, event: HookEvent) -> int:
        """The process that runs this session and no other, or 0."""
        return self.pid()

    def process(self, event: HookEvent) -> Process:
        """What ties a session to its MCP server, and to the next session after /clear."""
        found: Process = {"alias": sessions.alone(event.session).identity}
        return {**found, "process": sessions.of_process(pid)} if (pid := self.own_pid(event)) else found

    def caller(self, event: HookEvent) -> Caller | None:
        """None if there is no team. A session that has changed into another folder stays with its project's team."""
        for folder in dict.fromkeys((self.project_folder(), event.folder)):
            if folder and (board := location.board_of(folder)):
                if not event.session:
                    raise Refusal("hook.input", "its input has no session_id", run(f"team setup {self.name}"))
                session = sessions.of_hook(self.name, event.session, self.own_pid(event))
                return Caller(folder, identity.of_run(os.environ) or session.identity, board)
        return None

    # Answering it

    def show(self, event: HookEvent, text: str, client: Client) -> Answer:
        """The answer that shows `text` to the model. At the end of a turn, it also keeps the turn going."""
        if event.kind == "stop":
            return {"decision": "block", "reason": text}
        return {"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": text}}

    def deny_tool(self, reason: str) -> Answer:
        decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}

    def allow_tool(self, event: HookEvent, client: Client) -> Answer | None:
        return None

    # Waking an idle session

    def arrange_wake(self, event: HookEvent, report: "results.Report", opted_in: bool) -> str:
        """See to it that mail will wake the session. Return what the model has to be told for that, if anything."""
        return ""

    def wait(self, folder: str, session: str | None, data: bytes) -> int:
        """Carry out `team hook HOST --wait`, and return its exit code. `data` is its input, if it has no session."""
        return 0

    # Setting it up and launching it

    def hooks_file(self) -> str | None:
        """The settings file that lists its hooks, if it has one."""
        return None

    def handlers(self, kind: Kind, command: str) -> list[Handler]:
        """What the hooks file is to run at an event of this kind. `command` is `hook HOST`, as words for `team`."""
        return [{"type": "command", "command": command, "timeout": HOOK_SECONDS}]

    def settings(self, program: str, wake: bool) -> "Iterable[Setting]":
        """What `team setup` installs besides the hooks. `program` is the path of `team`."""
        return ()

    def launch(self, command: str, words: list[str]) -> str:
        """A seat's launch `command`, with a first prompt. `words` are its words from the program's name on."""
        raise NotImplementedError

    def sandbox_options(self, folder: str, words: list[str], access: "Callable[[], Access]") -> list[str]:
        """The options with which a seat can commit in its worktree, if its sandbox would not let it."""
        return []

    def sandbox_obstacle(self, folder: str, store: str) -> Refusal | None:
        """What keeps a sandboxed shell in `folder` from the store, even with all that `team setup` writes."""
        return None


def expand_home(path: str) -> str:
    """Expand a leading `~`, unless the user name after it has characters that would make the look-up fail."""
    return os.path.expanduser(path) if path.partition("/")[0].isprintable() else path


def with_options(command: str, program: str, options: list[str]) -> str:
    """The shell command, with these options straight after the program's name."""
    import re
    import shlex

    name = rf"(?<!\S)(['\"]?){re.escape(program)}\1(?![^\s;&|])"
    return re.sub(name, lambda found: " ".join([found[0], *map(shlex.quote, options)]), command, count=1)


def settings_folder(variable: str, default: str) -> str:
    return os.environ.get(variable) or os.path.expanduser(default)


def needs_waiter(event: HookEvent, report: "results.Report") -> bool:
    """Whether the session is going idle with nothing waiting to wake it."""
    return event.kind in ("stop", "halt") and report["listening"] != "wake"
