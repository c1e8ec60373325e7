"""One server process for all these tests. The command is a client, so one database will do."""

import asyncio
import io
import logging
import re
import sys
from contextlib import closing
from subprocess import CompletedProcess

import pytest

from app.cli.main import main
from tests.support.api import Client
from tests.support.deployment import Deployment
from tests.support.processes import Server
from tests.values.conftest import earlier  # noqa: F401


@pytest.fixture(scope="session")
def served(tmp_path_factory):
    return Deployment.of(tmp_path_factory.mktemp("cli") / "data").configured(
        outbound_allow="127.0.0.1"
    )


@pytest.fixture(scope="session")
def server(served):
    with closing(Server(served.variables, "--demo")) as server:
        yield server.wait_until_ready()


@pytest.fixture(scope="session")
async def running(anyio_backend, served, server):
    """The same database inside this process, through which tests fill and inspect it."""
    async with served.running() as running:
        yield running


@pytest.fixture
def demo(running, server):
    """The demo's administrator, for tests that only read."""
    return Client(running.http, re.search(r"LEDGER_TOKEN=(\S+)", server.output)[1])


@pytest.fixture
def variables(server, company):
    return {"LEDGER_URL": server.url, "LEDGER_TOKEN": company.admin.secret}


@pytest.fixture
def run(variables, monkeypatch, capsys):
    """Runs the command in this process, with no terminal, by default as the administrator."""

    async def run(*arguments, key=None, stdin=b"", **changed):
        token = {"LEDGER_TOKEN": key.secret} if key else {}
        with monkeypatch.context() as patch:
            for name, value in (variables | token | changed).items():
                patch.setenv(name, value)
            patch.setattr(sys, "argv", ["learning-ledger", *map(str, arguments)])
            patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
            patch.setattr(sys, "excepthook", sys.excepthook)
            patch.setattr(logging.root, "handlers", [])
            code = await asyncio.to_thread(_exit_code)
        return CompletedProcess(arguments, code, *capsys.readouterr())

    return run


def _exit_code():
    with pytest.raises(SystemExit) as ending:
        main()
    return ending.value.code
