from typing import Annotated
from urllib.parse import urlencode

from fastapi import Query
from starlette.responses import RedirectResponse, Response

from app.core.digest import encode
from app.core.errors import (
    CompanySuspended,
    LoginRateLimited,
    SsoRefused,
    SsoUnavailable,
    StorageInconsistency,
    StorageUnavailable,
)
from app.identity.login_schemas import LoginSessionResponse
from app.sso import browser, providers, signing_in
from app.sso.schemas import (
    SsoFinishRequest,
    SsoLinkQuery,
    SsoProvider,
    SsoResponse,
    SsoSetRequest,
    SsoStartRequest,
    SsoStartResponse,
)
from app.web.permissions import ADMINISTRATOR, PUBLIC
from app.web.routing import Call, Router
from app.web.schemas import ApiRequest

router = Router("/api/v1", tag="Single sign-on")

SSO_EXAMPLE = {
    "issuer": "https://login.example.com",
    "client_id": "learning-ledger",
    "client_secret": "as the provider gave it",
    "roles_claim": "groups",
    "roles": {"ledger-admins": "admin", "support-leads": "reviewer"},
}
_SIGN_ON_REFUSALS = (SsoRefused, SsoUnavailable, LoginRateLimited)
_REFUSALS = (*_SIGN_ON_REFUSALS, StorageInconsistency, StorageUnavailable)


@router.post("/company/sso", ADMINISTRATOR, example=SSO_EXAMPLE, max_body_bytes=2**19)
async def sso_set(call: Call, body: SsoSetRequest) -> SsoResponse:
    """Set the company's OpenID Connect provider.

    This replaces all earlier settings, and does not call the provider. If it could take a role from
    anyone, every session that came by single sign-on ends.
    """
    return _shown(call, await providers.set_provider(call.service.settings, call.caller, body))


@router.get("/company/sso", ADMINISTRATOR)
async def sso_read(call: Call) -> SsoResponse:
    """Read the company's provider, if it has one, and the address to register with it."""
    async with call.caller.company.read() as reader:
        row = await providers.live_row(reader)
    return _shown(call, providers.provider_of(row) if row else None)


@router.post("/company/sso/remove", ADMINISTRATOR, example={})
async def sso_remove(call: Call, body: ApiRequest) -> SsoResponse:
    """Turn single sign-on off.

    Its sessions end. Its accounts stay, and work again if the same issuer is set anew.
    """
    await providers.remove_provider(call.caller)
    return _shown(call, None)


@router.get("/login/sso", PUBLIC, status=303, refusals=_REFUSALS, response=SsoStartResponse)
async def sso_redirect(call: Call, query: Annotated[SsoLinkQuery, Query()]) -> Response:
    """Send a browser to the company's provider, and from there into the console.

    If that fails, a browser is sent to the console, which says why.
    """
    try:
        url, response = await _start(call, query.tenant_id, status=303)
    except _SIGN_ON_REFUSALS:
        if "text/html" not in call.headers.get("accept", ""):
            raise
        again = urlencode({"company": query.tenant_id})
        return RedirectResponse(f"../../../console#/signing-in?{again}", 303)
    response.headers["Location"] = RedirectResponse(url).headers["Location"]
    return response


@router.post(
    "/login/sso",
    PUBLIC,
    refusals=_REFUSALS,
    example={"tenant_id": "acme"},
    response=SsoStartResponse,
)
async def sso_start(call: Call, body: SsoStartRequest) -> Response:
    """Begin a sign-in, with no redirect.

    This reads the provider's configuration, so it also tests the issuer. It sets a cookie, without
    which the sign-in cannot be finished.
    """
    _, response = await _start(call, body.tenant_id, status=200)
    return response


@router.post(
    "/login/sso/finish",
    PUBLIC,
    refusals=[*_REFUSALS, CompanySuspended],
    example={"callback": "822b33ad87c148a0a20a5ba7cd5ebcaa", "state": "gT3x", "code": "Splx"},
)
async def sso_finish(call: Call, body: SsoFinishRequest) -> LoginSessionResponse:
    """Finish a sign-in, with what the provider sent to the redirect URI.

    The console does this. The session is that of a login, with the roles that the person has now.
    """
    return LoginSessionResponse(session=await signing_in.finish(call, body))


async def _start(call: Call, company_id: str, *, status: int) -> tuple[str, Response]:
    mark = browser.mark_for(call)
    url = await signing_in.start(call, company_id, mark)
    answer = SsoStartResponse(authorization_url=url)
    response = Response(encode(answer), status, media_type="application/json")
    browser.set_mark(call, response, mark)
    return url, response


def _shown(call: Call, provider: SsoProvider | None) -> SsoResponse:
    company_id = call.caller.company.id
    return SsoResponse(
        provider=provider,
        redirect_uri=browser.redirect_uri(call, company_id),
        sign_in_url=browser.sign_in_url(call, company_id),
    )
