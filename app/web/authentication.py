"""The middleware that derives the caller, and so the company, from the bearer token."""

import hmac
import re

from starlette.types import ASGIApp, Receive, Scope, Send

from app.core.errors import QuotaExceeded, Unauthorized
from app.web.caller import Caller
from app.web.service import Service

OUTER_REQUEST_ID = "outer_request_id"
"""In the scope of a request that the service makes of itself, which is a part of the outer one."""

_BEARER = re.compile(rb"bearer +([\x21-\x7e]{1,2048})", re.IGNORECASE)


class Authentication:
    """Wraps each route of a company, so it runs after routing and before the body is read."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        caller = await admit(scope)
        try:
            await self._app(scope, receive, send)
        except QuotaExceeded:
            await scope["app"].state.service.rates.delay_refusal(caller.actor.credential_id)
            raise


class OperatorAuthentication:
    """Wraps each route of the operator, in whose request there is no caller."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        expected = scope["app"].state.service.settings.operator_token.get_secret_value()
        if not hmac.compare_digest(bearer_token(scope), expected):
            raise Unauthorized("the token is not the one in LEDGER_OPERATOR_TOKEN")
        await self._app(scope, receive, send)


async def admit(scope: Scope) -> Caller:
    """Finds the request's caller, and counts it towards the key's rate."""
    service: Service = scope["app"].state.service
    scope["caller"] = caller = await service.caller_of(bearer_token(scope))
    if caller.requests_per_minute and OUTER_REQUEST_ID not in scope:
        await service.rates.admit(caller.actor.credential_id, caller.requests_per_minute)
    return caller


def bearer_token(scope: Scope) -> str:
    values = [value for name, value in scope["headers"] if name == b"authorization"]
    found = _BEARER.fullmatch(values[0]) if len(values) == 1 else None
    if found is None:
        raise Unauthorized("send exactly one header `Authorization: Bearer <token>`")
    return found[1].decode()
