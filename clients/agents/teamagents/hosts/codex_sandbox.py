"""Which folders Codex's sandbox lets a shell write.

Codex has two ways to say so. If `default_permissions` names a profile, that profile alone counts. Otherwise
`sandbox_mode` does, with the list at `sandbox_workspace_write.writable_roots`.
"""

import json
import os
import tomllib
from collections.abc import Callable, Iterator
from itertools import pairwise

from teamagents.hosts.records import field
from teamagents.hosts.settings import Access, Setting, WritableFolders
from teamrpc.protocol.refusal import Refusal
from teamrpc.workspace.checkout import Checkout, inside

Table = dict[str, object]

_ROOTS = "sandbox_workspace_write.writable_roots"
_NO_SANDBOX_FLAGS = ("--yolo", "--dangerously-bypass-approvals-and-sandbox")


class Config:
    """Codex's settings for a session in `folder`, launched with these `words`."""

    def __init__(self, codex_home: str, folder: str | None = None, words: list[str] | None = None) -> None:
        self.path = f"{codex_home}/config.toml"
        self._layers = [_read(self.path)]
        self._layers += [_read(f"{codex_home}/{name}.config.toml") for name in _option(words, "-p", "--profile")]
        self._layers += [_read(f"{each}/.codex/config.toml") for each in self._project_folders(folder)]
        self._layers += [_override(each) for each in _option(words, "-c", "--config")]
        modes = list(_option(words, "-s", "--sandbox"))
        modes += ["danger-full-access" for word in words or () if word in _NO_SANDBOX_FLAGS]
        self._layers += [{"sandbox_mode": mode, "default_permissions": False} for mode in modes]

    def _project_folders(self, folder: str | None) -> list[str]:
        """From the checkout's root down to `folder`. Codex reads a project's settings only if it is trusted."""
        checkout = Checkout.find(folder) if folder else None
        if not folder or not checkout:
            return []
        levels = (self.get("projects", each or "", "trust_level") for each in (folder, checkout.root, checkout.main))
        if next(filter(None, levels), None) != "trusted":
            return []
        below = (inside(checkout.root, os.path.realpath(folder)) or ".").split("/")
        return [os.path.join(checkout.root, *below[:depth]) for depth in range(len(below) + 1)]

    def get(self, *keys: str) -> object:
        """The value in the last layer that has one."""
        values = (field(layer, *keys) for layer in reversed(self._layers))
        return next((value for value in values if value is not None), None)

    @property
    def profile(self) -> str | None:
        """Codex's own profiles begin with a colon, and cannot be added to."""
        return name if isinstance(name := self.get("default_permissions"), str) else None

    @property
    def mode(self) -> object:
        return self.profile.removeprefix(":") if self.profile else self.get("sandbox_mode")

    @property
    def roots(self) -> list[object]:
        return roots if isinstance(roots := self.get(*_ROOTS.split(".")), list) else []


def _read(path: str) -> Table:
    try:
        with open(path, encoding="utf-8-sig") as file:
            return tomllib.loads(file.read())
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError) as error:
        raise Refusal("setup.file", f"{path} cannot be read ({error})", "mend the file") from None


def _option(words: list[str] | None, short: str, long: str) -> Iterator[str]:
    for before, word in pairwise(words or ()):
        if before in (short, long):
            yield word
        elif word.startswith(f"{long}="):
            yield word.partition("=")[2]


def _override(text: str) -> Table:
    """`-c KEY=VALUE`. Codex takes a value that is not TOML for a string."""
    key, _, value = text.partition("=")
    for line in (text, f"{key}={_toml(value)}"):
        try:
            return tomllib.loads(line)
        except ValueError:
            pass
    return {}


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_toml(key)}={_toml(each)}" for key, each in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)


def store_settings(config: Config) -> Iterator[Setting]:
    yield WritableFolders(config.path, _ROOTS)
    if config.profile and not config.profile.startswith(":"):
        yield WritableFolders(config.path, ("permissions", config.profile, "filesystem"), "write")


def obstacle(config: Config, store: str) -> Refusal | None:
    """Why the shell cannot write the store, though `team setup` has been run."""
    profile = config.profile
    if config.mode == "danger-full-access":
        return None
    if profile and profile.startswith(":"):
        cause = f"`default_permissions` is {profile}, to which no folder can be added"
        repair = f'name a profile of your own there, with `extends = "{profile}"`, then: team setup codex'
    elif profile:
        if config.get("permissions", profile, "filesystem", store) == "write":
            return None
        cause = f"`default_permissions` is {profile}, which lacks it"
        repair = f'add `{_toml(store)} = "write"` under [permissions.{profile}.filesystem]'
    elif config.mode == "read-only":
        cause, repair = "`sandbox_mode` is read-only", 'set it to "workspace-write"'
    elif store in config.roots:
        return None
    else:
        cause, repair = f"this project has its own `{_ROOTS}`", f"add {store} to it in .codex/config.toml"
    return Refusal("setup.sandbox", f"codex's sandbox cannot write the store: {cause}", repair)


def options(config: Config, make_access: Callable[[], Access]) -> list[str]:
    """The options that give one session this access, and leave a read-only session read-only.

    `--add-dir` would be simpler, but with it Codex refuses to start in a folder that it does not trust yet.
    """
    if config.mode in ("read-only", "danger-full-access"):
        return []
    roots = writable_roots(make_access())
    overrides: Table = {_ROOTS: config.roots + [each for each in roots if each not in config.roots]}
    added = {"workspace_roots": dict.fromkeys(roots, True)}
    if config.profile == ":workspace":
        overrides |= {"default_permissions": "team-seat", "permissions.team-seat": {"extends": ":workspace", **added}}
    elif config.profile and not config.profile.startswith(":"):
        overrides["permissions"] = {config.profile: added}
    return [word for key, value in overrides.items() for word in ("-c", f"{key}={_toml(value)}")]


def writable_roots(access: Access) -> list[str]:
    return access.writable + [_protecting(path, access.scratch) for path in access.read_only]


def _protecting(path: str, scratch: str) -> str:
    """Make an empty folder which, as a writable root, keeps `path` read-only.

    Codex has no list of read-only paths, but it protects whatever the `.git` file of a writable root points to.
    """
    folder = f"{scratch}/{os.path.basename(path)}"
    os.makedirs(folder, exist_ok=True)
    with open(f"{folder}/.git", "w") as file:
        file.write(f"gitdir: {path}\n")
    return folder
