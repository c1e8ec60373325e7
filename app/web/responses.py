"""The two forms of a success beside a plain model: encoded JSON, and a stream of JSON Lines."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

import orjson
from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from app.core.digest import encode
from app.core.types import Model
from app.web.errors import as_api_error, envelope
from app.web.schemas import CONTRACT_VERSION

JSON_LINES = "application/x-ndjson"

# Some readers take these for the end of a line.
_LINE_SEPARATORS = [(chr(code).encode(), b"\\u%04x" % code) for code in (0x85, 0x2028, 0x2029)]


class Encoded(Response):
    """A body built without models, for hot routes that send stored bytes on as they are."""

    media_type = "application/json"

    def __init__(self, **members: object) -> None:
        super().__init__(orjson.dumps({"contract_version": CONTRACT_VERSION, **members}))


class JsonLines(StreamingResponse):
    """One model a line. The source must hold no transaction while it is suspended."""

    media_type = JSON_LINES

    def __init__(self, lines: AsyncGenerator[Model]) -> None:
        self._encoded = self._encode(lines)
        self._error_code: str | None = None
        super().__init__(self._encoded)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # When the client hangs up, the source must stop now and not when it is collected.
        async with aclosing(self._encoded):
            await super().__call__(scope, receive, send)
        scope["error_code"] = self._error_code

    async def _encode(self, lines: AsyncGenerator[Model]) -> AsyncGenerator[bytes]:
        try:
            async with aclosing(lines):
                async for line in lines:
                    yield json_line(line)
        except Exception as failure:
            error = as_api_error(failure)
            self._error_code = error.code
            yield json_line(envelope(error))


def json_line(value: Model) -> bytes:
    line = encode(value)
    for separator, escape in _LINE_SEPARATORS:
        line = line.replace(separator, escape)
    return line + b"\n"
