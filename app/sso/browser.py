"""The service's addresses as a browser sees them, and the cookie that ties a sign-in to one."""

import re
import secrets
from urllib.parse import urlencode

from starlette.responses import Response

from app.core.digest import sha256_hex
from app.core.errors import SsoRefused
from app.sso.attempts import LIFETIME_SECONDS
from app.web.routing import Call

_COOKIE = "ledger_sso"
_MARK = re.compile(r"[0-9a-f]{64}")
_PREFIX = re.compile(r"(/[\w.~%-]+)+", re.ASCII)


def public_url(call: Call) -> str:
    if configured := call.service.settings.public_url:
        return configured
    # A forged header misleads only its sender, since the provider knows the true redirect URI.
    prefix = call.headers.get("x-forwarded-prefix", "").rstrip("/")
    return str(call.base_url).rstrip("/") + (prefix if _PREFIX.fullmatch(prefix) else "")


def callback_of(company_id: str) -> str:
    """Each company has its own, or one's provider could be sent a code that another's issued."""
    return sha256_hex(company_id.encode())[:32]


def redirect_uri(call: Call, company_id: str) -> str:
    return f"{public_url(call)}/console/sso/{callback_of(company_id)}"


def sign_in_url(call: Call, company_id: str) -> str:
    return f"{public_url(call)}/api/v1/login/sso?{urlencode({'tenant_id': company_id})}"


def mark_for(call: Call) -> str:
    """The one that the browser has, if any, so that its tabs can sign in side by side."""
    return _shown_mark(call) or secrets.token_hex(32)


def required_mark(call: Call) -> str:
    if mark := _shown_mark(call):
        return mark
    raise SsoRefused(
        f"the browser lacks this sign-in's cookie: over {LIFETIME_SECONDS // 60} minutes passed, "
        f"cookies are blocked, or it began elsewhere than at {public_url(call)}; start again there"
    )


def set_mark(call: Call, response: Response, mark: str) -> None:
    # With no path of its own it holds for all of `…/login/`, behind any path prefix.
    response.set_cookie(
        _COOKIE,
        mark,
        max_age=LIFETIME_SECONDS,
        path=None,
        secure=public_url(call).startswith("https:"),
        httponly=True,
        samesite="lax",
    )


def _shown_mark(call: Call) -> str | None:
    mark = call.cookies.get(_COOKIE, "")
    return mark if _MARK.fullmatch(mark) else None
