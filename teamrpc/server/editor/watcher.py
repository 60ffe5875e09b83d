"""Follows the board, and brings the editor's diagnostics, hints and lenses up to date when it changes."""

from collections.abc import Callable, Mapping

from teamrpc.protocol.refusal import Refusal
from teamrpc.server.editor import diagnostics
from teamrpc.server.editor.board_view import BoardView
from teamrpc.server.editor.buffer import Buffer
from teamrpc.server.editor.checker import Checker
from teamrpc.server.editor.notices import Notices
from teamrpc.server.editor.outline import Kind
from teamrpc.server.editor.slices import Slices, Work
from teamrpc.server.faults import as_refusal
from teamrpc.server.routing import Router
from teamrpc.workspace.checkout import TEAM_FILE

_POLL_EVERY = 2.0
"""No notification comes when a team is first set up, or when a hold lapses because its holder has stopped."""
_AFTER_CHANGE = 0.03
_AFTER_TROUBLE = 20.0


class Watcher:
    def __init__(
        self,
        router: Router,
        board: BoardView,
        buffers: Mapping[str, Buffer],
        slices: Slices,
        notices: Notices,
        checker: Checker,
        on_board_read: Callable[[], None],
    ) -> None:
        self._router, self._board, self._buffers, self._slices = router, board, buffers, slices
        self._notices, self._checker, self._on_board_read = notices, checker, on_board_read
        self._task_file: str | None = None
        self._changed_meanwhile = False
        slices.start(self, self._watching())

    def board_changed(self, delay: float = _AFTER_CHANGE) -> None:
        self._changed_meanwhile = True
        self._slices.hasten(self, delay)

    def identify(self, buffers: list[Buffer]) -> bool:
        """Learn which kind of file each buffer is, and who holds it. False if there is no board to ask."""
        reached = False
        try:
            if self._board.exists():
                self._task_file = self._board.peek.overview()["task_file"]
                for buffer in buffers:
                    buffer.holds = diagnostics.hold_warnings(self._board, buffer.path)
                reached = True
        except Refusal as refusal:
            self._notices.report_trouble(refusal)
        for buffer in buffers:
            if (kind := self._kind_of(buffer.path)) != buffer.kind:
                buffer.reset(kind)
                self._checker.check(buffer)
        return reached

    def _kind_of(self, path: str) -> Kind | None:
        return "team" if path == TEAM_FILE else "tasks" if path == self._task_file else None

    def _watching(self) -> Work:
        while True:
            self._changed_meanwhile = False
            try:
                if self.identify(list(self._buffers.values())):
                    yield from self._catch_up()
                    self._notices.trouble = ""
            except Exception as error:
                self._notices.report_trouble(as_refusal(error))
            if self._notices.trouble.startswith(("store.", "server.")):
                yield _AFTER_TROUBLE
            else:
                yield _AFTER_CHANGE if self._changed_meanwhile else _POLL_EVERY

    def _catch_up(self) -> Work:
        cards, states = self._board.cards, self._member_states()
        for buffer in self._buffers.values():
            if buffer not in self._slices:
                self._checker.publish(buffer)
        yield from self._board.read_for({buffer.kind for buffer in self._buffers.values() if buffer.kind})
        if (self._board.cards is not cards and self._board.cards != cards) or self._member_states() != states:
            self._refresh_hints()
            for buffer in self._buffers.values():
                if buffer.kind == "tasks" and buffer.outline_is_current:
                    self._checker.check(buffer)
        self._on_board_read()

    def _member_states(self) -> list[tuple[str, str, str | None]]:
        return [(name, each["state"], each["paused_until"]) for name, each in self._board.members.items()]

    def _refresh_hints(self) -> None:
        workspace = self._router.client_capabilities.workspace
        if workspace and workspace.inlay_hint and workspace.inlay_hint.refresh_support:
            self._router.workspace_inlay_hint_refresh(None)
        if workspace and workspace.code_lens and workspace.code_lens.refresh_support:
            self._router.workspace_code_lens_refresh(None)
