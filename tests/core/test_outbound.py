"""The address rule is tried as a pure function. Calls go only to listeners that a test starts."""

import asyncio
import datetime
import socket
import ssl
from contextlib import AsyncExitStack, suppress
from ipaddress import ip_address, ip_network
from types import SimpleNamespace

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from app.core.outbound import client
from app.core.outbound.addresses import may_connect
from app.core.outbound.client import Outbound, OutboundFailure, OutboundRefused
from app.core.settings import Settings

PUBLIC = ["8.8.8.8", "172.32.0.1", "2606:4700::1111", "::ffff:8.8.8.8", "64:ff9b::808:808"]
NOT_PUBLIC = """
    0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 127.0.0.1 127.9.9.9 169.254.169.254 168.63.129.16
    172.16.0.1 192.0.0.192 192.0.2.1 192.88.99.1 192.168.1.1 198.18.0.1 224.0.0.1 240.0.0.1
    255.255.255.255 :: ::1 ::10.0.0.1 ::ffff:127.0.0.1 ::ffff:0:a00:1 64:ff9b::a00:1 64:ff9b:1::1
    2001::1 2001:db8::1 2002:a00:1:: 3fff::1 fc00::1 fd00:ec2::254 fe80::1%eth0 fec0::1 ff0e::1
""".split()  # noqa: SIM905
HELLO = b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello"


@pytest.mark.parametrize("address", PUBLIC)
def test_a_public_address_is_allowed_with_tls_only(address):
    assert may_connect(ip_address(address), tls=True, allowed=[])
    assert not may_connect(ip_address(address), tls=False, allowed=[])


@pytest.mark.parametrize("address", NOT_PUBLIC)
def test_no_other_address_is(address):
    assert not may_connect(ip_address(address), tls=True, allowed=[])


@pytest.mark.parametrize("tls", [True, False])
def test_the_operator_allows_networks_and_nothing_beside_them(tls):
    allowed = [ip_network("10.4.0.0/24"), ip_network("fd00:4::/64")]
    for address in ("10.4.0.9", "::ffff:10.4.0.9", "fd00:4::9"):
        assert may_connect(ip_address(address), tls=tls, allowed=allowed)
    for address in ("10.4.1.9", "127.0.0.1", "fd00:5::9"):
        assert not may_connect(ip_address(address), tls=tls, allowed=allowed)


@pytest.mark.parametrize(
    ("url", "rule"),
    [
        ("http://example.com", "https://"),
        ("ftp://example.com", "a URL such as"),
        ("example.com/hook", "a URL such as"),
        ("https://", "a URL such as"),
        ("https://example.com:99999", "a URL such as"),
        ("https://example.com/\r\nHost: x", "a URL such as"),
        ("https://xn--/", "a URL such as"),
        ("https://dana:pw@example.com", "password"),
        ("https://example.com/" + "a" * 2048, "at most 2048"),
        ("https://10.0.0.1", "no public address"),
        ("https://[::1]", "no public address"),
    ],
)
def test_a_url_is_checked_without_the_network(url, rule):
    with pytest.raises(OutboundRefused, match=rule):
        Outbound(Settings()).check(url)


@pytest.fixture
async def listen():
    """Starts a listener on loopback, which sends the pieces of its answer to each request."""
    async with AsyncExitStack() as stack:

        async def start(*pieces, pause=0, tls=None):
            listener = SimpleNamespace(requests=[], connections=0)

            async def answer(reader, writer):
                listener.connections += 1
                with suppress(ConnectionError, asyncio.IncompleteReadError):
                    listener.requests.append(await reader.readuntil(b"\r\n\r\n"))
                    for piece in pieces:
                        writer.write(piece)
                        await writer.drain()
                        await asyncio.sleep(pause)
                writer.close()

            server = await asyncio.start_server(answer, "127.0.0.1", 0, ssl=tls)
            await stack.enter_async_context(server)
            listener.port = server.sockets[0].getsockname()[1]
            listener.url = f"http://127.0.0.1:{listener.port}"
            return listener

        yield start


@pytest.fixture
def looked_up(monkeypatch):
    """Makes every name mean 127.0.0.1, and lists the names that were asked for."""
    names = []

    def look_up(host, *_, **__):
        names.append(host)
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", ("127.0.0.1", 0))]

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    return names


async def get(url, allow="127.0.0.1", **options):
    async with Outbound(Settings(outbound_allow=allow)) as outbound:
        return await outbound.request("GET", url, **{"seconds": 60} | options)


@pytest.mark.parametrize(("scheme", "allow"), [("https", ""), ("http", "10.4.0.0/24")])
async def test_a_name_is_judged_by_its_address(listen, looked_up, scheme, allow):
    listener = await listen(HELLO)
    with pytest.raises(OutboundRefused, match="LEDGER_OUTBOUND_ALLOW"):
        await get(f"{scheme}://hooks.test:{listener.port}", allow)
    assert (looked_up, listener.connections) == (["hooks.test"], 0)


async def test_the_address_that_was_judged_is_the_one_connected_to(listen, looked_up):
    listener = await listen(HELLO)
    assert await get(f"http://hooks.test:{listener.port}/in?a=1") == (200, b"hello")
    assert looked_up == ["hooks.test"]
    assert listener.requests[0].startswith(
        b"GET /in?a=1 HTTP/1.1\r\nHost: hooks.test:%d\r\n" % listener.port
    )


async def test_neither_a_redirect_nor_a_proxy_leads_elsewhere(listen, monkeypatch):
    other = await listen(HELLO)
    for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
        monkeypatch.setenv(name, other.url)
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    listener = await listen(f"HTTP/1.1 307 Moved\r\nLocation: {other.url}\r\n\r\n".encode())
    assert (await get(listener.url)).status == 307
    assert other.connections == 0


async def test_bytes_are_bounded(listen):
    listener = await listen(HELLO)
    assert await get(listener.url, max_bytes=5) == (200, b"hello")
    assert await get(listener.url, max_bytes=4) == (200, None)


async def test_an_answer_that_drips_runs_out_of_time(listen):
    listener = await listen(b"HTTP/1.1 200 OK\r\n\r\n", *[b"."] * 1000, pause=0.02)
    with pytest.raises(OutboundFailure, match=r"within 0\.2 seconds"):
        await get(listener.url, seconds=0.2)


async def test_an_answer_that_is_not_http_is_not_quoted(listen):
    listener = await listen(b"SSH-2.0-banner\r\n\r\n")
    with pytest.raises(OutboundFailure, match=r"^the answer broke off, or was not HTTP$"):
        await get(listener.url)


@pytest.fixture
def certified(tmp_path, monkeypatch):
    """A server's TLS context for `hooks.test`, whose certificate `SSL_CERT_FILE` names."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=hooks.test"), datetime.timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("hooks.test")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, path = serialization.Encoding.PEM, tmp_path / "hooks.pem"
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    path.write_bytes(certificate.public_bytes(pem) + private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    monkeypatch.setenv("SSL_CERT_FILE", str(path))
    client._trusted_authorities.cache_clear()
    yield context
    client._trusted_authorities.cache_clear()


async def test_a_certificate_must_name_the_host(listen, looked_up, certified):
    listener = await listen(HELLO, tls=certified)
    assert await get(f"https://hooks.test:{listener.port}") == (200, b"hello")
    with pytest.raises(OutboundFailure, match="certificate was refused"):
        await get(f"https://other.test:{listener.port}")
    assert len(listener.requests) == 1
