"""Settings that give roles to single people name them, so a forget takes those entries out."""

from collections.abc import AsyncIterator, Collection, Container

from app.core.digest import encode
from app.identity import accounts
from app.sso import providers
from app.sso.people import Identity
from app.sso.schemas import SsoProvider
from app.sso.tables import PROVIDERS, ProviderRow
from app.store import COMPANY_CHAIN, Company, Exported, Forgetting, Person, Reader, Write

_PERSONAL_CLAIMS = {"email", "preferred_username", "upn", "sub"}


async def forget_roles(write: Write, forgetting: Forgetting) -> None:
    for row in [row async for row in write.intact(PROVIDERS, providers.LIVE)]:
        theirs = await _values_naming(write, providers.provider_of(row), forgetting.person)
        await _take_out(write, row, theirs)


async def forget_roles_again(
    write: Write, company: Company, row: ProviderRow, tombstones: Container[str]
) -> None:
    """A restore finds the forgotten by their accounts, which those named here may lack."""
    provider = providers.provider_of(row)
    named = provider.roles if provider.roles_claim in _PERSONAL_CLAIMS else ()
    await _take_out(write, row, [v for v in named if company.person_hash(Person(v)) in tombstones])


async def export_roles(reader: Reader, person: Person, _: object) -> AsyncIterator[Exported]:
    if row := await providers.live_row(reader):
        provider = providers.provider_of(row)
        if theirs := await _values_naming(reader, provider, person):
            roles = {value: provider.roles[value] for value in theirs}
            yield Exported("sso_providers", provider.replace(roles=roles), erased=False)


async def _values_naming(reader: Reader, provider: SsoProvider, person: Person) -> list[str]:
    if person.project_id is not None or provider.roles_claim not in _PERSONAL_CLAIMS:
        return []
    own = await accounts.page(reader, person.user_id, after=None, limit=100)
    namesake = await accounts.named(reader, person.user_id)
    names = {person.user_id, *(account.username for account in own if account.sso)}
    subjects = {person.user_id, namesake and namesake.subject_id}
    return [
        value
        for value in provider.roles
        if value in names or Identity.of(reader, provider.issuer, value).subject_id in subjects
    ]


async def _take_out(write: Write, row: ProviderRow, values: Collection[str]) -> None:
    if values:
        provider = providers.provider_of(row)
        others = {value: role for value, role in provider.roles.items() if value not in values}
        edit = PROVIDERS.replace(row, row._replace(body=encode(provider.replace(roles=others))))
        await write.append(COMPANY_CHAIN, "sso_anonymised", edit)
