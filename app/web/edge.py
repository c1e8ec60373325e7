"""The outermost layer: the headers of every response, and the record of each request."""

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
from app.web.authentication import OUTER_REQUEST_ID
from app.web.errors import ErrorReply
from app.web.metrics import Metrics

log = logging.getLogger("app.requests")

_MCP_HEADERS = ("Mcp-Protocol-Version", "Mcp-Method", "Mcp-Name", "Mcp-Session-Id")


def new_request_id() -> str:
    return secrets.token_hex(12)


def common_headers(identifier: str) -> list[tuple[bytes, bytes]]:
    return [
        (b"cache-control", b"no-store"),
        (b"x-content-type-options", b"nosniff"),
        (b"x-request-id", identifier.encode()),
    ]


class Edge:
    def __init__(self, app: ASGIApp, metrics: Metrics | None) -> None:
        self._app = app
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        identifier = scope.get(OUTER_REQUEST_ID) or new_request_id()
        request_id.set(identifier)
        began, status = time.perf_counter(), 0

        async def add_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), *common_headers(identifier)]
            await send(message)

        try:
            await self._app(scope, receive, add_headers)
        finally:
            self._record(scope, status, time.perf_counter() - began)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        route = _template(scope)
        method, code, caller = scope["method"], scope.get("error_code"), scope.get("caller")
        fields = {
            "method": method,
            "route": route,
            "status": status,
            "code": code,
            "credential_id": caller and caller.actor.credential_id,
            "millis": round(seconds * 1000, 1),
        }
        log.info("Request", extra={"fields": fields})
        if self._metrics is not None:
            self._metrics.count(
                method=method, route=route, status=status, code=code, seconds=seconds
            )


def _template(scope: Scope) -> str | None:
    """The pattern of the route that matched. The path itself can hold a person's name."""
    route = scope.get("route")
    if route is None and "endpoint" in scope:  # FastAPI notes only its own sort of route.
        endpoints = ((each, getattr(each, "endpoint", each.app)) for each in scope["app"].routes)
        route = next((each for each, endpoint in endpoints if endpoint is scope["endpoint"]), None)
    return getattr(route, "path_format", None)


class Cors(CORSMiddleware):
    def __init__(self, app: ASGIApp, origins: Sequence[str]) -> None:
        super().__init__(
            app,
            allow_origins=origins,
            allow_methods=["GET", "POST"],
            allow_headers=["Authorization", "Content-Type", *_MCP_HEADERS],
            expose_headers=["X-Request-Id", "Retry-After", "Mcp-Session-Id"],
        )

    def preflight_response(self, request_headers: Headers) -> Response:
        response = super().preflight_response(request_headers)
        if response.status_code == 200:
            return response
        reason = bytes(response.body).decode()
        return ErrorReply(InvalidRequest(f"{reason}; LEDGER_CORS_ORIGINS names those allowed"))
