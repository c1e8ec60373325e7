"""A throwaway PostgreSQL server, for machines that have its programs."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

# PostgreSQL and PgBouncer refuse to run as root.
UNPRIVILEGED = {"user": "nobody", "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
_USUAL_PLACES = ("usr/lib/postgresql/*/bin", "usr/pgsql-*/bin", "opt/homebrew/opt/postgresql*/bin")
_ACCESS = """
host all +with_password 127.0.0.1/32 scram-sha-256
host all all 127.0.0.1/32 trust
"""
_PGBOUNCER = """
[databases]
* = host=127.0.0.1 port={server_port} user=ledger
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = {size}
"""


def find_programs():
    """The directory of `initdb`, which distributions often keep off the PATH."""
    if on_path := shutil.which("initdb"):
        return Path(on_path).resolve().parent
    found = [place for pattern in _USUAL_PLACES for place in Path("/").glob(f"{pattern}/initdb")]
    return max(found).parent if found else None


def find_pgbouncer():
    return shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")


def need(program, name):
    """The program that was found. Without it the test is skipped, or under CI fails."""
    if not program:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{name} is missing")
    return program


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def unprivileged_directory(prefix):
    path = Path(tempfile.mkdtemp(prefix=prefix))
    if UNPRIVILEGED:
        shutil.chown(path, UNPRIVILEGED["user"])
    return path


class Cluster:
    """Has the C locale, a superuser `postgres`, and an ordinary role `ledger` with a database.

    Only members of the role `with_password` are asked for one.
    """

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
        (self.directory / "data/pg_hba.conf").write_text(_ACCESS)
        self.start()
        self._sql("CREATE ROLE with_password; CREATE ROLE ledger LOGIN CREATEDB")
        self._sql("CREATE DATABASE ledger OWNER ledger")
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

    @contextmanager
    def frozen(self):
        """The server keeps its connections and answers on none, as when its machine is gone."""
        postmaster = (self.directory / "data/postmaster.pid").read_text().split()[0]
        children = self._sql("SELECT pid FROM pg_stat_activity WHERE pid <> pg_backend_pid()")

        def signal_all(number):
            for pid in [postmaster, *children.split()]:
                with suppress(ProcessLookupError):
                    os.kill(int(pid), number)

        signal_all(signal.SIGSTOP)
        try:
            yield
        finally:
            signal_all(signal.SIGCONT)

    @contextmanager
    def pooler(self, url, *, server_connections):
        """The URL by way of a PgBouncer in transaction mode."""
        program, port = need(find_pgbouncer(), "PgBouncer"), free_port()
        (self.directory / "pgbouncer.ini").write_text(
            _PGBOUNCER.format(server_port=self.port, port=port, size=server_connections)
        )
        process = subprocess.Popen(
            [program, "--quiet", "pgbouncer.ini"], cwd=self.directory, **UNPRIVILEGED
        )
        try:
            while not _listens(port):
                assert process.poll() is None, "PgBouncer did not start"
                time.sleep(0.02)
            yield url.replace(f":{self.port}/", f":{port}/")
        finally:
            process.kill()
            process.wait()

    def _sql(self, statement):
        return self._run("psql", "-XAt", self.superuser_url, "-c", statement)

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
        return done.stdout
