"""The URLs that hosted services hand out, against a server with TLS."""

import asyncio
import datetime
import shutil
import socket
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from app.core.errors import SetupError
from app.store import Store
from app.wiring import SCHEMA
from tests.support.api import refused, succeeded
from tests.support.deployment import Deployment
from tests.support.postgres import UNPRIVILEGED, Cluster, find_programs, free_port, need

PEM = serialization.Encoding.PEM
ENCRYPTED = """
    SELECT DISTINCT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE usename = 'ledger'
"""


def self_signed(address="127.0.0.1", days_left=1):
    """A certificate, which is its own authority, and its key."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name = x509.Name.from_rfc4514_string(f"CN=db-{x509.random_serial_number()}")
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - datetime.timedelta(days=2))
        .not_valid_after(now + datetime.timedelta(days=days_left))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address(address))]), False)
        .sign(key, hashes.SHA256())
    )
    private = key.private_bytes(
        PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return certificate.public_bytes(PEM), private


GOOD, EXPIRED, MISNAMED = self_signed(), self_signed(days_left=-1), self_signed("127.0.0.9")


def present(server, pair):
    server.stop()
    for name, content in zip(("server.crt", "server.key"), pair, strict=True):
        path = server.directory / "data" / name
        path.write_bytes(content)
        path.chmod(0o600)
        if UNPRIVILEGED:
            shutil.chown(path, UNPRIVILEGED["user"])
    server.settings["ssl"] = "on"
    server.start()


@pytest.fixture(scope="module")
def server():
    need(find_programs(), "PostgreSQL")
    with Cluster(fsync="off") as server:
        present(server, GOOD)
        yield server


@pytest.fixture
def roots(tmp_path, monkeypatch):
    """A file of the authorities above. Nothing trusts them until a test says so."""
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("PGSSLMODE", raising=False)
    path = tmp_path / "roots.pem"
    path.write_bytes(GOOD[0] + EXPIRED[0] + MISNAMED[0])
    return path


@pytest.fixture
def silent():
    """An address that takes connections and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"127.0.0.1:{listener.getsockname()[1]}"


async def refusal_of(url, tmp_path):
    with pytest.raises(SetupError) as refusal:
        async with Store(Deployment.of(tmp_path, url).settings(), SCHEMA):
            pass
    assert "\n" not in refusal.value.message
    return refusal.value.message


@pytest.mark.parametrize(
    ("options", "encrypted"),
    [
        ("sslmode=require&channel_binding=require", True),
        ("channel_binding=prefer&gssencmode=disable&sslsni=1&pgbouncer=true", True),
        ("sslmode=verify-full&sslrootcert=system", True),
        ("sslmode=verify-full", True),
        ("ssl=true", True),
        ("ssl=false", False),
    ],
)
async def test_it_connects(server, roots, tmp_path, monkeypatch, options, encrypted):
    monkeypatch.setenv("SSL_CERT_FILE", str(roots))
    deployment = Deployment.of(tmp_path, f"{server.url}?{options}")
    async with Store(deployment.settings(), SCHEMA) as store:
        assert await store.schema_is_current()
        assert await Deployment.of(tmp_path, server.superuser_url).sql(ENCRYPTED) == [(encrypted,)]


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("sslrootcert=system", ["certificate was refused"]),
        ("sslmode=verify-full&ssl=true", ["certificate was refused"]),
        ("sslmode=require&channel_binding=require", ["channel_binding=require", "sslrootcert"]),
        ("sslmode=disable&channel_binding=require", ["channel_binding=require", "verify-full"]),
        ("channel_binding=required", ["channel_binding must be"]),
        ("gssencmode=require", ["gssencmode=require cannot be met", "verify-full"]),
        ("require_auth=scram-sha-256", ["require_auth cannot be met"]),
        ("sslmode=verify-ca", ["no sslrootcert"]),
        ("sslmode=verify-full&sslrootcert=gone.pem", ["no file at sslrootcert=gone.pem"]),
        ("target_session_attrs=standby", ["target_session_attrs"]),
    ],
)
async def test_a_demand_that_is_not_met_is_named(server, roots, tmp_path, options, named):
    message = await refusal_of(f"{server.url}?{options}", tmp_path)
    assert all(words in message for words in named), message


async def test_a_server_without_tls_is_refused_by_every_way_of_asking_for_it(cluster, tmp_path):
    for options in ("ssl=true", "channel_binding=require", "sslrootcert=system"):
        assert "rejected SSL" in await refusal_of(f"{cluster.url}?{options}", tmp_path)


@pytest.mark.parametrize(("bad", "reason"), [(EXPIRED, "expired"), (MISNAMED, "mismatch")])
async def test_a_bad_certificate_stops_a_start_and_gives_503_while_serving(
    server, roots, tmp_path, caplog, bad, reason
):
    url = f"{server.url}?sslmode=verify-full&sslrootcert={roots}"
    async with Deployment.of(tmp_path, url).running() as running, running.company() as company:
        await asyncio.to_thread(present, server, bad)
        try:
            response = await company.admin.get("/identity")
            refused(response, 503, "storage_unavailable", naming="certificate")
            assert reason in caplog.text
            message = await refusal_of(url, tmp_path)
            assert "certificate was refused" in message
            assert reason in message
        finally:
            await asyncio.to_thread(present, server, GOOD)
        succeeded(await company.admin.get("/identity"))


@pytest.mark.parametrize(
    "form",
    [
        "postgresql://ledger@127.0.0.1:{0},127.0.0.1:{1}/ledger?target_session_attrs=read-write",
        "postgresql://ledger@/ledger?host=127.0.0.1,127.0.0.1&port={0},{1}",
    ],
)
async def test_a_silent_host_is_passed_over_and_not_awaited_again(server, tmp_path, form):
    attempts = []
    async with await asyncio.start_server(lambda *ends: attempts.append(ends), "127.0.0.1") as mute:
        url = form.format(mute.sockets[0].getsockname()[1], server.port) + "&connect_timeout=1"
        async with Store(Deployment.of(tmp_path, url).settings(), SCHEMA) as store:
            assert await store.schema_is_current()
        for _, writer in attempts:
            writer.close()
    assert len(attempts) == 1


async def test_a_primary_will_do_where_a_standby_is_only_preferred(server, tmp_path):
    url = f"{server.url}?target_session_attrs=prefer-standby"
    async with Store(Deployment.of(tmp_path, url).settings(), SCHEMA) as store:
        assert await store.schema_is_current()


def test_when_no_host_will_do_one_line_says_why_of_each(server, silent, tmp_path):
    hosts = f"{silent},127.0.0.1:{server.port},127.0.0.1:{free_port()}"
    url = f"postgresql://ledger@{hosts}/ledger?target_session_attrs=standby&connect_timeout=1"
    done = Deployment.of(tmp_path, url).command("db", "upgrade")

    (line,) = done.stderr.splitlines()
    assert done.returncode == 1
    assert "host 1: no answer in time; host 2: the server is not of the kind" in line
    assert "target_session_attrs asks for; host 3: " in line
