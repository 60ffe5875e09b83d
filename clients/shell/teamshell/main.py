"""The `team` program. Start-up is nearly all of its cost, so it imports only what the one command needs."""

import gc
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, SourceFileLoader
from io import FileIO
from types import ModuleType

_OWN_PACKAGES = ("teamrpc.", "teamshell.", "teamclient.", "teamagents.")


class _Loader(SourceFileLoader):
    def get_data(self, path: str) -> bytes:
        """Without a buffered file, which for some seventy modules costs a command 1 ms."""
        with FileIO(path) as file:
            return file.readall()

    def exec_module(self, module: ModuleType) -> None:
        module.__file__ = self.path
        super().exec_module(module)


class _OwnModules:
    """Finds our modules by their names. Python's own search lists every folder, which costs a command 2 ms."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if path and name.startswith(_OWN_PACKAGES):
            stem = f"{path[0]}/{name.rpartition('.')[2]}"
            for file, folders in ((f"{stem}.py", None), (f"{stem}/__init__.py", [stem])):
                if os.access(file, os.R_OK):
                    spec = ModuleSpec(name, _Loader(name, file), origin=file)
                    spec.submodule_search_locations = folders
                    return spec
        return None


def main() -> None:
    gc.set_threshold(50_000)
    sys.meta_path.insert(0, _OwnModules)
    if None in (sys.stdin, sys.stdout, sys.stderr):
        from teamrpc.protocol import streams

        streams.open_missing()
    try:
        code = run(sys.argv[1:])
        sys.stdout.flush()
        sys.stderr.flush()
    except KeyboardInterrupt:
        code = 130
    except BrokenPipeError:
        code = 141
    except OSError as error:  # such as a full disk under the output
        code = 1
        try:
            print(f"team: {error}", file=sys.stderr, flush=True)
        except OSError:
            pass
    os._exit(code)  # Everything is closed and synced; tearing the interpreter down would only take time.


def run(words: list[str]) -> int:
    from teamrpc.protocol import identity
    from teamrpc.protocol.refusal import Invalid, Refusal, did_you_mean, in_plan_mode
    from teamshell import grammar
    from teamshell.catalog import COMMANDS
    from teamshell.shell import Shell

    if words[:1] == ["--json"] and words[1:2] and words[1] in COMMANDS:
        words = [words[1], words[0], *words[2:]]
    if words[:1] in (["--help"], ["-h"], ["help"], ["--version"]):
        return _explain(words)
    name, rest = (words[0], words[1:]) if words and not words[0].startswith("-") else ("round", words)
    shell = Shell(name, "--json" in rest, COMMANDS)
    try:
        if not (command := COMMANDS.get(name)):
            raise Invalid(
                "team.invocation", f"no such command{did_you_mean(name, COMMANDS)}", {"command": "team --help"}
            )
        params = grammar.parse(command, rest)
        shell.as_json = bool(params.pop("json", False))
        if params.pop("help", False):
            return _explain(["help", name])
        if command.acts and identity.mode(os.environ) == "plan":
            raise in_plan_mode(name)
        return (command.function or Shell.call_and_print)(shell, params) or 0
    except Refusal as refusal:
        return shell.refuse(refusal)
    finally:
        shell.close()


def _explain(words: list[str]) -> int:
    from teamrpc import __version__
    from teamshell import catalog, help

    if words[0] == "--version":
        print(f"team {__version__}")
    elif words[1:2] and words[1] in catalog.COMMANDS:
        help.of_command(catalog.COMMANDS[words[1]])
    else:
        help.overview(catalog.GROUPS)
    return 0
