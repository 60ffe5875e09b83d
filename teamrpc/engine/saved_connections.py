"""What `team connect` has saved for each clone.

It is under the user's home, where no commit and no sandboxed agent can change it. XDG_CONFIG_HOME is not followed,
since agent hosts do not pass it to hooks and servers, and every process must find the same file.

An entry is found by the clone's path. The clone notes that path too, so that a move, another user's home or a new clone
in the same place is noticed, and nobody is quietly given another board.
"""

import json
import os
from collections.abc import Mapping

from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.remedies import run
from teamrpc.workspace.checkout import CONNECTED, OWN_STORE, TEAM_KEY, Checkout
from teamrpc.workspace.file_stamp import text_of


def path(environ: Mapping[str, str]) -> str:
    return f"{environ.get('HOME') or os.path.expanduser('~')}/.config/teamrpc/connections.json"


def _load(file_path: str) -> dict[str, dict[str, str]]:
    try:
        with open(file_path, "rb") as file:
            clones = json.load(file)
        if all(isinstance(value, str) for choice in clones.values() for value in choice.values()):
            return dict(clones)
        why = "it is not as `team connect` wrote it"
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        why = f"{error.strerror}"
    except (ValueError, AttributeError):
        why = "it is not as `team connect` wrote it"
    raise Refusal(
        "connect.file", f"{file_path} cannot be read: {why}", "mend it, or remove it and `team connect` again"
    )


def choice(checkout: Checkout | None, environ: Mapping[str, str]) -> dict[str, str]:
    """The `store` or `server` to use. TEAM_STORE or TEAM_SERVER overrides all that is saved."""
    given = {key: value for key in ("store", "server") if (value := environ.get(f"TEAM_{key.upper()}", "").strip())}
    if given or not checkout:
        return given
    entry = _load(path(environ)).get(checkout.common_dir, {})
    if entry and checkout.common_dir not in _noted_paths(checkout):
        if "noted" in entry or _noted_paths(checkout):
            return {}  # It was saved for another clone that was here.
        try:
            _note(checkout)  # An earlier release saved it.
        except OSError:
            pass  # A sandbox may forbid the write.
    return {key: value for key, value in entry.items() if key != "noted"}


def _noted_paths(checkout: Checkout) -> list[str]:
    return text_of(f"{checkout.common_dir}/{CONNECTED}").split("\0")[:-1]


def _note(checkout: Checkout) -> None:
    with open(f"{checkout.common_dir}/{CONNECTED}", "ab") as file:
        file.write(os.fsencode(f"{checkout.common_dir}\0"))


def doubt(checkout: Checkout, environ: Mapping[str, str]) -> Refusal | None:
    """For a clone with no choice in force: a refusal, if its team's board may be elsewhere than in the clone."""
    common_dir, saved = checkout.common_dir, _load(path(environ))
    if noted := _noted_paths(checkout):
        why = f"it was connected as {noted[-1]}, and {path(environ)} has nothing for it where it is now"
    elif common_dir in saved:
        why = "another clone in this place was connected"
    elif os.path.exists(f"{common_dir}/{TEAM_KEY}") and (
        not os.path.exists(f"{common_dir}/{OWN_STORE}/board.db") or not all(map(os.path.exists, saved))
    ):
        why = "it has used a database, and neither TEAM_STORE nor `team connect` names one now"
    else:
        return None
    return Refusal(
        "store.disconnected",
        f"this clone does not know where its board is: {why}",
        run("team connect postgresql://…"),
        run("team connect server 'ssh …'"),
        "for a board inside this clone, `team connect --forget`",
    )


def save(checkout: Checkout, environ: Mapping[str, str], chosen: dict[str, str]) -> None:
    """Save the clone's choice. An empty one removes its entry."""
    from teamrpc.protocol import disk
    from teamrpc.store.sqlite import write_lock

    file_path = path(environ)
    try:
        os.makedirs(os.path.dirname(file_path), 0o700, exist_ok=True)
        lock = write_lock.enter(f"{file_path}.lock", 10)
        try:
            clones = _load(file_path)
            clones.pop(checkout.common_dir, None)
            if chosen:
                clones[checkout.common_dir] = {**chosen, "noted": "yes"}
                if checkout.common_dir not in _noted_paths(checkout):
                    _note(checkout)
            with open(f"{file_path}.new", "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                print(json.dumps(clones, indent=2), file=file, flush=True)
                disk.flush(file.fileno())
            os.replace(f"{file_path}.new", file_path)
            for trace in () if chosen else (CONNECTED, TEAM_KEY):
                if os.path.exists(f"{checkout.common_dir}/{trace}"):
                    os.unlink(f"{checkout.common_dir}/{trace}")
        finally:
            os.close(lock)
    except OSError as error:
        message = f"{error.filename or file_path} cannot be written: {error.strerror}"
        raise Refusal("connect.file", message, "set TEAM_STORE") from None
