"""What the server knows of its one client: its connection to the board, its editor, and what it wants to be told."""

from collections.abc import Callable
from typing import TYPE_CHECKING, cast

from pygls.protocol import LanguageServerProtocol

from teamrpc.engine.connection import Connection
from teamrpc.protocol import frames
from teamrpc.protocol.calls import through
from teamrpc.server.routing import Router

if TYPE_CHECKING:
    from teamrpc.protocol import results
    from teamrpc.server.editor.editor import Editor


class TeamServer(Router):
    def __init__(
        self, protocol: type[LanguageServerProtocol], write: Callable[[bytes], None], root: str | None, for_person: bool
    ) -> None:
        super().__init__(protocol, write)
        self.root = root
        self.for_person = for_person
        self.connection: Connection | None = None
        """None until `initialize`."""
        self.editor: Editor | None = None
        """None until the client acts as an editor."""
        self.is_shut_down = False
        self.client_pid: int | None = None
        """The process with whose end the server ends."""
        self.client_is_named = False
        """Whether the client said who it is, or is a person."""
        self.client_listens = False
        """Whether the client has called `team/listen` itself."""
        self.wanted: set[str] = set()
        """Which of `team/mail` and `team/changed` the client has asked for."""
        self._listens_for_editor = False

    def require_connection(self) -> Connection:
        if not self.connection:
            raise frames.NotInitialized()
        return self.connection

    def require_editor(self) -> "Editor":
        """Start the editor features on first use, so that an agent's server never loads them."""
        if not self.editor:
            from teamrpc.server.editor.editor import Editor

            self.editor = Editor(self, self.require_connection(), self.root or ".", self._listen_for_editor)
        return self.editor

    def _listen_for_editor(self) -> None:
        """Subscribe to changes and mail. That joins the team, so it is not done for a client with no name."""
        if self._listens_for_editor or not self.client_is_named:
            return
        connection = self.require_connection()
        if self.client_listens:
            through(connection.call).listen(changes=True)
        else:
            through(connection.call).listen(changes=True, mode="on")
        self._listens_for_editor = True
        rev = through(connection.peek).overview()["rev"]
        self.forward("team/changed", {"rev": rev, "cards": [], "more": True})

    def forward(self, method: str, params: object) -> None:
        """Pass on a notification from the board. The client gets none that only the editor features asked for."""
        if self.editor and method == "team/changed":
            self.editor.watcher.board_changed()
        if not self._listens_for_editor or method in self.wanted or method not in ("team/mail", "team/changed"):
            self.notify(method, params)
        elif self.editor and method == "team/mail":
            self.editor.notices.mail_arrived(cast("results.MailNotice", params)["mail"])

    def disconnect(self) -> None:
        """Cancel what is waiting, and leave the board."""
        self.cancel_waiting()
        if self.editor:
            self.editor.notices.close()
        self.editor = None
        if self.connection:
            self.connection.close()
