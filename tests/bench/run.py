"""The whole benchmark: `python3 tests/bench/run.py [SCRIPT [PART...]]`. It needs Linux, npm, and Taskwarrior.

It installs this checkout as a wheel, with its bytecode, the first release, and the peers by name. Then it runs the
scripts of this folder in a network namespace that holds only loopback, so that no peer can call home.
Those that time agent hosts, Neovim, Chromium or PostgreSQL need the programs that `.ci/run` installs.
"""

import fcntl
import os
import platform
import shutil
import socket
import struct
import subprocess
import sys
from pathlib import Path

BENCH = Path(__file__).resolve().parent
TOOLS = Path(os.environ.get("BENCH_TOOLS", Path.home() / ".cache/teamrpc-bench"))
CI_TOOLS = Path(os.environ.get("CI_TOOLS", Path.home() / ".cache/teamrpc-ci"))
PYTHON_PEERS = ["hcom==0.7.31", "clawteam==0.2.0", "mergetrain==3.7.1"]
NPM_PEERS = ["backlog.md@1.52.0"]
RELEASE = "b5f53fe"
NOT_SCRIPTS = ("run", "timing", "contenders", "host_sessions")


def run(*command, **options):
    return subprocess.run([str(word) for word in command], check=True, **options)


def pip(environment, *arguments):
    if not environment.exists():
        run(sys.executable, "-m", "venv", environment)
    run(environment / "bin/pip", "install", "--quiet", *arguments)


def install():
    pip(TOOLS / "peers", *PYTHON_PEERS)
    if not (TOOLS / "peers/node_modules").exists():
        run("npm", "install", "--silent", "--ignore-scripts", "--prefix", TOOLS / "peers", *NPM_PEERS)
    if not shutil.which("task"):
        run(*(["sudo"] if os.geteuid() else []), "apt-get", "install", "-y", "taskwarrior")
    if not (TOOLS / "release/bin/team").exists():
        run("git", "archive", "--prefix=release/", "--output", TOOLS / "release.tar", RELEASE, cwd=BENCH.parent.parent)
        pip(TOOLS / "release", f"{TOOLS}/release.tar[postgres]")
    pip(TOOLS / "ours", f"{BENCH.parent.parent}[test]")


def bring_loopback_up():
    set_flags, up_and_running = 0x8914, 0x41
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, set_flags, struct.pack("16sH14x", b"lo", up_and_running))


def measure(arguments):
    taskwarrior = run("task", "--version", capture_output=True, text=True).stdout.strip()
    print(f"{os.cpu_count()} {platform.machine()} cores, Python {platform.python_version()}.", end=" ")
    print(f"Peers: {', '.join(PYTHON_PEERS + NPM_PEERS)}, Taskwarrior {taskwarrior}.", flush=True)
    scripts = arguments[:1] or sorted(path.stem for path in BENCH.glob("*.py") if path.stem not in NOT_SCRIPTS)
    environ = {**os.environ, "BENCH_PEERS": str(TOOLS / "peers"), "BENCH_RELEASE": str(TOOLS / "release")}
    environ["PATH"] += f"{os.pathsep}{CI_TOOLS / 'bin'}"
    failed = []
    for script in scripts:
        print(f"\n## {script}", flush=True)
        if subprocess.call([TOOLS / "ours/bin/python", BENCH / f"{script}.py", *arguments[1:]], env=environ):
            failed.append(script)
    if failed:
        sys.exit(f"These failed: {', '.join(failed)}. If a program is missing, .ci/run installs it.")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--inside"]:
        bring_loopback_up()
        measure(sys.argv[2:])
    else:
        install()
        unprivileged = ["--map-current-user", "--keep-caps"] if os.geteuid() else []
        os.execvp("unshare", ["unshare", "--net", *unprivileged, sys.executable, __file__, "--inside", *sys.argv[1:]])
