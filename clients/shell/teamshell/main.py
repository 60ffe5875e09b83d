"""The `team` program. Start-up is nearly all of its cost, so it imports only what the one command needs."""

import gc
import os
import sys


def main() -> None:
    gc.set_threshold(50_000)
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
    from teamrpc.protocol.refusal import Invalid, Refusal, did_you_mean
    from teamshell import catalog, grammar
    from teamshell.shell import Shell

    if words[:1] == ["--json"] and words[1:2] and words[1] in catalog.names():
        words = [words[1], words[0], *words[2:]]
    if words[:1] in (["--help"], ["-h"], ["help"], ["--version"]):
        from teamshell import help

        return help.overview(words)
    name, rest = (words[0], words[1:]) if words and not words[0].startswith("-") else ("round", words)
    shell = Shell(name, as_json="--json" in rest)
    try:
        if name not in catalog.names():
            raise Invalid("team.invocation", f"no such command{did_you_mean(name, catalog.names())}", "team --help")
        command = catalog.Command(name)
        if name == "next" and shell.as_json and {"--wait", "--wait=true", "wait"} & set(rest):
            shell.as_json = False
            raise Invalid("next.invocation", "--wait and --json can't be used together")
        params = grammar.parse(name, command.params, rest)
        shell.as_json = params.pop("json", False)
        if params.pop("help", False):
            from teamshell import help

            return help.of_command(command)
        if identity.mode(os.environ) == "plan" and command.acts:
            from teamrpc.protocol.refusal import in_plan_mode

            raise in_plan_mode(name)  # before a verify command runs, or a file is written
        return command.run(shell, params) or 0
    except Refusal as refusal:
        return shell.refuse(refusal)
    finally:
        shell.close()
