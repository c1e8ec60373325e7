"""Where a login comes from. Failures count against their source, not against the account."""

import hmac
import ipaddress
from typing import NamedTuple

from starlette.responses import Response

from app.core.digest import encode
from app.core.secret import derive_key
from app.identity.login_schemas import LoginRequest
from app.web.routing import Call

_COOKIE = "ledger_known"
_COOKIE_SECONDS = 365 * 86_400
# One subscriber is commonly given all the addresses of such a network.
_IPV6_PREFIX = 64


class Source(NamedTuple):
    network: str
    known: bool
    """Whether the client has logged in under this name before, which a stranger has not."""


def source_of(call: Call, login: LoginRequest) -> Source:
    shown = call.cookies.get(_COOKIE, "")
    known = hmac.compare_digest(shown.encode(), _mark(call, login).encode())
    return Source(network_of(call), known)


def mark_as_known(call: Call, login: LoginRequest, response: Response) -> None:
    """The cookie opens nothing. With no path of its own, it also holds behind a path prefix."""
    response.set_cookie(
        _COOKIE,
        _mark(call, login),
        max_age=_COOKIE_SECONDS,
        path=None,
        secure=call.scope["scheme"] == "https",
        httponly=True,
        samesite="strict",
    )


def _mark(call: Call, login: LoginRequest) -> str:
    key = derive_key(call.service.store.secret.login_key, "known-clients")
    return hmac.digest(key, encode([login.tenant_id, login.username]), "sha256").hex()


def network_of(call: Call) -> str:
    host = call.client.host if call.client else ""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:  # A proxy may forward any text.
        return host
    if isinstance(address, ipaddress.IPv4Address):
        return host
    return str(
        address.ipv4_mapped or ipaddress.IPv6Network((int(address), _IPV6_PREFIX), strict=False)
    )
