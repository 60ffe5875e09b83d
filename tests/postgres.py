"""A PostgreSQL server of the tests' own, on loopback, in a temporary folder."""

import glob
import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg

from harness import eventually, program

PASSWORD = "lamp-oil-77"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Postgres:
    """Its collation is English, in which text does not sort by its bytes. Its URLs are an ordinary role's."""

    def __init__(self, durable=False):
        debian = sorted(glob.glob("/usr/lib/postgresql/*/bin/initdb"))
        self._programs = Path(debian[-1] if debian else program("initdb")).parent
        self._folder = Path(tempfile.mkdtemp(prefix="teamrpc-postgres-"))
        self._durable = durable
        self._numbers = itertools.count(1)
        self._process = None
        # It refuses to run as root.
        account = {"user": "postgres", "group": "postgres"} if os.geteuid() == 0 else {}
        self._run_as = {"cwd": self._folder, "env": {"LANG": "C.UTF-8"}, **account}
        (self._folder / "password").write_text(PASSWORD)
        if account:
            shutil.chown(self._folder, **account)
        options = "--username=admin --pwfile=password --auth=password --encoding=UTF8 --no-sync"
        english = "--locale-provider=icu --icu-locale=en-US"
        command = [self._programs / "initdb", "data", *options.split(), *english.split()]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **self._run_as)
        self.port = free_port()
        self.start()
        self.sql(f"CREATE ROLE team LOGIN PASSWORD '{PASSWORD}'")
        self.sql("CREATE DATABASE team OWNER team")

    def start(self):
        settings = {
            "listen_addresses": "127.0.0.1",
            "port": self.port,
            "unix_socket_directories": "",
            "max_connections": 200,
            "fsync": "on" if self._durable else "off",
        }
        command = [self._programs / "postgres", "-D", "data", *(f"--{key}={value}" for key, value in settings.items())]

        def answers():
            if not self._process or self._process.poll() is not None:
                with open(self._folder / "log", "ab") as log:
                    self._process = subprocess.Popen(command, stdout=log, stderr=log, **self._run_as)
            try:
                return self.sql("SELECT 1")
            except psycopg.OperationalError:
                return None

        eventually(answers, 90)

    def stop(self, crash=False):
        if self._process:
            self._process.send_signal(signal.SIGQUIT if crash else signal.SIGINT)
            self._process.wait()
            self._process = None

    def url(self, database="team", port=None):
        return f"postgresql://team:{PASSWORD}@127.0.0.1:{port or self.port}/{database}"

    def sql(self, statement, url=None):
        with psycopg.connect(url or self.url("postgres"), user="admin", autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def new_database(self):
        name = f"board{next(self._numbers)}"
        self.sql(f"CREATE DATABASE {name} OWNER team")
        return self.url(name)

    def drop_database(self, url):
        self.sql(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def use_tls(self):
        """Serve a certificate for `localhost`, which signs itself. Returns its path."""
        request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout data/server.key -out data/server.crt"
        subprocess.run([program("openssl"), *request.split()], check=True, capture_output=True, **self._run_as)
        self.sql("ALTER SYSTEM SET ssl = on")
        self.stop()
        self.start()
        return self._folder / "data/server.crt"

    @contextmanager
    def pooler(self, mode, **settings):
        """PgBouncer in front of it. Yields its port."""
        port = free_port()
        settings |= {"listen_addr": "127.0.0.1", "listen_port": port, "unix_socket_dir": "", "pool_mode": mode}
        settings |= {"auth_type": "plain", "auth_file": "users"}
        lines = "".join(f"{key} = {value}\n" for key, value in settings.items())
        (self._folder / "users").write_text(f'"team" "{PASSWORD}"\n')
        (self._folder / "pool.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={self.port}\n[pgbouncer]\n{lines}"
        )
        pgbouncer = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin") or program("pgbouncer")
        process = subprocess.Popen([pgbouncer, "--quiet", "pool.ini"], **self._run_as)

        def listens():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        try:
            eventually(listens)
            yield port
        finally:
            process.kill()
            process.wait()

    def close(self):
        self.stop(crash=True)
        shutil.rmtree(self._folder)
