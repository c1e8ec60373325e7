"""The outermost layer: the headers of every response, and one log line for each request."""

import logging
import secrets
import time
from collections.abc import Sequence

from starlette.datastructures import Headers
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.core.errors import InvalidRequest
from app.core.logs import request_id
from app.web.errors import error_response

log = logging.getLogger("app.requests")

_HEADERS = ((b"cache-control", b"no-store"), (b"x-content-type-options", b"nosniff"))


class Edge:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        identifier = secrets.token_hex(12)
        request_id.set(identifier)
        began, status = time.perf_counter(), 0

        async def add_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                own = (*_HEADERS, (b"x-request-id", identifier.encode()))
                message["headers"] = [*message.get("headers", ()), *own]
            await send(message)

        try:
            await self._app(scope, receive, add_headers)
        finally:
            # The route's template, since a path can hold a person's name.
            fields = {
                "method": scope["method"],
                "route": getattr(scope.get("route"), "path_format", None),
                "status": status,
                "millis": round((time.perf_counter() - began) * 1000, 1),
            }
            log.info("Request", extra={"fields": fields})


class Cors(CORSMiddleware):
    def __init__(self, app: ASGIApp, origins: Sequence[str]) -> None:
        super().__init__(
            app,
            allow_origins=[origin.rstrip("/") for origin in origins],
            allow_methods=["GET", "POST"],
            allow_headers=["Authorization", "Content-Type"],
            expose_headers=["X-Request-Id", "Retry-After"],
        )

    def preflight_response(self, request_headers: Headers) -> Response:
        response = super().preflight_response(request_headers)
        if response.status_code == 200:
            return response
        reason = bytes(response.body).decode()
        return error_response(InvalidRequest(f"{reason}; LEDGER_CORS_ORIGINS names those allowed"))
