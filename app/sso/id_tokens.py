"""Whether an ID token is the provider's, for this client, for this sign-in and for now."""

from collections.abc import Mapping
from typing import Any

from authlib.oidc.core import CodeIDToken
from joserfc import jwk, jws, jwt
from joserfc.errors import BadSignatureError, ClaimError, JoseError, UnsupportedAlgorithmError

from app.core.errors import SsoRefused
from app.sso.claims import Claims, quoted
from app.sso.schemas import SsoProvider

_CLOCK_SKEW_SECONDS = 60
# Neither `none` nor an HMAC, with which a public key or the client's secret would sign.
_ALGORITHMS = [*(f"{kind}{bits}" for kind in ("RS", "PS", "ES") for bits in (256, 384, 512))]
# Checking a private key can take seconds, so a provider must not be able to hand us one.
_PUBLIC_MEMBERS = {"kty", "kid", "n", "e", "crv", "x", "y"}
_MALFORMED = (JoseError, ValueError, TypeError, LookupError, AttributeError, RecursionError)

_CLOCKS = "check the clocks of the provider and of this service"
_FAULTS = {
    "iss": "names another issuer (iss) than the one that is set",
    "aud": "is for another audience (aud) than the client_id that is set",
    "azp": "was issued to another client (azp) than the client_id that is set",
    "nonce": "lacks this sign-in's nonce, and so belongs to another",
    "exp": f"has expired (exp); {_CLOCKS}",
    "iat": f"has no time of issue (iat) in the past; {_CLOCKS}",
    "nbf": f"is not valid yet (nbf); {_CLOCKS}",
}


def verify(token: str, key_set: Mapping[str, Any], provider: SsoProvider, nonce: str) -> Claims:
    try:
        registry = jws.JWSRegistry(algorithms=_ALGORITHMS, strict_check_header=False)
        header = jws.extract_compact(token.encode(), registry=registry).headers()
        if header["alg"] not in _ALGORITHMS:
            raise UnsupportedAlgorithmError
        decoded = jwt.decode(token, _signing_key(key_set, header), registry=registry)
        claims = CodeIDToken(
            decoded.claims,
            decoded.header,
            {"iss": {"essential": True, "value": provider.issuer}, "sub": {"essential": True}},
            {"client_id": provider.client_id, "nonce": nonce},
        )
        claims.validate(leeway=_CLOCK_SKEW_SECONDS)
        if not isinstance(claims["sub"], str) or not claims["sub"].encode():
            raise _refused("names nobody (sub)")
    except UnsupportedAlgorithmError:
        raise _refused("must be signed with RSA or ECDSA; choose RS256 at the provider") from None
    except BadSignatureError:
        raise _refused("has a signature that the provider's key did not make") from None
    except ClaimError as failure:
        fault = _FAULTS.get(failure.claim, f"lacks a valid claim {quoted(failure.claim)}")
        raise _refused(fault) from None
    except _MALFORMED:
        raise _refused("is not a well-formed, signed JWT; it must not be encrypted") from None
    return dict(claims)


def _signing_key(key_set: Mapping[str, Any], header: Mapping[str, Any]) -> jwk.Key:
    kind = "EC" if header["alg"].startswith("ES") else "RSA"
    matching = [
        key
        for key in key_set.get("keys", ())
        if (key.get("kty"), key.get("use", "sig")) == (kind, "sig")
        and header.get("kid") in (None, key.get("kid"))
    ]
    if not matching or ("kid" not in header and len(matching) > 1):
        raise _refused("names no signing key (kid) that the provider publishes at its jwks_uri")
    return jwk.import_key({name: matching[0][name] for name in _PUBLIC_MEMBERS & {*matching[0]}})


def _refused(fault: str) -> SsoRefused:
    return SsoRefused(f"the ID token {fault}")
