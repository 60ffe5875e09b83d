"""What an agent may do with nobody there to ask. It guards against mistakes: it is no sandbox."""

import os
import shlex
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

from teamagents.run.acp import git_commands, shell_words
from teamagents.run.acp.tool_calls import ToolCall
from teamagents.run.acp.turn import Denial
from teamrpc.protocol import methods
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.text import gist
from teamrpc.workspace.checkout import inside

_HARMLESS = ("read", "search", "think", "team")
_EDITS = ("edit", "delete", "move")
# `review` runs a command that a card names; `join` and `leave` change who the caller is.
_TEAM_COMMANDS = {*methods.ACTIONS, "diff", "overlaps", "help", "--help"} - {"review", "join", "leave"}
_TRUST = "team run --trust, in a container"
_LONGEST_COMMAND = 100_000
# Claude Code, Codex and pi have no tool for searching, and run those commands without asking.
_RULES = (
    "- Change files with your edit tools, and only in this worktree. Keep no memory or scratch file outside.\n"
    "- Read and search with your tools. Only if you have none for that, use ls, cat, grep, rg or find.\n"
    "- The shell otherwise runs only: {commands}.\n"
    "- Whatever your other instructions say, give one command in each call, with no cd, &&, pipe, redirection or "
    "$(…). Put messages in single quotes.\n"
    "- If a sandbox keeps `team` from its database, ask to run it outside the sandbox. Do the same for a merge that "
    "could not write a file, once you have committed what it left.\n"
)
_IF_REFUSED = (
    "- No user refuses or cancels a call here: a rule does, so go on in a way that is allowed. If an edit in this "
    "worktree is refused, a teammate holds that file (`team holds`). Do not change it by other means."
)


class Policy(NamedTuple):
    worktree: str
    held: Callable[[list[str]], Awaitable[str | None]]
    """Given paths from the worktree's root: which of them a peer holds, as a sentence; or None."""
    verify: str | None = None
    allow: Sequence[str] = ()
    """The commands of `run.allow`. Each also allows itself with more words."""
    trust: bool = False

    @property
    def rules(self) -> str:
        """For the agent's first prompt. ACP gives a refusal no reason, so an agent that goes on has only this."""
        if self.trust:
            return _IF_REFUSED
        verify = [f"exactly `{self.verify}`"] if self.verify else []
        commands = ["`team`", f"plain git ({git_commands.NAMED})", *verify, *(f"`{each} …`" for each in self.allow)]
        return _RULES.format(commands="; ".join(commands)) + _IF_REFUSED

    async def denial(self, call: ToolCall) -> Denial | None:
        """Why the call is refused, or None if it is allowed."""
        if call.kind in _EDITS:
            return await self._edit(call.summary(self.worktree), call.paths)
        if self.trust or call.kind in _HARMLESS:
            return None
        if call.kind == "execute":
            return await self._command(call.command or call.title, call.folder)
        return _denial(call.title or call.kind, "only reads, edits and some commands are allowed", _TRUST)

    def _relative(self, path: str) -> set[str | None]:
        """Where the path leads, from the worktree's root. Some agents drop each `folder/..` before following links."""
        whole = os.path.join(root := os.path.realpath(self.worktree), path)
        try:
            return {inside(root, os.path.realpath(each)) for each in (whole, os.path.normpath(whole))}
        except ValueError:  # No file has such a name.
            return {None}

    async def _edit(self, what: str, paths: Sequence[str]) -> Denial | None:
        found = {each for path in paths for each in self._relative(path)}
        within = sorted(filter(None, found))
        if not self.trust:
            if not found:
                return _denial(what, "the agent does not say which file it would change", _TRUST)
            if None in found or any(path.startswith("~") for path in paths):
                return _denial(what, "it is outside the worktree", _TRUST)
            if any(".git" in path.casefold().split("/") for path in within):
                return _denial(what, "it is git's own file", "")
        try:
            held = await self.held(within) if within else None
        except Refusal as refusal:
            held = f"the board cannot say whether a peer holds it: {refusal.message}"
        return _denial(what, f"{held}; do not change it by other means", "") if held else None

    async def _command(self, typed: str, folder: str) -> Denial | None:
        if len(typed) > _LONGEST_COMMAND:
            return _denial(typed, "it is too long", _TRUST)
        command = shell_words.unwrapped(typed)
        if None in self._relative(folder):
            return _denial(command, f"it would run in {folder}, outside the worktree", _TRUST)
        if command in (each.strip() for each in (self.verify, *self.allow) if each):
            return None
        if not (words := shell_words.split(command)):
            why = "give one plain command, with no cd, &&, pipe, redirection, wildcard or $(…); use single quotes"
            return _denial(command, why, "")  # Its parts can be given one by one, so the owner need not hear.
        prefixes = filter(None, map(shell_words.split, self.allow))
        if words == shell_words.split(self.verify or "") or any(words[: len(each)] == each for each in prefixes):
            return None
        if words[0] == "team":
            name = next((word for word in words[1:] if word != "--json"), "round")
            return None if name in _TEAM_COMMANDS else _denial(command, f"team {name} is not for a seat", "")
        if words[0] != "git":
            return _denial(command, f"{words[0]} is not among the allowed commands", _allowing(words[:1]))
        words = self._without_idle_options(words[1:], folder)
        if fault := git_commands.fault(words):
            return _denial(command, fault, _allowing(["git", *words[:1]]))
        edited = [os.path.join(folder, path) for path in git_commands.edited_paths(words)]
        return await self._edit(command, edited) if edited else None

    def _without_idle_options(self, words: list[str], folder: str) -> list[str]:
        """Drop those of git's own options that change nothing."""
        match words:
            case ["--no-pager", *rest]:
                return self._without_idle_options(rest, folder)
            case ["-C", path, *rest] if self._relative(os.path.join(folder, path)) == self._relative(folder):
                return self._without_idle_options(rest, folder)
        return words


def _allowing(words: list[str]) -> str:
    return f"add `{shlex.join(words)}` to run.allow"


def _denial(what: str, why: str, repair: str) -> Denial:
    return Denial(gist(what, 200), gist(why, 300), gist(repair, 200))
