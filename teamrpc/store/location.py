"""Which store a checkout uses."""

import os
import time
from collections.abc import Callable, Mapping

from teamrpc.checkout import TEAM_FILE, Checkout
from teamrpc.refusal import Refusal
from teamrpc.store.base import Store


class Location:
    def __init__(self, checkout: Checkout, environ: Mapping[str, str], clock: Callable[[], float] = time.time) -> None:
        chosen = environ.get("TEAM_STORE", "")
        if "://" in chosen:
            raise Refusal("store.address", "TEAM_STORE is not a folder", "set it to a folder, or unset it")
        self._top = checkout.main or checkout.root
        self._clock = clock
        self.in_repository = not chosen
        self.folder = os.path.join(self._top, os.path.expanduser(chosen)) if chosen else f"{checkout.common_dir}/team"

    def has_team(self) -> bool:
        """Whether anybody has set a team up here. Looking at a repository that has none leaves no trace in it."""
        places = (f"{self.folder}/board.db", f"{self._top}/{TEAM_FILE}")
        return not self.in_repository or any(os.path.exists(place) for place in places)

    def open(self) -> Store:
        from teamrpc.store.sqlite import SQLite

        return SQLite(self.folder, self._clock)

    def open_empty(self) -> Store:
        from teamrpc.store.sqlite import SQLite

        return SQLite(None, self._clock)
