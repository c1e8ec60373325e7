"""Every failure leaves the service in one envelope."""

import asyncio
import logging

from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.core.digest import encode
from app.core.errors import (
    ApiError,
    InternalError,
    InvalidRequest,
    NearMatch,
    RateLimited,
    StorageUnavailable,
)
from app.web.parsing import BodyTooSlow
from app.web.schemas import ErrorDetail, ErrorResponse, KnownName

log = logging.getLogger(__name__)

_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "60"},
    503: {"Retry-After": "1"},
}


def as_api_error(failure: Exception) -> ApiError:
    """What to tell the client. A fault of ours goes to the log instead."""
    if isinstance(failure, ClientDisconnect):
        return InvalidRequest("body: the client hung up before sending all of it")
    if not isinstance(failure, ApiError):
        log.error("Unexpected fault", exc_info=failure)
        return InternalError("the service met a fault; its log has the X-Request-Id")
    if failure.status == 500:
        log.error("%s", failure.message)
    elif isinstance(failure, StorageUnavailable):
        cause = failure.__cause__ and type(failure.__cause__).__qualname__
        log.warning("%s", failure.message, extra={"fields": {"exception": cause}})
    return failure


def envelope(error: ApiError) -> ErrorResponse:
    detail = ErrorDetail(code=error.code, message=error.message)
    if isinstance(error, NearMatch):
        names = [KnownName(field=field, name=name) for field, name in error.matches]
        detail = detail.replace(near_matches=names)
    return ErrorResponse(error=detail)


class ErrorReply(Response):
    media_type = "application/json"

    def __init__(self, error: ApiError) -> None:
        super().__init__(encode(self.content_of(error)), error.status, _HEADERS.get(error.status))
        self._code = error.code
        if isinstance(error, RateLimited):
            self.headers["Retry-After"] = str(error.retry_after_seconds)
        if isinstance(error, BodyTooSlow):
            # Kept open, the connection would go on waiting for the rest of the body.
            self.headers["Connection"] = "close"

    @staticmethod
    def content_of(error: ApiError) -> object:
        return envelope(error)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope["error_code"] = self._code
        await super().__call__(scope, receive, send)


class ErrorBoundary:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started = False

        async def watch(message: Message) -> None:
            nonlocal started
            started = True
            await send(message)

        try:
            await self._app(scope, receive, watch)
            return
        except asyncio.CancelledError:
            if started or not scope["app"].state.service.stopping.is_set():
                raise
            # The drain ran out of time, and the server's own answer would be a bare 500.
            error: ApiError = StorageUnavailable("the service is shutting down; try again")
        except Exception as failure:
            error = as_api_error(failure)
        if not started:
            await ErrorReply(error)(scope, receive, send)
