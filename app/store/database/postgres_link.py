"""A connection on which statements can be sent without waiting for their answer.

asyncpg waits for each, and a wait costs more than BEGIN or the COMMIT of a read does. The server
answers in order, so a link writes those statements itself and takes their answers out of the
stream before the driver sees it.
"""

import asyncio
import struct
from typing import TYPE_CHECKING, cast

import asyncpg

if TYPE_CHECKING:
    Driver = asyncpg.Connection[asyncpg.Record]

# Each message of the protocol begins with its type and its length, which counts itself.
_HEADER = struct.Struct("!cI")
_QUERY, _ERROR, _READY = b"Q", b"E", b"Z"


class Link(asyncio.Protocol):
    def __init__(self, driver: "Driver") -> None:
        self.driver = driver
        self.failure: Exception | None = None
        """Why something that was sent ahead failed. The link is of no more use then."""
        self._transport: asyncio.Transport = driver._transport  # type: ignore[attr-defined]
        self._protocol = cast("asyncio.Protocol", self._transport.get_protocol())
        self._transport.set_protocol(self)
        self._unanswered = 0
        self._partial = b""

    @property
    def is_usable(self) -> bool:
        return not (self.failure or self.driver.is_closed())

    def send_ahead(self, sql: str) -> None:
        """Only while the driver waits for nothing. Rows that it gives are dropped."""
        if self.driver.is_closed():
            return  # The driver says so at its next statement.
        text = sql.encode() + b"\x00"
        self._transport.write(_HEADER.pack(_QUERY, len(text) + 4) + text)
        self._unanswered += 1

    def data_received(self, data: bytes) -> None:
        if self._unanswered:
            data = self._after_own_answers(self._partial + data)
        if data:
            self._protocol.data_received(data)

    def connection_lost(self, exc: Exception | None) -> None:
        self._protocol.connection_lost(exc)

    def pause_writing(self) -> None:
        self._protocol.pause_writing()

    def resume_writing(self) -> None:
        self._protocol.resume_writing()

    def _after_own_answers(self, data: bytes) -> bytes:
        start = 0
        while self._unanswered and start + _HEADER.size <= len(data):
            kind, length = _HEADER.unpack_from(data, start)
            if (end := start + 1 + length) > len(data):
                break
            if kind == _READY:
                self._unanswered -= 1
            elif kind == _ERROR:
                self.failure = self.failure or _error_in(data[start + _HEADER.size : end])
            start = end
        self._partial, rest = (data[start:], b"") if self._unanswered else (b"", data[start:])
        return rest


def _error_in(message: bytes) -> Exception:
    fields = filter(None, message.decode(errors="replace").split("\x00"))
    error: Exception = asyncpg.PostgresError.new({field[0]: field[1:] for field in fields})
    return error
