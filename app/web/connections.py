"""What Uvicorn lacks: limits on a connection that has sent no request, and declining an upgrade."""

import asyncio
from collections.abc import Iterable
from typing import Any

import httptools
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from app.core.errors import InvalidRequest
from app.web.edge import common_headers, new_request_id
from app.web.errors import ErrorReply

MAX_HEAD_BYTES = 65_536


class LimitedConnection(HttpToolsProtocol):
    def __init__(self, *, head_seconds: float, **uvicorn: Any) -> None:
        super().__init__(**uvicorn)
        self._head_seconds = head_seconds
        self._head_timer: asyncio.TimerHandle | None = None
        self._head_bytes = 0
        self._plain_head = b""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._start_waiting()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_waiting()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        # The parser keeps all but a body in memory, trailers too, until it has seen the end.
        self._head_bytes += len(data)
        self._unset_keepalive_if_required()
        try:
            self._parse(memoryview(data))
        except httptools.HttpParserError:
            self._refuse("the request is not valid HTTP/1.1")
        if self._head_bytes > MAX_HEAD_BYTES and not self.transport.is_closing():
            self._refuse(f"headers: must be at most {MAX_HEAD_BYTES} bytes, with the address")

    def on_headers_complete(self) -> None:
        self._head_bytes = 0
        self._stop_waiting()
        if self.parser.should_upgrade() and self.parser.get_method() != b"CONNECT":
            self._plain_head = self._head_without_upgrade()
        else:
            super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        if not self._plain_head:
            super().on_message_complete()

    def on_response_complete(self) -> None:
        super().on_response_complete()
        # Uvicorn's own wait for the next request ends for good with the first byte that comes.
        if self.cycle.response_complete and not self.transport.is_closing():
            self._start_waiting()

    def _parse(self, data: memoryview) -> None:
        """The parser skips the body of a request that offers an upgrade, such as to HTTP/2.

        A server may decline the offer, so a new parser reads that request again without it.
        """
        while True:
            try:
                self.parser.feed_data(data)
                return
            except httptools.HttpParserUpgrade as upgrade:
                data = data[upgrade.args[0] :]
            head, self._plain_head = self._plain_head, b""
            if not head:  # A CONNECT, which no route takes.
                return
            self.parser = httptools.HttpRequestParser(self)
            self.parser.set_dangerous_leniencies(lenient_data_after_close=True)  # As Uvicorn does.
            self.parser.feed_data(head)

    def _head_without_upgrade(self) -> bytes:
        version = self.parser.get_http_version().encode()
        start = b"%b %b HTTP/%b\r\n" % (self.parser.get_method(), self.url, version)
        return start + _lines(header for header in self.headers if header[0] != b"upgrade")

    def _start_waiting(self) -> None:
        self._head_timer = self.loop.call_later(self._head_seconds, self.transport.close)

    def _stop_waiting(self) -> None:
        if self._head_timer is not None:
            self._head_timer.cancel()

    def _refuse(self, message: str) -> None:
        reply = ErrorReply(InvalidRequest(message))
        headers = [*reply.raw_headers, *common_headers(new_request_id()), (b"connection", b"close")]
        self.transport.write(STATUS_LINE[reply.status_code] + _lines(headers) + reply.body)
        self.transport.close()


def _lines(headers: Iterable[tuple[bytes, bytes]]) -> bytes:
    return b"".join(b"%b: %b\r\n" % header for header in headers) + b"\r\n"
