"""A file that is open in the editor, and what has been found out about it."""

from teamrpc.server.editor.diagnostics import Diagnostic
from teamrpc.server.editor.outline import Kind, Outline
from teamrpc.server.editor.text import Text


class Buffer:
    def __init__(self, uri: str, path: str, text: Text, version: int) -> None:
        self.uri, self.path, self.text, self.version = uri, path, text, version
        self.kind: Kind | None = None
        """None unless it is the task file or the team file."""
        self.outline: Outline | None = None
        self.last_whole: Outline | None = None
        """The newest outline that no syntax error cut short."""
        self.faults: list[Diagnostic] = []
        self.holds: list[str] = []
        """A warning for each peer that holds the file."""
        self.published: tuple[int, list[Diagnostic]] | None = None
        """The version and the diagnostics that the editor was last sent."""

    @property
    def outline_is_current(self) -> bool:
        return not self.kind or bool(self.outline and self.outline.text is self.text)

    def reset(self, kind: Kind | None) -> None:
        self.kind, self.outline, self.last_whole, self.faults = kind, None, None, []
