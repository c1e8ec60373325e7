"""Every failure leaves the service in one envelope."""

import logging

from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.core.digest import encode
from app.core.errors import ApiError, InternalError, InvalidRequest
from app.web.schemas import ErrorDetail, ErrorResponse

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
    return failure


def envelope(error: ApiError) -> ErrorResponse:
    return ErrorResponse(error=ErrorDetail(code=error.code, message=error.message))


def error_response(error: ApiError) -> Response:
    return Response(
        encode(envelope(error)), error.status, _HEADERS.get(error.status), "application/json"
    )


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
        except Exception as failure:
            error = as_api_error(failure)
            if not started:
                await error_response(error)(scope, receive, send)
