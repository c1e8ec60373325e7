"""A throwaway PostgreSQL server, for machines that have its programs."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

# PostgreSQL and PgBouncer refuse to run as root.
UNPRIVILEGED = {"user": "nobody", "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
_USUAL_PLACES = ("usr/lib/postgresql/*/bin", "usr/pgsql-*/bin", "opt/homebrew/opt/postgresql*/bin")


def find_programs():
    """The directory of `initdb`, which distributions often keep off the PATH."""
    if on_path := shutil.which("initdb"):
        return Path(on_path).resolve().parent
    found = [place for pattern in _USUAL_PLACES for place in Path("/").glob(f"{pattern}/initdb")]
    return max(found).parent if found else None


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def unprivileged_directory(prefix):
    path = Path(tempfile.mkdtemp(prefix=prefix))
    if UNPRIVILEGED:
        shutil.chown(path, UNPRIVILEGED["user"])
    return path


class Cluster:
    """Has the C locale, a superuser `postgres`, and an ordinary role `ledger` with a database."""

    def __init__(self, **settings):
        self.programs = find_programs()
        self.directory = unprivileged_directory("ledger-postgres-")
        self.port = free_port()
        self.settings = {
            "port": self.port,
            "listen_addresses": "127.0.0.1",
            "unix_socket_directories": "''",
            "max_connections": 300,
            **settings,
        }
        self.url = f"postgresql://ledger@127.0.0.1:{self.port}/ledger"
        self.superuser_url = f"postgresql://postgres@127.0.0.1:{self.port}/postgres"

    def __enter__(self):
        self._run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C", "-N")
        self.start()
        for sql in ("CREATE ROLE ledger LOGIN CREATEDB", "CREATE DATABASE ledger OWNER ledger"):
            self._run("psql", "-X", self.superuser_url, "-c", sql)
        return self

    def __exit__(self, *_):
        if (self.directory / "data/postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self.directory)

    def start(self):
        options = " ".join(f"-c {name}={value}" for name, value in self.settings.items())
        self._run("pg_ctl", "start", "--wait", "--log", "server.log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "--mode", "immediate")

    def _run(self, program, *arguments):
        done = subprocess.run(
            [self.programs / program, *arguments],
            cwd=self.directory,
            env={"PGDATA": str(self.directory / "data"), "PATH": os.environ["PATH"]},
            capture_output=True,
            text=True,
            **UNPRIVILEGED,
        )
        if done.returncode:
            raise RuntimeError(f"{program} failed: {done.stderr}")
