"""Creating, changing and reading login accounts."""

import uuid
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from typing import Any

import sqlalchemy as sa

from app.core.clock import now_millis
from app.core.digest import encode
from app.core.errors import Forbidden, RevisionConflict
from app.identity import credentials, lockouts, logins
from app.identity.listing import SubjectListing
from app.identity.login_schemas import (
    LoginAccount,
    LoginAccountAction,
    LoginAccountAuthority,
    LoginAccountCreateRequest,
    LoginAccountEvent,
    LoginAccountSso,
    StoredAccount,
    forgotten_username,
)
from app.identity.schemas import Credential
from app.identity.sso_names import told_apart_start
from app.identity.tables import ACCOUNTS, AccountRow
from app.store import COMPANY_CHAIN, Person, Reader, Statement, Write
from app.web.caller import Caller

_LISTING = SubjectListing(ACCOUNTS, order_by="username")
_NAMED = Statement(ACCOUNTS.select().where(ACCOUNTS.c.username == sa.bindparam("username")))
_BETWEEN = Statement(
    ACCOUNTS.select().where(
        ACCOUNTS.c.username >= sa.bindparam("low"), ACCOUNTS.c.username <= sa.bindparam("high")
    )
)


def lock_of(account_id: str) -> str:
    """The lock under which an account's logins and changes take turns."""
    return f"login account {account_id}"


async def create(
    caller: Caller, request: LoginAccountCreateRequest, password_hash: str
) -> LoginAccount:
    """A key that is issued with the account is stored with it or not at all."""
    username, spec = request.username, request.spec
    async with caller.company.write(
        caller.actor.credential_id,
        COMPANY_CHAIN,
        about=[Person(username), *([Person(spec.subject_id)] if spec else [])],
        author=caller.actor.subject_id,
    ) as write:
        credential = await _key_for(write, request)
        if await named(write, username):
            raise RevisionConflict("username: is taken, also if its account is disabled")
        account = await _insert(write, str(uuid.uuid4()), username, credential, password_hash)
    return LoginAccount.of(account, credential, write.now)


async def keep_in_step(
    write: Write, account_id: str, username: str, key: Credential, sso: LoginAccountSso
) -> StoredAccount:
    """Makes or updates the account of a person who signs on. The write holds its lock.

    This is no new revision, which a restore would answer by disabling the account.
    """
    row = await write.row(ACCOUNTS, account_id)
    if row is None:
        return await _insert(write, account_id, username, key, "", sso)
    stored = StoredAccount.from_stored(row.body)
    account = stored.replace(username=username, credential_id=key.id, sso=sso)
    if account != stored:
        await _store(write, "login_account_updated", row, account)
    return account


async def change_password(
    caller: Caller, account_id: str, revision: int, password_hash: str
) -> LoginAccount:
    async with changing(caller, account_id) as write:
        row, account = await _load_for_change(write, account_id, revision)
        if account.sso:
            raise Forbidden("the account signs in by single sign-on, and cannot have a password")
        (shown,) = await with_status(write, [await set_password_within(write, row, password_hash)])
    return shown


async def set_password_within(write: Write, row: AccountRow, password_hash: str) -> StoredAccount:
    account = _with_event(write, StoredAccount.from_stored(row.body), "login_password_changed")
    await _store(write, "login_password_changed", row, account, password_hash=password_hash)
    return account


async def disable(caller: Caller, account_id: str, revision: int) -> LoginAccount:
    async with changing(caller, account_id) as write:
        await _load_for_change(write, account_id, revision)
        (shown,) = await with_status(write, [await disable_within(write, account_id)])
    return shown


async def disable_within(write: Write, account_id: str) -> StoredAccount:
    """Disables the account unless it is disabled. The write holds its lock, or is alone."""
    row, account = await load(write, account_id)
    if account.disabled_at_millis is None:
        account = account.replace(disabled_at_millis=write.now)
        account = _with_event(write, account, "login_account_disabled")
        # Disabling is final, so there is no reason to keep anything of the password.
        await _store(write, "login_account_disabled", row, account, password_hash="")
        if account.sso:  # The key is the account's alone.
            await credentials.revoke_within(write, account.credential_id)
    return account


