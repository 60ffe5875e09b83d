"""The rows that a browser has already, so that an update renders and sends only the others."""

from collections.abc import Callable

from markupsafe import Markup, escape


class RowCache:
    def __init__(self) -> None:
        self._previous: dict[tuple[str, object], object] = {}
        self._current: dict[tuple[str, object], object] = {}
        self._context: object = None

    def begin(self, context: object) -> None:
        """Start an update. `context` is whatever affects rows besides their own data; if it changes, all are sent."""
        self._previous, self._current = self._current if context == self._context else {}, {}
        self._context = context

    def row(self, section: str, key: object, data: object, caller: Callable[[], str]) -> str:
        """For a template's `call` block: the row, or a stand-in that tells the browser to keep the one that it has."""
        self._current[section, key] = data
        if self._previous.get((section, key)) == data:
            return Markup(f'<li data-key="{escape(key)}" data-same></li>')
        return caller()
