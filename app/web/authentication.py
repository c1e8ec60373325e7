"""The middleware that derives the caller, and so the company, from the bearer token."""

import re

from starlette.types import ASGIApp, Receive, Scope, Send

from app.core.errors import Unauthorized
from app.web.service import Service

_BEARER = re.compile(rb"bearer +([\x21-\x7e]{1,2048})", re.IGNORECASE)


class Authentication:
    """Wraps each route that is not public, so it runs after routing and before the body is read."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        service: Service = scope["app"].state.service
        scope["caller"] = await service.authenticate(service.store, bearer_token(scope))
        await self._app(scope, receive, send)


def bearer_token(scope: Scope) -> str:
    values = [value for name, value in scope["headers"] if name == b"authorization"]
    found = _BEARER.fullmatch(values[0]) if len(values) == 1 else None
    if found is None:
        raise Unauthorized("send exactly one header `Authorization: Bearer <token>`")
    return found[1].decode()
