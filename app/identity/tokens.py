"""A login session's token: a JWT that names a stored session, and nothing else."""

import math
import re

from jose import JOSEError, jwt

_ALGORITHM = "HS256"
_ISSUER = "learning-ledger"
_AUDIENCE = "learning-ledger/api"
# The library requires no claim unless it is told to.
_REQUIRED = {f"require_{claim}": True for claim in ("exp", "aud", "iss", "sub")}
# Its decoder overlooks stray characters and spare bits, which would give a token many spellings.
_COMPACT = re.compile(r"[\w-]+\.[\w-]+\.[\w-]{42}[AEIMQUYcgkosw048]", re.ASCII)


def new_token(key: bytes, session_id: str, expires_at_millis: int) -> str:
    claims = {
        "iss": _ISSUER,
        "aud": _AUDIENCE,
        "sub": session_id,
        "exp": math.ceil(expires_at_millis / 1000),
    }
    return jwt.encode(claims, key, _ALGORITHM)


def session_id_of(key: bytes, token: str) -> str | None:
    if not _COMPACT.fullmatch(token):
        return None
    try:
        claims = jwt.decode(token, key, [_ALGORITHM], _REQUIRED, _AUDIENCE, _ISSUER)
    except (JOSEError, TypeError, OverflowError, RecursionError):
        # The last three come from a null `exp`, an infinite one and a deeply nested header.
        return None
    return str(claims["sub"])
