"""The only way in which the service calls a URL that a company chose.

It is built on httpcore, which knows no redirects, cookies, compression or proxy variables.
"""

import asyncio
import socket
import ssl
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from ipaddress import ip_address, ip_network
from typing import Any, NamedTuple, Self

import httpcore
import httpx

from app.core.errors import LedgerError
from app.core.outbound.addresses import Address, Network, may_connect
from app.core.settings import Settings
from app.core.version import VERSION

MAX_URL_LENGTH = 2048

_SECONDS_FOR_EACH_ADDRESS = 3
_HOW_TO_ALLOW = "the operator can allow a network with LEDGER_OUTBOUND_ALLOW"
# A look-up cannot be cancelled, so slow ones must not fill the threads that the service needs.
_LOOK_UPS = ThreadPoolExecutor(32, thread_name_prefix="outbound-look-up")


class OutboundFailure(LedgerError):
    """No answer came. The message holds nothing of the URL, which may be a secret."""


class OutboundRefused(OutboundFailure):
    """Nothing was sent, since the URL or its address is not allowed."""


class Answer(NamedTuple):
    status: int
    body: bytes | None
    """None if it was longer than the caller would take."""


class Outbound:
    """Use it as `async with Outbound(settings) as outbound`. It keeps connections until then."""

    def __init__(self, settings: Settings) -> None:
        self._allowed = [ip_network(network) for network in settings.outbound_allow]
        self._pools: dict[str, httpcore.AsyncConnectionPool] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for pool in self._pools.values():
            await pool.aclose()

    def check(self, url: str) -> httpx.URL:
        """Refuses what can be refused without the network. A host's name is judged at each call."""
        parsed = _parse(url)
        tls = parsed.scheme == "https"
        if not tls and not self._allowed:
            raise OutboundRefused(f"must begin with https://; {_HOW_TO_ALLOW}")
        with suppress(ValueError):
            if not may_connect(ip_address(parsed.host), tls=tls, allowed=self._allowed):
                raise _no_address(tls)
        return parsed

    async def request(
        self,
        method: str,
        url: str,
        *,
        headers: Mapping[str, str] | None = None,
        content: bytes | None = None,
        seconds: float = 10,
        max_bytes: int = 2**20,
    ) -> Answer:
        """`seconds` bounds it all, from the look-up to the last byte. A redirect is an answer."""
        parsed = self.check(url)
        target = httpcore.URL(
            scheme=parsed.raw_scheme, host=parsed.raw_host, port=parsed.port, target=parsed.raw_path
        )
        sent = {"Host": parsed.netloc.decode(), "User-Agent": f"learning-ledger/{VERSION}"}
        try:
            async with (
                asyncio.timeout(seconds),
                self._pool(parsed.scheme).stream(
                    method, target, headers=[*(sent | dict(headers or {})).items()], content=content
                ) as response,
            ):
                return Answer(response.status, await _read(response, max_bytes))
        except TimeoutError:
            raise OutboundFailure(f"no whole answer came within {seconds:g} seconds") from None
        except httpcore.ProtocolError:
            raise OutboundFailure("the answer broke off, or was not HTTP") from None
        except (httpcore.NetworkError, httpcore.TimeoutException, OSError) as failure:
            raise OutboundFailure(_reason(failure)) from None

    def _pool(self, scheme: str) -> httpcore.AsyncConnectionPool:
        if scheme not in self._pools:
            tls = scheme == "https"
            self._pools[scheme] = httpcore.AsyncConnectionPool(
                ssl_context=_trusted_authorities() if tls else None,
                keepalive_expiry=5,
                network_backend=_GuardedNetwork(self._allowed, tls=tls),
            )
        return self._pools[scheme]


class _GuardedNetwork(httpcore.AsyncNetworkBackend):
    """Connects to the very address that it judged, so a second look-up cannot give another."""

    def __init__(self, allowed: Sequence[Network], *, tls: bool) -> None:
        self._allowed = allowed
        self._tls = tls

    async def connect_tcp(
        self, host: str, port: int, *_: Any, **__: Any
    ) -> httpcore.AsyncNetworkStream:
        addresses = [
            str(address)
            for address in await _addresses_of(host)
            if may_connect(address, tls=self._tls, allowed=self._allowed)
        ]
        if not addresses:
            raise _no_address(self._tls)
        network = httpcore.AnyIOBackend()
        for address in addresses[:-1]:
            with suppress(httpcore.ConnectError, httpcore.ConnectTimeout):
                return await network.connect_tcp(address, port, _SECONDS_FOR_EACH_ADDRESS)
        return await network.connect_tcp(addresses[-1], port)


async def _addresses_of(host: str) -> list[Address]:
    try:
        found = await asyncio.get_running_loop().run_in_executor(
            _LOOK_UPS, socket.getaddrinfo, host, None, socket.AF_UNSPEC, socket.SOCK_STREAM
        )
    except (OSError, UnicodeError):
        return []
    return list(dict.fromkeys(ip_address(place[0]) for *_, place in found))


def _parse(url: str) -> httpx.URL:
    if len(url) > MAX_URL_LENGTH:
        raise OutboundRefused(f"must be at most {MAX_URL_LENGTH} characters")
    try:
        parsed = httpx.URL(url)
        whole = parsed.scheme in ("https", "http") and parsed.host and parsed.raw_host
    except (httpx.InvalidURL, ValueError):
        whole = False
    if not whole or not (parsed.port is None or 0 < parsed.port < 2**16):
        raise OutboundRefused("must be a URL such as https://example.com/path")
    if parsed.userinfo:
        raise OutboundRefused("must not hold a user name or a password")
    return parsed


async def _read(response: httpcore.Response, max_bytes: int) -> bytes | None:
    body = bytearray()
    async for piece in response.aiter_stream():
        body += piece
        if len(body) > max_bytes:
            return None
    return bytes(body)


def _no_address(tls: bool) -> OutboundRefused:
    # One answer for an unknown name and a private one, or it would map the operator's network.
    if tls:
        return OutboundRefused(f"the host is unknown or has no public address; {_HOW_TO_ALLOW}")
    return OutboundRefused(f"the host is in no network that http:// may reach; {_HOW_TO_ALLOW}")


def _reason(failure: Exception) -> str:
    cause = failure.args[0] if failure.args else None
    if isinstance(cause, ssl.SSLCertVerificationError):
        return f"the host's certificate was refused: {cause.verify_message}"
    if isinstance(cause, ssl.SSLError):
        return "the TLS handshake failed"
    return "the connection was refused or lost"


@cache
def _trusted_authorities() -> ssl.SSLContext:
    """Mozilla's, or those in `SSL_CERT_FILE`."""
    return httpx.create_ssl_context()
