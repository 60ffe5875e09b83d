"""Fuzz our parsers with atheris: `pip install atheris`, then `python tests/fuzz/run.py [--seconds 20] [TARGET...]`.

A failing input is printed. Mend the parser, and add the input to FOUND in test_targets.py.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import atheris

sys.path[0] = str(Path(__file__).parent.parent)

with atheris.instrument_imports(include=["teamrpc", "teamshell", "teamagents"]):
    from fuzz.targets import TARGETS


def fuzz(name, seconds, folder):
    function, seeds = TARGETS[name]
    for number, seed in enumerate(seeds):
        (Path(folder) / str(number)).write_bytes(seed)
    options = [f"-max_total_time={seconds}", "-max_len=1000", "-timeout=10", f"-artifact_prefix={folder}/found-"]
    atheris.Setup([sys.argv[0], folder, *options], function)
    atheris.Fuzz()


def passes(name, seconds):
    """libFuzzer ends the process that it runs in, so each target gets its own."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, __file__, name, "--seconds", str(seconds), "--corpus", folder]
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")
        print(f"{name}: {done.stdout[-2500:] if done.returncode else done.stdout.splitlines()[-1]}", flush=True)
        for found in Path(folder).glob("found-*"):
            print(f"{name} fails on {found.read_bytes()!r}", flush=True)
    return done.returncode == 0


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("targets", nargs="*", help=", ".join(TARGETS))
parser.add_argument("--seconds", type=int, default=20, help="for each target")
parser.add_argument("--corpus", help="run one target, and keep its inputs in this folder")
arguments = parser.parse_args()
if unknown := set(arguments.targets) - set(TARGETS):
    parser.error(f"no such target: {', '.join(unknown)}")
if arguments.corpus:
    fuzz(arguments.targets[0], arguments.seconds, arguments.corpus)
sys.exit(sum(not passes(name, arguments.seconds) for name in arguments.targets or TARGETS))
