"""What a person's claims mean here: their roles, and the name that they are shown by."""

from contextlib import suppress
from typing import Any

from app.core.capabilities import ROLES, Role
from app.core.errors import InvalidRequest
from app.core.text import printable
from app.core.types import require_name
from app.sso.schemas import SsoSettings

Claims = dict[str, Any]

_VALUES_SHOWN = 10
_LONGEST_QUOTE = 200


def claim_at(claims: Claims, name: str) -> object:
    """By its whole name, which may be a URL, or else by its path, as `realm_access.roles`."""
    if name in claims:
        return claims[name]
    found: object = claims
    for part in name.split("."):
        found = found.get(part) if isinstance(found, dict) else None
    return found


def roles_of(claims: Claims, settings: SsoSettings) -> list[Role]:
    if _rests_on_unverified_address(claims, settings):
        return []
    given = {settings.roles.get(value) for value in _values(claims, settings)}
    return [role for role in ROLES if role in given]


def why_no_role(claims: Claims, settings: SsoSettings) -> str:
    name = quoted(settings.roles_claim)
    if _rests_on_unverified_address(claims, settings):
        return "roles go by e-mail address, and the provider has not verified yours"
    if values := _values(claims, settings):
        shown = ", ".join(map(quoted, values[:_VALUES_SHOWN]))
        more = ", …" if len(values) > _VALUES_SHOWN else ""
        return f"no value of your claim {name} is given a role here; you have {shown}{more}"
    if claim_at(claims, f"_claim_names.{settings.roles_claim}"):
        return f"the provider left out the claim {name} for its size; have it send fewer values"
    sent = printable(", ".join(sorted(claims)))[: 2 * _LONGEST_QUOTE]
    return f"the provider sent no text in the claim {name}, which decides roles; it sent {sent}"


def name_of(claims: Claims) -> str | None:
    """Only for showing. Anyone may type any address, so one that is known as unverified is not."""
    unverified = claims.get("email_verified") in (False, "false")
    for claim in ("email", "preferred_username", "name", "sub"):
        value = claims.get(claim)
        if isinstance(value, str) and not (unverified and value == claims.get("email")):
            with suppress(InvalidRequest):
                return require_name(value, claim)
    return None


def quoted(value: object) -> str:
    """Something that a provider said, fit for a message."""
    return f'"{printable(str(value)[:_LONGEST_QUOTE])}"'


def _values(claims: Claims, settings: SsoSettings) -> list[str]:
    found = claim_at(claims, settings.roles_claim)
    return [each for each in (found if isinstance(found, list) else [found]) if type(each) is str]


def _rests_on_unverified_address(claims: Claims, settings: SsoSettings) -> bool:
    return settings.roles_claim == "email" and claims.get("email_verified") not in (True, "true")
