"""Limits on what a connection may do before it has sent a request. Uvicorn sets none."""

import asyncio
from typing import Any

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

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._start_waiting()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_waiting()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        # The parser keeps all but a body in memory, trailers too, until it has seen the end.
        self._head_bytes += len(data)
        super().data_received(data)
        if self._head_bytes > MAX_HEAD_BYTES and not self.transport.is_closing():
            self._refuse(f"headers: must be at most {MAX_HEAD_BYTES} bytes, with the address")

    def on_headers_complete(self) -> None:
        self._head_bytes = 0
        self._stop_waiting()
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        super().on_body(body)

    def on_response_complete(self) -> None:
        super().on_response_complete()
        # Uvicorn's own wait for the next request ends for good with the first byte that comes.
        if self.cycle.response_complete and not self.transport.is_closing():
            self._start_waiting()

    def send_400_response(self, msg: str) -> None:
        self._refuse("the request is not valid HTTP/1.1")

    def _start_waiting(self) -> None:
        self._head_timer = self.loop.call_later(self._head_seconds, self.transport.close)

    def _stop_waiting(self) -> None:
        if self._head_timer is not None:
            self._head_timer.cancel()

    def _refuse(self, message: str) -> None:
        reply = ErrorReply(InvalidRequest(message))
        headers = [*reply.raw_headers, *common_headers(new_request_id()), (b"connection", b"close")]
        lines = b"".join(b"%b: %b\r\n" % header for header in headers)
        self.transport.write(STATUS_LINE[reply.status_code] + lines + b"\r\n" + reply.body)
        self.transport.close()
