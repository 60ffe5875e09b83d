"""Which store a checkout uses."""

import os
import time
from collections.abc import Callable, Mapping

from teamrpc.engine import saved_connections
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.remedies import run
from teamrpc.store.base import Store
from teamrpc.workspace.checkout import CLONE_FILE, OWN_STORE, TEAM_KEY, Checkout


class Location:
    def __init__(self, checkout: Checkout, environ: Mapping[str, str], clock: Callable[[], float] = time.time) -> None:
        choice = saved_connections.choice(checkout, environ)
        chosen = choice.get("store", "")
        self._checkout = checkout
        self._environ = environ
        self._clock = clock
        self.server = choice.get("server")
        """The command that reaches the board, if this process is not to open the store itself."""
        self.url = chosen if chosen and _is_database(chosen) else None
        self.in_repository = not chosen
        self.folder = f"{checkout.common_dir}/{OWN_STORE}"
        if chosen and not self.url:
            self.folder = os.path.join(checkout.main or checkout.root, os.path.expanduser(chosen))

    def has_team(self) -> bool:
        """Whether anybody has set a team up here. Looking at a repository that has none leaves no trace in it."""
        if self.url:
            traces = (f"{self._checkout.common_dir}/{name}" for name in (TEAM_KEY, CLONE_FILE))
            return any(map(os.path.exists, traces)) or self._checkout.has_team_file()
        return bool(self.server) or not self.in_repository or self._checkout.has_team()

    def _require_no_other_board(self) -> None:
        """Before the clone's own board, or an empty one, is used: refuse if the right one may be elsewhere."""
        if self.in_repository and (doubt := saved_connections.doubt(self._checkout, self._environ)):
            raise doubt
        around = None if self.has_team() else self._checkout.around()
        while around:
            if around.has_team():
                message = f"this repository has no team, and lies inside {around.root}, which has one"
                raise Refusal("store.nested", message, f"cd {around.root}", "for a team of its own, `team init`")
            around = around.around()

    def _has_board(self) -> bool:
        return os.path.exists(f"{self.folder}/board.db")

    def open(self, command: str = "team") -> Store:
        if self.server:
            message = "this clone reaches its board through a server, so this process cannot open it"
            raise Refusal("store.server", message, "start teamrpc in the clone's folder, with no --root")
        self._require_no_other_board()
        if self.url:
            return self._open_database(self.url, command)
        if self.in_repository and not self._has_board():
            from teamrpc.sources.files import team_key

            if team_key.is_remote(self._checkout):
                raise not_connected()
        if not self.in_repository:
            self._checkout.introduce()
        from teamrpc.store.sqlite.driver import SQLite

        return SQLite(self.folder, self._clock)

    def _open_database(self, url: str, command: str) -> Store:
        from teamrpc.sources.files import team_key
        from teamrpc.store.postgres import url as database_url

        database_url.check(url)
        team = team_key.project_and_session(self._checkout, command)
        self._checkout.introduce()
        try:
            from teamrpc.store.postgres.driver import PostgreSQL
        except ImportError as error:
            message = f"a postgresql:// store needs psycopg: {error}"
            raise Refusal("store.driver", message, run("pip install 'psycopg[binary]'")) from None
        return PostgreSQL(url, team, None if self._clock is time.time else self._clock)

    def open_empty(self) -> Store:
        from teamrpc.store.sqlite.driver import SQLite

        self._require_no_other_board()
        return SQLite(None, self._clock)


def _is_database(store: str) -> bool:
    from teamrpc.store.postgres import url

    return url.is_database(store)


def not_connected() -> Refusal:
    message = "the team file says `store: remote`, and this clone is not connected to the team's board"
    return Refusal("store.remote", message, run("team connect postgresql://…"), run("team connect server 'ssh …'"))
