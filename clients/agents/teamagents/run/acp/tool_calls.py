"""Reading what a tool call would do. Each agent puts that in other fields, and spreads it over several messages."""

import re
import shlex
from typing import NamedTuple

from teamagents.run.acp.wire import at, list_at, text_at

_PATH_KEYS = ("file_path", "filePath", "notebook_path", "path")
_FOLDER_KEYS = ("cwd", "workdir", "directory", "dir_path")
_TEAM_TOOL = r"(mcp__team__|mcp_team_|team_)(act|look)"


class ToolCall(NamedTuple):
    kind: str = ""
    """One of ACP's kinds, such as read, edit or execute; or `team`, for the team's own MCP tools."""
    title: str = ""
    paths: tuple[str, ...] = ()
    command: str = ""
    folder: str = ""
    """Where the command runs, if the agent says."""

    def summary(self, worktree: str) -> str:
        paths = ", ".join(each.removeprefix(f"{worktree}/") for each in self.paths)
        return f"{self.kind} {paths}" if paths and self.kind != "execute" else self.command or self.title

    def updated(self, fields: object) -> "ToolCall":
        """This call, with what a later message about it adds."""
        given = at(fields, "rawInput")
        kind, title = text_at(fields, "kind"), text_at(fields, "title")
        if self.kind == "team" or (self.kind and kind in ("", "other")):
            kind = self.kind
        if _is_teams(fields, kind):
            kind = "team"
        paths = [text_at(each, "path") for key in ("locations", "content") for each in list_at(fields, key)]
        paths += [text_at(given, key) for key in _PATH_KEYS]
        words = [str(each) for each in list_at(given, "command")]
        return ToolCall(
            kind,
            title or self.title,
            tuple(dict.fromkeys(filter(None, paths))) or self.paths,
            text_at(given, "command") or shlex.join(words) or self.command,
            next(filter(None, (text_at(given, key) for key in _FOLDER_KEYS)), self.folder),
        )


def _is_teams(fields: object, kind: str) -> bool:
    """A title counts only where there is no name, and the kind is none whose title the model writes."""
    in_id, named, _ = text_at(fields, "toolCallId").partition("__")  # Gemini's ids begin with the tool's name.
    name = text_at(fields, "name") or text_at(fields, "_meta", "toolName") or (named and in_id)
    return bool(re.fullmatch(_TEAM_TOOL, name or (text_at(fields, "title") if kind in ("", "other") else "")))
