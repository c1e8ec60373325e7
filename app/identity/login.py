"""From a password to a session."""

import asyncio
import time

import sqlalchemy as sa

from app.core.errors import InvalidLogin, Unauthorized
from app.identity import accounts, credentials, lockouts, logins
from app.identity.login_schemas import LoginAccount, LoginRequest, LoginSession, StoredAccount
from app.identity.passwords import Passwords
from app.identity.sources import Source
from app.identity.tables import ACCOUNTS, AccountRow
from app.identity.tokens import new_token
from app.store import COMPANY_CHAIN, Company, Statement, Store
from app.store.tables.own import COMPANIES
from app.web.service import Service

# Only a real account has a failure to record. Every refusal takes this long after the hash, so
# that the time of that write does not give the account away.
_REFUSAL_SECONDS = 0.05

_ACCOUNT_WITH_COMPANY = Statement(
    sa.select(COMPANIES.c.wrapped_key, *(ACCOUNTS.c[name] for name in ACCOUNTS.columns))
    .join_from(ACCOUNTS.sql, COMPANIES.sql, COMPANIES.c.company_id == ACCOUNTS.c.company_id)
    .where(
        ACCOUNTS.c.company_id == sa.bindparam("company_id"),
        ACCOUNTS.c.username == sa.bindparam("username"),
    )
)


async def log_in(service: Service, request: LoginRequest, source: Source) -> LoginSession:
    company, row = await _find(service.store, request.tenant_id, request.username)
    password_hash = row.password_hash if row else None
    matched = await service.component(Passwords).matches(password_hash, request.password)
    refuse_at = time.monotonic() + _REFUSAL_SECONDS
    if company and row:
        try:
            token_key = service.store.secret.login_key
            if session := await _settle(company, row, source, token_key, matched):
                return session
        except Unauthorized:
            pass  # The company was deleted meanwhile.
    await asyncio.sleep(refuse_at - time.monotonic())
    raise InvalidLogin(
        "the company, username or password is wrong, the account is out of use, "
        "or too many wrong passwords for it came from this address"
    )


async def _find(
    store: Store, company_id: str, username: str
) -> tuple[Company, AccountRow] | tuple[None, None]:
    found = await store.look_up(_ACCOUNT_WITH_COMPANY, company_id=company_id, username=username)
    for wrapped_key, *values in found:
        company = store.company_with_key(company_id, wrapped_key)
        return company, ACCOUNTS.load_intact(company_id, values)
    return None, None


async def _settle(
    company: Company, checked: AccountRow, source: Source, token_key: bytes, matched: bool
) -> LoginSession | None:
    """Decides an attempt whose password is checked.

    Hashes run side by side, but attempts are decided one at a time on all replicas. So once a
    source is locked out, its other attempts learn nothing, even if one under way was right.
    """
    # Wrong passwords, which anyone can send, must not queue for the company's chain.
    chains = [COMPANY_CHAIN] if matched else []
    async with company.write(None, *chains, locks=[accounts.lock_of(checked.id)]) as write:
        row = await write.row(ACCOUNTS, checked.id)
        if row != checked:  # It changed while the password was being hashed.
            return None
        stored = StoredAccount.from_stored(checked.body)
        _, credential = await credentials.load(write, stored.credential_id)
        account = LoginAccount.of(stored, credential, write.now)
        if account.status != "enabled":
            return None
        if not await lockouts.settle(write, company, account.id, source, matched=matched):
            return None
        session = await logins.start(write, account.id, credential)
    token = new_token(token_key, session.id, session.expires_at)
    return LoginSession(token=token, expires_at_millis=session.expires_at, account=account)
