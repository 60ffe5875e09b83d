"""What `team connect` has saved for each clone.

It is under the user's home, where no commit and no sandboxed agent can change it. XDG_CONFIG_HOME is not followed,
since agent hosts do not pass it to hooks and servers, and every process must find the same file.
"""

import json
import os
from collections.abc import Mapping

from teamrpc.protocol.refusal import Refusal
from teamrpc.workspace.checkout import Checkout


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
    return given or (_load(path(environ)).get(checkout.common_dir, {}) if checkout else {})


def save(checkout: Checkout, environ: Mapping[str, str], chosen: dict[str, str]) -> None:
    """Save the clone's choice. An empty one removes its entry."""
    from teamrpc.store.sqlite import write_lock

    file_path = path(environ)
    try:
        os.makedirs(os.path.dirname(file_path), 0o700, exist_ok=True)
        lock = write_lock.enter(f"{file_path}.lock", 10)
        try:
            clones = {clone: each for clone, each in {**_load(file_path), checkout.common_dir: chosen}.items() if each}
            with open(f"{file_path}.new", "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                print(json.dumps(clones, indent=2), file=file, flush=True)
                os.fsync(file.fileno())
            os.replace(f"{file_path}.new", file_path)
        finally:
            os.close(lock)
    except OSError as error:
        raise Refusal("connect.file", f"{file_path} cannot be written: {error.strerror}", "set TEAM_STORE") from None