async def anonymise(write: Write, account_id: str, user_id: str, tombstone: str) -> None:
    """Puts a forgotten user's tombstone in place of their names. This is no new revision."""
    row, account = await load(write, account_id)
    account = account.replace(username=forgotten_username(tombstone, account.id))
    subject_id = tombstone if row.subject_id == user_id else row.subject_id
    await _store(write, "login_account_anonymised", row, account, subject_id=subject_id)


async def load(reader: Reader, account_id: str) -> tuple[AccountRow, StoredAccount]:
    row = await reader.row(ACCOUNTS, account_id)
    if row is None:
        raise Forbidden("this company has no login account with that id")
    return row, StoredAccount.from_stored(row.body)


async def named(reader: Reader, username: str) -> AccountRow | None:
    return next(iter(await reader.rows(ACCOUNTS, _NAMED, username=username)), None)


async def told_apart_from(reader: Reader, username: str) -> list[AccountRow]:
    """The accounts of people who signed on under this name while it was taken."""
    start = told_apart_start(username)
    return await reader.rows(ACCOUNTS, _BETWEEN, low=start, high=f"{start}~")


async def page(
    reader: Reader, subject_id: str | None, *, after: str | None, limit: int
) -> list[StoredAccount]:
    rows = await _LISTING.rows(reader, subject_id, after, limit)
    return [StoredAccount.from_stored(row.body) for row in rows]


async def with_status(reader: Reader, accounts: Sequence[StoredAccount]) -> list[LoginAccount]:
    keys = await credentials.by_id(reader, {account.credential_id for account in accounts})
    now = now_millis()
    return [LoginAccount.of(account, keys[account.credential_id], now) for account in accounts]


async def _insert(
    write: Write,
    account_id: str,
    username: str,
    key: Credential,
    password_hash: str,
    sso: LoginAccountSso | None = None,
) -> StoredAccount:
    blank = StoredAccount(
        id=account_id,
        username=username,
        authority=LoginAccountAuthority(tenant_id=write.company_id),
        credential_id=key.id,
        revision=0,
        disabled_at_millis=None,
        history=[],
        sso=sso,
    )
    account = _with_event(write, blank, "login_account_created")
    row = AccountRow(account.id, username, key.spec.subject_id, password_hash, encode(account))
    await write.append(
        COMPANY_CHAIN, "login_account_created", ACCOUNTS.insert(row), facts=_facts(account)
    )
    return account


async def _key_for(write: Write, request: LoginAccountCreateRequest) -> Credential:
    if request.spec is not None:
        return (await credentials.issue_within(write, request.spec)).credential
    assert request.credential_id is not None, "a request has one of the two"
    _, credential = await credentials.load(write, request.credential_id)
    if not credential.is_live(write.now):
        raise Forbidden("credential_id: the credential is revoked or expired")
    return credential


def changing(caller: Caller, account_id: str) -> AbstractAsyncContextManager[Write]:
    return caller.company.write(
        caller.actor.credential_id, COMPANY_CHAIN, locks=[lock_of(account_id)]
    )


async def _load_for_change(
    write: Write, account_id: str, revision: int
) -> tuple[AccountRow, StoredAccount]:
    row, account = await load(write, account_id)
    if account.disabled_at_millis is not None:
        raise Forbidden("the account is disabled, which is final")
    if account.revision != revision:
        raise RevisionConflict(f"expected_revision: the account is at revision {account.revision}")
    return row, account


async def _store(
    write: Write, kind: str, row: AccountRow, account: StoredAccount, **columns: Any
) -> None:
    """Every change to an account ends its sessions and its lockout."""
    changed = row._replace(username=account.username, body=encode(account), **columns)
    await write.append(COMPANY_CHAIN, kind, ACCOUNTS.replace(row, changed), facts=_facts(account))
    await logins.end_all(write, account.id)
    await lockouts.reset(write, account.id)


def _with_event(write: Write, account: StoredAccount, action: LoginAccountAction) -> StoredAccount:
    event = LoginAccountEvent(
        revision=account.revision + 1,
        action=action,
        # A local command acts with no credential, and then the account's own stands for it.
        actor_id=write.credential_id or account.credential_id,
        actor_account=write.account_id,
        at_millis=write.now,
    )
    return account.replace(revision=event.revision, history=[*account.history, event])


def _facts(account: StoredAccount) -> dict[str, str | int]:
    return {"account": account.id, "revision": account.revision}
