import getpass
import os
import shutil
import socket
import subprocess

import pytest

from harness import SERVER, eventually, program
from postgres import Postgres, free_port
from proxy import Proxy


@pytest.fixture
def shared(team, database):
    """The team, with its board in PostgreSQL."""
    team.env["TEAM_STORE"] = database
    return team


@pytest.fixture
def own_postgres():
    """A server that the test may stop."""
    server = Postgres()
    yield server
    server.close()


@pytest.fixture
def proxy(postgres):
    proxy = Proxy(postgres.port)
    yield proxy
    proxy.close()


@pytest.fixture
def clone(team):
    """Makes a clone of the team's repository as it stands, by way of a bare `origin`."""
    origin = team.folder / "origin.git"

    def clone(name):
        if not origin.exists():
            team.git("add", ".agents")
            team.git("commit", "--quiet", "--allow-empty", "--message", "Add the team")
            team.git("clone", "--quiet", "--bare", ".", str(origin))
            team.git("remote", "add", "origin", str(origin))
        team.git("clone", "--quiet", str(origin), str(team.folder / name))
        return team.folder / name

    return clone


@pytest.fixture(scope="session")
def sshd(tmp_path_factory):
    """OpenSSH on loopback, for this user and a key of its own. Yields its folder and its port."""
    folder, port = tmp_path_factory.mktemp("sshd"), free_port()
    for key in ("host", "user"):
        subprocess.run([program("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
    (folder / "known").write_text(f"box {(folder / 'host.pub').read_text()}")
    (folder / "config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nAuthorizedKeysFile {folder}/user.pub\n"
        f"SetEnv HOME={folder} TEAM_MACHINE=box\nPidFile none\nStrictModes no\nUsePAM no\nPermitUserRC no\n"
        "PasswordAuthentication no\nKbdInteractiveAuthentication no\n"
    )
    command = [shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin") or program("sshd"), "-D", "-e"]
    with open(folder / "log", "wb") as log:
        process = subprocess.Popen([*command, "-f", folder / "config"], env={}, stderr=log)

    def listens():
        assert process.poll() is None, (folder / "log").read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    eventually(listens)
    yield folder, port
    process.terminate()
    process.wait()


@pytest.fixture
def ssh(team, sshd):
    """A link to `box`, the machine that has the team's repository. `command` starts the server there."""
    folder, port = sshd
    link = Proxy(port)
    (team.folder / "ssh").write_text(
        f"Host box\nHostName 127.0.0.1\nPort {link.port}\nUser {getpass.getuser()}\nIdentityFile {folder}/user\n"
        f"IdentitiesOnly yes\nIdentityAgent none\nHostKeyAlias box\nUserKnownHostsFile {folder}/known\nBatchMode yes\n"
        "KexAlgorithms curve25519-sha256\n"
    )
    link.command = f"{program('ssh')} -F {team.folder}/ssh box {SERVER} --root {team.root}"
    yield link
    link.close()
