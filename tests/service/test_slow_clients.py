"""What a server does with a connection that sends no plain, proper request."""

import asyncio
import json
from contextlib import closing, suppress
from urllib.parse import urlsplit

import pytest

from app.web.connections import MAX_HEAD_BYTES
from tests.support.deployment import Deployment
from tests.support.processes import Server

SECONDS = 2
HEALTH = b"GET /health HTTP/1.1\r\nHost: ledger\r\n"
UNAUTHORIZED_UPLOAD = b"POST /api/v1/credentials HTTP/1.1\r\nContent-Length: 50000\r\n\r\n"


@pytest.fixture(scope="module")
def connect(tmp_path_factory):
    hasty = Deployment.of(tmp_path_factory.mktemp("data")).configured(
        database_url="memory://", body_timeout_millis=SECONDS * 1000
    )
    with closing(Server(hasty.variables)) as server:
        port = urlsplit(server.wait_until_ready().url).port
        yield lambda: asyncio.open_connection("127.0.0.1", port)
        assert "error" not in {line["level"] for line in server.log}


async def answer(reader):
    status, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
    headers = dict(line.split(": ", 1) for line in lines)
    body = await reader.readexactly(int(headers["content-length"]))
    return int(status.split()[1]), headers, json.loads(body)


async def test_a_connection_that_never_finishes_a_request_is_closed(connect):
    async def trickle(opening, drop, *, answered=None):
        reader, writer = await connect()
        with closing(writer), suppress(ConnectionError):
            writer.write(opening)
            if answered:
                assert (await answer(reader))[0] == answered
            while not reader.at_eof():
                writer.write(drop)
                await writer.drain()
                await asyncio.sleep(0.1)

    async with asyncio.timeout(60):
        await asyncio.gather(
            trickle(b"", b""),
            trickle(HEALTH + b"Slow: ", b"a"),
            trickle(HEALTH + b"\r\n" + HEALTH + b"Slow: ", b"a", answered=200),
            trickle(UNAUTHORIZED_UPLOAD, b" ", answered=401),
        )


async def test_a_connection_in_use_outlives_the_limits(connect):
    reader, writer = await connect()
    with closing(writer):
        for _ in range(SECONDS * 10 + 5):
            writer.write((HEALTH + b"Padding: " + b"a" * 8000 + b"\r\n\r\n") * 2)
            assert [(await answer(reader))[0] for _ in range(2)] == [200, 200]
            await asyncio.sleep(0.1)


@pytest.mark.parametrize("piece", [1, 10_000])
async def test_an_offer_to_upgrade_is_declined_and_the_body_is_read(connect, piece):
    login = b'{"contract_version":1,"tenant_id":"acme","username":"dana","password":"wrong"}'
    head = (
        b"POST /api/v1/login HTTP/1.1\r\nHost: ledger\r\nContent-Type: application/json\r\n"
        b"Upgrade: h2c\r\nHTTP2-Settings: AAMAAABk\r\nConnection: Upgrade, HTTP2-Settings"
    )
    sized = b"\r\nContent-Length: %d\r\n\r\n%b" % (len(login), login)
    chunked = b"\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%b\r\n0\r\n\r\n" % (len(login), login)
    sent = head + sized + head + chunked + HEALTH + b"\r\n" + head + b", close" + sized
    reader, writer = await connect()
    with closing(writer):
        for start in range(0, len(sent), piece):
            writer.write(sent[start : start + piece])
            await asyncio.sleep(0)
        assert [(await answer(reader))[0] for _ in range(4)] == [401, 401, 200, 401]
        assert await reader.read() == b""


@pytest.mark.parametrize(
    ("sent", "named"),
    [
        ((HEALTH + b"Long: ").ljust(MAX_HEAD_BYTES + 1, b"a"), "headers: must be at most"),
        (b"hello\r\n\r\n", "not valid HTTP"),
    ],
    ids=["endless", "malformed"],
)
async def test_what_is_no_request_is_refused_in_the_envelope(connect, sent, named):
    reader, writer = await connect()
    with closing(writer):
        writer.write(sent)
        status, headers, body = await answer(reader)
        assert (status, body["error"]["code"]) == (400, "invalid_request")
        assert named in body["error"]["message"]
        assert headers["x-request-id"]
        assert await reader.read() == b""
