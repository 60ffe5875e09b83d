"""`team connect`: where this clone's board is, saved so that every shell, hook and editor agrees."""

import os
import shlex
from typing import Annotated, TypedDict

from teamclient import Client
from teamrpc.engine import saved_connections
from teamrpc.engine.location import Location
from teamrpc.protocol.refusal import Invalid, Refusal
from teamrpc.protocol.remedies import run
from teamrpc.store.postgres import url as database_url
from teamrpc.workspace.checkout import OWN_STORE, TEAM_FILE, TEAM_KEY
from teamshell.shell import Shell


class ConnectParams(TypedDict, total=False):
    store: Annotated[
        str, "a postgresql:// URL or a folder; `-` reads it from stdin, which keeps a password out of the history"
    ]
    server: Annotated[
        str, 'a command that starts `teamrpc` where the board is, such as "ssh box teamrpc --root /srv/beacon"'
    ]
    here: Annotated[bool, "keep the board in this clone, though the team file says `store: remote`"]
    forget: Annotated[bool, "go back to the clone's own board"]


def connect(shell: Shell, params: ConnectParams) -> None:
    checkout = shell.checkout
    if len(params) > 1 or not all(value and str(value).strip() for value in params.values()):
        raise Invalid("connect.invocation", "give one of a store, a server, --here and --forget")
    if params:
        chosen = _chosen(shell, params)
        if chosen:
            _try_out(shell, chosen)
        saved_connections.save(checkout, os.environ, chosen)
    if not saved_connections.choice(checkout, os.environ) and (doubt := saved_connections.doubt(checkout, os.environ)):
        raise doubt
    in_force = {key: _shown(key, value) for key, value in saved_connections.choice(checkout, os.environ).items()}
    variables = [f"TEAM_{key.upper()}" for key in saved_connections.choice(None, os.environ)]
    kind = "server" if "server" in in_force else "store"
    where = in_force.get(kind, f"{checkout.common_dir}/{OWN_STORE}")
    source = " and ".join(variables) or (saved_connections.path(os.environ) if in_force else None)
    warnings = [f"{source} is set here, and overrides what is saved"] if params and variables else []
    if "store" in params or "server" in params:
        warnings += _left_behind(shell, where)
    shell.report(
        {"store": None, "server": None, kind: where, "source": source, **({"warnings": warnings} if warnings else {})},
        lambda: [f"{kind}: {where}", f"set in {source}" if source else "not connected; this clone keeps its own board"],
    )


def _chosen(shell: Shell, params: ConnectParams) -> dict[str, str]:
    if "server" in params:
        return {"server": params["server"].strip()}
    if params.get("here"):
        return {"store": f"{shell.checkout.common_dir}/{OWN_STORE}"}
    if not (store := params.get("store", "").strip()):
        return {}
    if database_url.is_database(store):
        return {"store": store}
    if not os.path.isdir(folder := os.path.abspath(os.path.expanduser(store))):
        repair = 'for a command: team connect server "ssh …"; for a folder: make it first'
        raise Invalid("connect.store", "that is neither a postgresql:// URL nor a folder", repair)
    return {"store": folder}


def _try_out(shell: Shell, chosen: dict[str, str]) -> None:
    """Read the board once, so that a place that does not answer is never saved. A new board gets this clone as home."""
    environ = {**os.environ, "TEAM_STORE": chosen.get("store", ""), "TEAM_SERVER": chosen.get("server", "")}
    if not Location(shell.checkout, environ).has_team():
        raise Refusal(
            "connect.file", f"a shared store finds the team by {TEAM_FILE}, which is not there", run("team init")
        )
    key = f"{shell.checkout.common_dir}/{TEAM_KEY}"
    had_key = os.path.exists(key)
    try:
        with Client(shell.checkout.root, anonymous=True, transient=True, environ=environ) as client:
            client.typed.list(limit=1)
    except Refusal:
        if not had_key and os.path.exists(key):
            os.unlink(key)  # Left there, it would tell later commands that this clone's board is in a database.
        raise


def _shown(kind: str, value: str) -> str:
    words = value.split(" ") if kind == "server" else [value]
    return " ".join(database_url.without_password(word) if database_url.is_database(word) else word for word in words)


def _left_behind(shell: Shell, where: str) -> list[str]:
    own = f"{shell.checkout.common_dir}/{OWN_STORE}"
    if where == own or not os.path.exists(f"{own}/board.db"):
        return []
    command = f"TEAM_STORE={shlex.quote(own)} team export | team import"
    return [f"this clone's own board stays where it is; to bring it along: {command}"]
