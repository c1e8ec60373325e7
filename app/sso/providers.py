"""Setting, reading and removing a company's provider."""

import uuid

import sqlalchemy as sa

from app.core.digest import encode
from app.core.errors import InvalidRequest
from app.core.outbound.client import Outbound, OutboundRefused
from app.core.settings import Settings
from app.identity import logins
from app.sso.schemas import SsoProvider, SsoSetRequest, SsoSettings
from app.sso.tables import PROVIDERS, ProviderRow
from app.store import COMPANY_CHAIN, Company, Edit, Reader, Statement, Write
from app.web.caller import Caller

SET, REMOVE = "sso.set", "sso.remove"
DISCOVERY_PATH = "/.well-known/openid-configuration"

LIVE = Statement(PROVIDERS.select().where(PROVIDERS.c.live == sa.literal_column("1")))


async def live_row(reader: Reader) -> ProviderRow | None:
    return next(iter(await reader.rows(PROVIDERS, LIVE)), None)


def provider_of(row: ProviderRow) -> SsoProvider:
    return SsoProvider.from_stored(row.body)


def secret_of(company: Company, row: ProviderRow) -> str:
    return company.decrypt(row.encrypted_secret, bound_to=f"sso provider {row.id}")


async def set_provider(settings: Settings, caller: Caller, request: SsoSetRequest) -> SsoProvider:
    """Calls nobody, so that it works while the provider is down."""
    _check_issuer(settings, request.issuer)
    if not request.roles:
        raise InvalidRequest("roles: must give a role to one value or more")
    given = {name: getattr(request, name) for name in SsoSettings.model_fields}
    async with caller.write(None) as write:
        old = await live_row(write)
        provider = SsoProvider(**given, id=str(uuid.uuid4()), set_at_millis=write.now)
        secret = request.client_secret or _kept_secret(caller.company, old, provider)
        encrypted = caller.company.encrypt(secret, bound_to=f"sso provider {provider.id}")
        edits = [PROVIDERS.insert(ProviderRow(provider.id, 1, encrypted, encode(provider)))]
        if old:
            edits.append(_ending(old))
        await write.append(COMPANY_CHAIN, SET, *edits, facts={"sso_id": provider.id})
        if old and not _keeps_every_role(provider_of(old), provider):
            await logins.end_those_of_sso(write)
    return provider


async def remove_provider(caller: Caller) -> None:
    async with caller.write(None) as write:
        if row := await live_row(write):
            await remove_within(write, row)


async def remove_within(write: Write, row: ProviderRow) -> None:
    await write.append(COMPANY_CHAIN, REMOVE, _ending(row), facts={"sso_id": row.id})
    await logins.end_those_of_sso(write)


def _ending(row: ProviderRow) -> Edit:
    return PROVIDERS.replace(row, row._replace(live=0, encrypted_secret=b"", body=b"null"))


def _check_issuer(settings: Settings, issuer: str) -> None:
    try:
        Outbound(settings).check(issuer)
    except OutboundRefused as refusal:
        raise InvalidRequest(f"issuer: {refusal.message}") from None
    if not {"?", "#", " "}.isdisjoint(issuer):
        raise InvalidRequest("issuer: must have no query, fragment or space")
    if issuer.endswith(DISCOVERY_PATH):
        raise InvalidRequest(f"issuer: must be given without {DISCOVERY_PATH}")


def _kept_secret(company: Company, old: ProviderRow | None, new: SsoProvider) -> str:
    # Or whoever can name another issuer could have the secret sent there.
    if old is None or not _same_client(provider_of(old), new):
        raise InvalidRequest("client_secret: is needed for a new issuer or client")
    return secret_of(company, old)


def _same_client(old: SsoProvider, new: SsoProvider) -> bool:
    return (old.issuer, old.client_id) == (new.issuer, new.client_id)


def _keeps_every_role(old: SsoProvider, new: SsoProvider) -> bool:
    same_claim = _same_client(old, new) and old.roles_claim == new.roles_claim
    keeps_scopes = set(old.scopes) <= set(new.scopes)  # One may be what brings the claim.
    return same_claim and keeps_scopes and old.roles.items() <= new.roles.items()
