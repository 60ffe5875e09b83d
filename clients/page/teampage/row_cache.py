"""The rows that a browser has drawn already, so that an update renders and sends only the others."""

from collections.abc import Callable

from markupsafe import Markup, escape


class RowCache:
    def __init__(self) -> None:
        self._before: dict[tuple[str, object], object] = {}
        self._now: dict[tuple[str, object], object] = {}
        self._circumstances: object = None

    def begin(self, circumstances: object) -> None:
        """Start an update. `circumstances` is whatever shapes a row besides its own data."""
        self._before, self._now = self._now if circumstances == self._circumstances else {}, {}
        self._circumstances = circumstances

    def row(self, place: str, key: object, data: object, caller: Callable[[], str]) -> str:
        """For a template's `call` block: the row, or a stand-in that tells the browser to keep the one that it has."""
        self._now[place, key] = data
        if self._before.get((place, key)) == data:
            return Markup(f'<li data-key="{escape(key)}" data-same></li>')
        return caller()
