"""From a person whom the provider vouches for to a session.

Each is an ordinary account with no password, bound to a key that holds their roles and whose
secret nobody sees. So sessions, activity, disabling, forgetting and restores need nothing new.
"""

import uuid
from collections.abc import Sequence
from typing import NamedTuple, Self

from app.core.capabilities import ROLES, Role
from app.core.digest import encode
from app.core.errors import SsoRefused, UserForgotten
from app.identity import accounts, credentials, logins
from app.identity.login_schemas import LoginAccount, LoginAccountSso, LoginSession, StoredAccount
from app.identity.schemas import Credential, CredentialSpec
from app.identity.sso_names import may_stand_for_a_person, sso_subject, told_apart
from app.identity.tables import ACCOUNTS
from app.identity.tokens import new_token
from app.sso import providers
from app.sso.claims import Claims, name_of, roles_of, why_no_role
from app.sso.schemas import SsoProvider
from app.store import COMPANY_CHAIN, Company, Person, Reader, Write
from app.store.erasure.carried import is_carried

SETTINGS_CHANGED = "the company's sign-on settings changed meanwhile; start again"

_SHUT_OUT = "an administrator has disabled your account in this company, or had you forgotten"


class Identity(NamedTuple):
    """The same in every copy of the company, so a restore knows someone whom its image lacks."""

    account_id: str
    subject_id: str

    @classmethod
    def of(cls, reader: Reader, issuer: str, sub: str) -> Self:
        digits = reader.pseudonym(encode(["sso", issuer, sub]))
        return cls(str(uuid.UUID(digits[:32], version=4)), sso_subject(digits[32:]))


async def admit(
    company: Company, provider: SsoProvider, claims: Claims, token_key: bytes
) -> LoginSession:
    roles = roles_of(claims, provider)
    async with company.read() as reader:
        identity = Identity.of(reader, provider.issuer, claims["sub"])
    try:
        async with company.write(
            None,
            COMPANY_CHAIN,
            locks=[accounts.lock_of(identity.account_id)],
            about=[Person(identity.subject_id)],
        ) as write:
            row = await providers.live_row(write)
            if row is None or providers.provider_of(row) != provider:
                raise SsoRefused(SETTINGS_CHANGED)
            known = await _known_account(write, identity)
            if roles:
                key = await _key_for(write, identity, known, roles)
                username = await _username(company, write, identity, name_of(claims))
                sso = LoginAccountSso(issuer=provider.issuer, roles=roles)
                account = await accounts.keep_in_step(
                    write, identity.account_id, username, key, sso
                )
                session = await logins.start(write, account.id, key)
                return LoginSession(
                    token=new_token(token_key, session.id, session.expires_at),
                    expires_at_millis=session.expires_at,
                    account=LoginAccount.of(account, key, write.now),
                )
            if known:
                await _take_roles_away(write, known, provider)
    except UserForgotten:
        raise SsoRefused(_SHUT_OUT) from None
    raise SsoRefused(why_no_role(claims, provider))


async def _known_account(reader: Reader, identity: Identity) -> StoredAccount | None:
    row = await reader.row(ACCOUNTS, identity.account_id)
    account = StoredAccount.from_stored(row.body) if row else None
    if account.disabled_at_millis if account else await _ended_before_a_restore(reader, identity):
        raise SsoRefused(_SHUT_OUT)
    return account


async def _ended_before_a_restore(reader: Reader, identity: Identity) -> bool:
    return await is_carried(reader, "ended", identity.account_id)


async def _key_for(
    write: Write, identity: Identity, known: StoredAccount | None, roles: Sequence[Role]
) -> Credential:
    """A key's capabilities never change, so other roles take another key."""
    capabilities = [capability for role in roles for capability in ROLES[role]]
    spec = CredentialSpec(subject_id=identity.subject_id, capabilities=capabilities, grants=[])
    if known:
        _, key = await credentials.load(write, known.credential_id)
        if key.is_live(write.now) and key.spec.capabilities == spec.capabilities:
            return key
        await credentials.revoke_within(write, key.id)
    return (await credentials.issue_within(write, spec)).credential


async def _take_roles_away(write: Write, account: StoredAccount, provider: SsoProvider) -> None:
    key = await credentials.revoke_within(write, account.credential_id)
    sso = LoginAccountSso(issuer=provider.issuer, roles=[])
    await accounts.keep_in_step(write, account.id, account.username, key, sso)


async def _username(company: Company, write: Write, identity: Identity, name: str | None) -> str:
    """Their name, unless it is someone else's or that of a person who was forgotten."""
    choices = [identity.subject_id]
    if (
        name
        and may_stand_for_a_person(name)
        and not await company.has_forgotten(write, Person(name))
    ):
        choices = [name, told_apart(name, identity.subject_id), *choices]
    for username in choices:
        holder = await accounts.named(write, username)
        if holder is None or holder.id == identity.account_id:
            return username
    raise SsoRefused(f"another account has the username {identity.subject_id}")
