"""The calls to a provider. Authlib words them, and the outbound guard carries them.

Nothing is cached: sign-ins are few, and so a new signing key counts at once, and a withdrawn one
no longer does.
"""

from contextlib import suppress
from typing import Any, NamedTuple, Self

import orjson
from authlib.oauth2.auth import ClientAuth
from authlib.oauth2.rfc6749.parameters import prepare_grant_uri, prepare_token_request
from authlib.oauth2.rfc7636 import create_s256_code_challenge

from app.core.errors import SsoRefused, SsoUnavailable
from app.core.outbound.client import Outbound, OutboundFailure, OutboundRefused
from app.sso import id_tokens
from app.sso.attempts import Attempt
from app.sso.claims import Claims, claim_at, quoted
from app.sso.providers import DISCOVERY_PATH
from app.sso.schemas import SsoProvider

_SCOPES = ("openid", "profile", "email")
_ENDPOINTS = ("authorization_endpoint", "token_endpoint", "jwks_uri")
_TOKEN_ADVICE = {
    "invalid_client": "check client_id and client_secret, which may have expired",
    "invalid_grant": "the code was used before or is too old, so start again",
}


class _Reply(NamedTuple):
    status: int
    members: dict[str, Any]


class OpenIdClient:
    def __init__(self, outbound: Outbound, provider: SsoProvider, metadata: dict[str, Any]) -> None:
        self._outbound = outbound
        self._provider = provider
        self._metadata = metadata

    @classmethod
    async def discover(cls, outbound: Outbound, provider: SsoProvider) -> Self:
        url = provider.issuer.rstrip("/") + DISCOVERY_PATH
        metadata = await _read(outbound, f"{DISCOVERY_PATH} of the issuer", url)
        if metadata.get("issuer") != provider.issuer:
            raise SsoRefused(
                f"the provider calls itself {quoted(metadata.get('issuer'))}; "
                "the setting issuer must be exactly that"
            )
        for name in _ENDPOINTS:
            url = metadata.get(name, "")
            try:
                outbound.check(url if isinstance(url, str) else "")
            except OutboundRefused as refusal:
                raise SsoRefused(f"the provider's {name} is refused: {refusal.message}") from None
        return cls(outbound, provider, metadata)

    def authorization_url(self, attempt: Attempt, state: str, redirect_uri: str) -> str:
        try:
            return prepare_grant_uri(
                self._metadata["authorization_endpoint"],
                self._provider.client_id,
                "code",
                redirect_uri,
                list(dict.fromkeys([*_SCOPES, *self._provider.scopes])),
                state,
                nonce=attempt.nonce,
                code_challenge=create_s256_code_challenge(attempt.code_verifier),
                code_challenge_method="S256",
            )
        except ValueError:
            raise SsoRefused("the provider's authorization_endpoint is not a URL") from None

    async def redeem(self, attempt: Attempt, code: str, secret: str, redirect_uri: str) -> Claims:
        """The claims of the person to whom the provider gave this code."""
        tokens = await self._tokens(attempt, code, secret, redirect_uri)
        keys = await _read(self._outbound, "jwks_uri", self._metadata["jwks_uri"])
        claims = id_tokens.verify(tokens["id_token"], keys, self._provider, attempt.nonce)
        if claim_at(claims, self._provider.roles_claim) is not None:
            return claims
        return await self._user_info(tokens.get("access_token"), claims["sub"]) | claims

    async def _tokens(
        self, attempt: Attempt, code: str, secret: str, redirect_uri: str
    ) -> dict[str, Any]:
        offered = self._metadata.get("token_endpoint_auth_methods_supported")
        in_body = isinstance(offered, list) and "client_secret_basic" not in offered
        method = "client_secret_post" if in_body else "client_secret_basic"
        form = prepare_token_request(
            "authorization_code", "", redirect_uri, code=code, code_verifier=attempt.code_verifier
        )
        client = ClientAuth(self._provider.client_id, secret, method)
        url, headers, form = client.prepare(
            "POST",
            self._metadata["token_endpoint"],
            {"Content-Type": "application/x-www-form-urlencoded"},
            form,
        )
        status, members = await _call(self._outbound, "token_endpoint", url, dict(headers), form)
        if status != 200 or "error" in members:
            error = members.get("error", f"HTTP {status}")
            advice = _TOKEN_ADVICE.get(str(error), "the provider's own log says why")
            raise SsoRefused(f"the provider's token_endpoint answered {quoted(error)}: {advice}")
        if not isinstance(members.get("id_token"), str):
            raise SsoRefused("the provider sent no ID token; allow the client the scope openid")
        return members

    async def _user_info(self, access_token: object, sub: str) -> Claims:
        """Some providers keep groups out of the ID token, and give them only here."""
        url = self._metadata.get("userinfo_endpoint")
        if not (isinstance(url, str) and isinstance(access_token, str) and access_token.isascii()):
            return {}
        bearer = {"Authorization": f"Bearer {access_token}"}
        status, members = await _call(self._outbound, "userinfo_endpoint", url, bearer)
        return members if status == 200 and members.get("sub") == sub else {}


async def _read(outbound: Outbound, what: str, url: str) -> dict[str, Any]:
    status, members = await _call(outbound, what, url)
    if status != 200 or not members:
        raise SsoRefused(
            f"the provider's {what} answered HTTP {status}, and not with its JSON document; "
            "check the setting issuer"
        )
    return members


async def _call(
    outbound: Outbound,
    what: str,
    url: str,
    headers: dict[str, str] | None = None,
    form: str | None = None,
) -> _Reply:
    try:
        status, body = await outbound.request(
            "GET" if form is None else "POST",
            url,
            headers={"Accept": "application/json", **(headers or {})},
            content=None if form is None else form.encode(),
        )
    except OutboundFailure as failure:
        raise SsoUnavailable(f"cannot reach the provider's {what}: {failure.message}") from None
    if status >= 500 or status == 429:
        raise SsoUnavailable(f"the provider's {what} answered HTTP {status}; try again shortly")
    if body is None:
        raise SsoRefused(f"the provider's {what} answered with more than 1 MiB")
    with suppress(orjson.JSONDecodeError):
        if isinstance(members := orjson.loads(body), dict):
            return _Reply(status, members)
    return _Reply(status, {})
