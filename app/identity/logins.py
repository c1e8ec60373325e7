"""Stored login sessions. Whoever opens one, or ends them all, holds the account's lock."""

import secrets

import sqlalchemy as sa

from app.core.errors import CompanySuspended
from app.identity.schemas import Credential
from app.identity.tables import ACCOUNTS, LOGIN_SESSIONS, LoginRow
from app.store import COMPANY_CHAIN, Statement, Step, Write
from app.store.tables.own import TERMS, Terms
from app.web.caller import Caller

LIFETIME_MILLIS = 15 * 60_000
MAX_PER_ACCOUNT = 32

_OF_ACCOUNT = LOGIN_SESSIONS.c.account_id == sa.bindparam("account_id")
_NEWEST_FIRST = Statement(
    LOGIN_SESSIONS.select().where(_OF_ACCOUNT).order_by(LOGIN_SESSIONS.c.position.desc())
)
_END_ALL = Statement(sa.delete(LOGIN_SESSIONS.sql).where(LOGIN_SESSIONS.of_company, _OF_ACCOUNT))
_WITHOUT_PASSWORD = sa.select(ACCOUNTS.c.id).where(
    ACCOUNTS.of_company, ACCOUNTS.c.password_hash == sa.literal_column("''")
)
_END_THOSE_OF_SSO = Statement(
    sa.delete(LOGIN_SESSIONS.sql).where(
        LOGIN_SESSIONS.of_company, LOGIN_SESSIONS.c.account_id.in_(_WITHOUT_PASSWORD)
    )
)
_END_ONE = Statement(sa.delete(LOGIN_SESSIONS.sql).where(LOGIN_SESSIONS.has_key))


def is_live(session: LoginRow, credential: Credential, now: int) -> bool:
    return session.credential_revision == credential.revision and now < session.expires_at


async def start(write: Write, account_id: str, credential: Credential) -> LoginRow:
    """Opens a session, and drops the account's dead ones and those past its limit.

    The write holds the company's chain too, on which the login is recorded.
    """
    if (await write.row(TERMS) or Terms()).suspended_at is not None:
        raise CompanySuspended
    earlier = await write.rows(LOGIN_SESSIONS, _NEWEST_FIRST, account_id=account_id)
    live = [session for session in earlier if is_live(session, credential, write.now)]
    kept = live[: MAX_PER_ACCOUNT - 1]
    expires_at = write.now + LIFETIME_MILLIS
    session = LoginRow(
        id=secrets.token_hex(16),
        account_id=account_id,
        position=earlier[0].position + 1 if earlier else 1,
        credential_id=credential.id,
        credential_revision=credential.revision,
        expires_at=min(expires_at, credential.spec.expires_at_millis or expires_at),
    )
    if dropped := [session for session in earlier if session not in kept]:
        await write.apply(LOGIN_SESSIONS.deletes(dropped))
    await write.apply(LOGIN_SESSIONS.inserts([session]))
    write.act_as(credential.id, account_id)
    await write.append(COMPANY_CHAIN, "login", facts={"account": account_id})
    return session


async def end(caller: Caller, session_id: str) -> bool:
    """Whether the session was still there."""
    async with caller.write(None) as write:
        (count,) = await write.apply(Step(_END_ONE, [LOGIN_SESSIONS.key_params(session_id)]))
        if count:
            await write.append(COMPANY_CHAIN, "logout", facts={"account": write.account_id})
    return count > 0


async def end_all(write: Write, account_id: str) -> None:
    await write.apply(Step(_END_ALL, [{"account_id": account_id}]))


async def end_those_of_sso(write: Write) -> None:
    """The write holds the company's chain, without which no session is opened."""
    await write.apply(Step(_END_THOSE_OF_SSO, [{}]))
