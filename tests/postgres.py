"""A PostgreSQL server of the tests' own, on loopback, in a temporary folder."""

import glob
import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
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

    def close(self):
        self.stop(crash=True)
        shutil.rmtree(self._folder)
