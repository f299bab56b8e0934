"""A real PostgreSQL on loopback, and an empty database of either kind for each test."""

import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg

from support import need


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def programs():
    """Debian keeps them off the PATH."""
    if installed := sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")):
        return installed[-1].parent
    need("initdb")
    return Path(shutil.which("initdb")).parent


class Postgres:
    def __init__(self, folder, *, is_durable):
        self._folder, self._programs, self.port = folder, programs(), free_port()
        self._options = f"-h 127.0.0.1 -p {self.port} -k '' -c max_connections=200"
        self._options += "" if is_durable else " -c fsync=off"
        # It refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(folder, self._user)
        # Not the C locale, in which an order that differs from SQLite's would go unseen.
        locale = ("--no-locale", "--locale-provider=icu", "--icu-locale=en-US")
        self._run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync", *locale)

    def _run(self, program, *arguments):
        command = [self._programs / program, "-D", self._folder / "data", *arguments]
        subprocess.run(command, user=self._user, cwd="/", check=True, capture_output=True)

    def start(self):
        self._run("pg_ctl", "-l", self._folder / "log", "-w", "-o", self._options, "start")

    def stop(self):
        self._run("pg_ctl", "-m", "immediate", "stop")

    def url(self, name):
        return f"postgresql://postgres@127.0.0.1:{self.port}/{name}"

    def _execute(self, statement):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    @contextmanager
    def database(self):
        name = f"test_{uuid.uuid4().hex}"
        self._execute(f"CREATE DATABASE {name}")
        try:
            yield self.url(name)
        finally:
            self._execute(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def running_postgres(*, is_durable=False):
    # Not under pytest's folder, which only its owner can enter.
    with tempfile.TemporaryDirectory(prefix="pensieve-postgres-") as folder:
        server = Postgres(Path(folder), is_durable=is_durable)
        server.start()
        try:
            yield server
        finally:
            server.stop()
