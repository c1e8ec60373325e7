"""A webhook's receiver on loopback."""

import asyncio
from contextlib import asynccontextmanager, suppress

from standardwebhooks import Webhook, WebhookVerificationError

OK = b"HTTP/1.1 204 No Content\r\n\r\n"


def answer(status, *headers):
    return "\r\n".join([f"HTTP/1.1 {status} X", *headers, "Content-Length: 0", "", ""]).encode()


class Receiver:
    """Set `respond` to `async def respond(writer)` for another answer than a success."""

    def __init__(self):
        self.url = self.secret = self.respond = None
        self.requests = []
        self._connections = set()
        self._verified = {}

    @property
    def events(self):
        """Every arrival. One with a wrong signature raises."""
        return [self._verify(headers, body) for headers, body in self.requests]

    @property
    def first_arrivals(self):
        return list({event["id"]: event for event in self.events}.values())

    def answer_with(self, response):
        async def respond(writer):
            writer.write(response)

        self.respond = respond

    @asynccontextmanager
    async def listening(self):
        async with await asyncio.start_server(self._serve, "127.0.0.1", 0) as server:
            self.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/hook"
            try:
                yield self
            finally:
                for task in self._connections:
                    task.cancel()
                await asyncio.gather(*self._connections, return_exceptions=True)

    def _verify(self, headers, body):
        request = (*headers.items(), body)
        if request not in self._verified:
            self._verified[request] = Webhook(self.secret).verify(body, headers)
        return self._verified[request]

    async def _serve(self, reader, writer):
        self._connections.add(asyncio.current_task())
        with suppress(asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError):
            while True:
                _, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
                headers = dict(line.split(": ", 1) for line in lines)
                body = await reader.readexactly(int(headers["Content-Length"]))
                self.requests.append((headers, body))
                # At once if it can be, since a signature is good for five minutes.
                if self.secret:
                    with suppress(WebhookVerificationError):
                        self._verify(headers, body)
                if self.respond:
                    await self.respond(writer)
                else:
                    writer.write(OK)
        writer.close()
