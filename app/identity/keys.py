"""A key's secret: `llk1_<credential id>_<256 random bits>`."""

import re
import secrets
import uuid

from app.core.digest import sha256_hex

_SECRET = re.compile(r"llk1_([0-9a-f]{32})_[A-Za-z0-9_-]{43}")


def new_secret(credential_id: str) -> str:
    return f"llk1_{uuid.UUID(credential_id).hex}_{secrets.token_urlsafe(32)}"


def credential_id_of(secret: str) -> str | None:
    found = _SECRET.fullmatch(secret)
    return str(uuid.UUID(found[1])) if found else None


def verifier_of(secret: str) -> str:
    # A slow hash protects guessable passwords; 256 random bits need none.
    return sha256_hex(secret.encode())
