"""A client that repeats a request until it is answered, and costs less than the service does."""

import asyncio
import random
import re
import time
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import orjson

from bench.soak.journal import Journal
from bench.soak.rig import Rig

# Longer than any fault lasts. A request that is still unanswered has met a service that is stuck.
_PATIENCE_SECONDS = 180
_PAUSE_SECONDS = 0.1
_LENGTH = re.compile(rb"\r\ncontent-length: (\d+)\r\n")


class Reply(NamedTuple):
    status: int
    body: Any


class Stuck(Exception):
    pass


class Caller:
    """Keeps a connection to each server, and picks a server anew for each attempt.

    One that is `spared` is never cut off from a living server. There its abandoned attempt could
    take effect after the next request, which matters on a route that has no id to repeat.
    """

    def __init__(
        self, rig: Rig, journal: Journal, chance: random.Random, *, spared: bool = False
    ) -> None:
        self._spared = spared
        self._rig = rig
        self._journal = journal
        self._random = chance
        self._links: dict[str, tuple[asyncio.StreamReader, asyncio.StreamWriter]] = {}

    async def post(self, secret: str, path: str, /, **members: object) -> Reply:
        body = orjson.dumps({"contract_version": 1, **members})
        return await self._send("POST", secret, path, body)

    async def get(self, secret: str, path: str) -> Reply:
        return await self._send("GET", secret, path, b"")

    async def _send(self, method: str, secret: str, path: str, body: bytes) -> Reply:
        target = path if path.startswith("/operator/") else f"/api/v1{path}"
        self._journal.routes.add((method, target))
        head = (
            f"{method} {target} HTTP/1.1\r\nHost: ledger\r\nAuthorization: Bearer {secret}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
        )
        began = time.monotonic()
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                reply = await self._until_answered(path, head.encode() + body)
        except TimeoutError:
            raise Stuck(f"{path} had no answer for {_PATIENCE_SECONDS} s") from None
        self._journal.longest_wait = max(self._journal.longest_wait, time.monotonic() - began)
        return reply

    def close(self) -> None:
        for url in list(self._links):
            self._drop(url)

    async def _until_answered(self, path: str, request: bytes) -> Reply:
        while True:
            url = self._random.choice(self._rig.servers).url
            try:
                reply = await self._exchange(url, request)
            except (OSError, asyncio.IncompleteReadError):
                self._drop(url)
                self._journal.retries["lost connection"] += 1
            else:
                if reply.status < 500:
                    return reply
                self._journal.retries[str(reply.status)] += 1
                if reply.status != 503:
                    self._journal.problems[f"{path} answered {reply.body['error']}"] += 1
            await asyncio.sleep(_PAUSE_SECONDS)

    async def _exchange(self, url: str, request: bytes) -> Reply:
        if url in self._links and self._links[url][0].at_eof():
            self._drop(url)  # The server closes a connection that lies idle.
        if url not in self._links:
            self._links[url] = await asyncio.open_connection("127.0.0.1", urlsplit(url).port)
            if not self._spared:
                self._rig.clients.add(self._links[url][1])
        reader, writer = self._links[url]
        if writer.is_closing():
            raise ConnectionResetError
        writer.write(request)
        head = await reader.readuntil(b"\r\n\r\n")
        body = await reader.readexactly(int(_LENGTH.search(head)[1]))
        return Reply(int(head.split(maxsplit=2)[1]), orjson.loads(body))

    def _drop(self, url: str) -> None:
        if link := self._links.pop(url, None):
            self._rig.clients.discard(link[1])
            link[1].close()
