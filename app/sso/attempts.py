"""A sign-in under way. It travels encrypted in `state`, so any replica can finish it.

It opens only with the cookie of the browser that began it.
"""

import base64
import secrets
from contextlib import suppress
from typing import NamedTuple, Self

import orjson

from app.core.clock import now_millis
from app.core.digest import encode
from app.core.errors import SsoRefused
from app.core.secret import ServiceSecret, decrypt, derive_key, encrypt

LIFETIME_SECONDS = 600


class Attempt(NamedTuple):
    company_id: str
    provider_id: str
    nonce: str
    code_verifier: str
    expires_at: int

    @classmethod
    def begin(cls, company_id: str, provider_id: str) -> Self:
        nonce, verifier = secrets.token_urlsafe(16), secrets.token_urlsafe(32)
        return cls(company_id, provider_id, nonce, verifier, now_millis() + LIFETIME_SECONDS * 1000)

    def as_state(self, secret: ServiceSecret, browser: str) -> str:
        encrypted = encrypt(_key(secret), encode(list(self)), bound_to=browser)
        return base64.urlsafe_b64encode(encrypted).decode().rstrip("=")

    @classmethod
    def from_state(cls, secret: ServiceSecret, browser: str, state: str) -> Self:
        plain = None
        with suppress(ValueError):
            plain = decrypt(_key(secret), base64.urlsafe_b64decode(f"{state}=="), bound_to=browser)
        if plain is None:
            raise SsoRefused(
                "this sign-in was not begun in this browser, or its state was altered; start again"
            )
        attempt = cls(*orjson.loads(plain))
        if attempt.expires_at <= now_millis():
            raise SsoRefused(f"the sign-in took over {LIFETIME_SECONDS // 60} minutes; start again")
        return attempt


def _key(secret: ServiceSecret) -> bytes:
    return derive_key(secret.login_key, "sso-attempts")
