"""The command as an operator meets it: results on standard output, one line for an error."""

import json
import os
import pty
import socket

import pytest

from app.core.version import VERSION
from tests.support.api import Client, refused, succeeded
from tests.support.deployment import SECRET, Deployment
from tests.support.processes import failed, printed


@pytest.fixture
def local(tmp_path):
    return Deployment.of(tmp_path / "data")


async def test_a_company_is_created_listed_given_a_key_and_deleted(fresh):
    first = printed(fresh.command("company", "create", "acme", "--subject", "alice"))
    assert list(first) == ["contract_version", "credential", "secret"]
    failed(fresh.command("company", "create", "acme", "--subject", "bob"), "exists")
    second = printed(fresh.command("company", "key", "acme", "--subject", "bob"))

    async with fresh.running() as running, running.company("acme-corp") as neighbour:
        alice, bob = (Client(running.http, each["secret"]) for each in (first, second))
        assert succeeded(await alice.get("/identity"))["credential"] == first["credential"]
        await bob.key("dana")
        listed = printed(fresh.command("company", "list"))["companies"]
        assert [each["company_id"] for each in listed] == ["acme", "acme-corp"]

        deleted = printed(fresh.command("company", "delete", "acme", "--yes"))["deleted"]
        assert (deleted["companies"], deleted["credentials"]) == (1, 3)
        refused(await alice.get("/identity"), 401)
        succeeded(await neighbour.admin.get("/identity"))
        async with running.company("acme") as again:
            assert len(succeeded(await again.admin.get("/credentials"))["page"]["items"]) == 1


def test_deleting_asks_first(local):
    def answering(answer):
        keyboard, terminal = pty.openpty()
        os.write(keyboard, answer)
        try:
            return local.command("company", "delete", "acme", input=None, stdin=terminal)
        finally:
            os.close(keyboard)
            os.close(terminal)

    printed(local.command("company", "create", "acme", "--subject", "alice"))
    failed(local.command("company", "delete", "acme", input="y\n"), "--yes")
    assert answering(b"\n").returncode == 1
    assert printed(answering(b"y\n"))["deleted"]["companies"] == 1
    failed(local.command("company", "key", "acme", "--subject", "alice"), "no company 'acme'")


def test_a_name_cannot_command_the_terminal(local):
    failed(local.command("company", "create", "\x1b[2J", "--subject", "a"), "COMPANY: must not")
    failed(local.command("company", "create", "acme", "--subject", "\udcff"), "--subject: must")
    created = local.command("company", "create", "acme", "--subject", "é\u202e\U000e0001")
    assert created.stdout.rstrip("\n").isprintable()
    assert json.loads(created.stdout)["credential"]["spec"]["subject_id"] == "é\u202e\U000e0001"


@pytest.mark.postgresql
async def test_db_check_follows_the_schema(fresh):
    before = fresh.command("db", "check")
    assert (before.returncode, "db upgrade" in before.stdout) == (1, True)
    assert fresh.command("db", "upgrade").returncode == 0
    assert fresh.command("db", "check").returncode == 0


@pytest.mark.parametrize(
    ("url", "named"),
    [
        ("", "LEDGER_DATABASE_URL: is empty"),
        ("mysql://ledger:hunter2@127.0.0.1/ledger", "must look like postgresql://"),
        ("memory://", "serve --demo"),
    ],
)
def test_a_wrong_url_is_one_line_without_the_password(local, url, named):
    line = failed(local.configured(database_url=url).command("db", "upgrade"), named)
    assert "hunter2" not in line


def test_a_database_that_is_not_there_is_one_line(local):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"postgresql://ledger:hunter2@127.0.0.1:{deaf.getsockname()[1]}/ledger"
        result = local.configured(database_url=url).command("serve", "--port", 0)
    assert "hunter2" not in failed(result, "cannot connect to LEDGER_DATABASE_URL")


def test_a_taken_port_is_one_line_and_nothing_is_written(local):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        failed(local.command("serve", "--port", port), f"port {port}: Address already in use")
    assert not local.settings().data_dir.exists()


@pytest.mark.sqlite
async def test_a_wrong_secret_is_one_line(fresh):
    async with fresh.running():
        pass
    result = fresh.configured(secret_key=SECRET.upper()).command("serve", "--port", 0)
    assert SECRET not in failed(result, "wrong secret").lower()


def test_the_data_directory_is_private_and_a_looser_one_is_tightened(local):
    unconfigured, directory = local.configured(secret_key=None), local.settings().data_dir
    assert unconfigured.command("db", "upgrade", umask=0).stderr == ""
    modes = {path.name: path.stat().st_mode & 0o777 for path in [directory, *directory.iterdir()]}
    assert modes == {
        "data": 0o700,
        "secret": 0o600,
        "ledger.sqlite3": 0o600,
        "ledger.sqlite3-lock": 0o600,
    }

    directory.chmod(0o755)
    (warning,) = unconfigured.command("db", "upgrade").stderr.splitlines()
    assert "had mode 0755" in warning
    assert directory.stat().st_mode & 0o777 == 0o700


def test_memory_cannot_have_several_workers(local):
    in_memory = local.configured(database_url="memory://")
    failed(in_memory.command("serve", "--port", 0, "--workers", 2), "--workers")


def test_the_version_needs_no_settings(local):
    result = local.configured(database_url="").command("--version")
    assert result.stdout == f"learning-ledger {VERSION}\n"
