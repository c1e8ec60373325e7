"""Creating, changing and reading login accounts."""

import uuid
from contextlib import AbstractAsyncContextManager

import sqlalchemy as sa

from app.core.digest import encode
from app.core.errors import Forbidden, RevisionConflict
from app.identity import credentials, lockouts, sessions
from app.identity.listing import SubjectListing
from app.identity.login_schemas import (
    LoginAccount,
    LoginAccountAction,
    LoginAccountAuthority,
    LoginAccountEvent,
    forgotten_username,
)
from app.identity.tables import ACCOUNTS, AccountRow
from app.store import COMPANY_CHAIN, Reader, Statement, Write
from app.web.caller import Caller

_LISTING = SubjectListing(ACCOUNTS, order_by="username")
_NAMED = Statement(ACCOUNTS.select().where(ACCOUNTS.c.username == sa.bindparam("username")))


def lock_of(account_id: str) -> str:
    """The lock under which an account's logins and changes take turns."""
    return f"login account {account_id}"


async def create(
    caller: Caller, username: str, password_hash: str, credential_id: str
) -> LoginAccount:
    async with caller.write(None) as write:
        _, credential = await credentials.load(write, credential_id)
        if not credential.is_live(write.now):
            raise Forbidden("credential_id: the credential is revoked or expired")
        if await named(write, username):
            raise RevisionConflict("username: is taken, also if its account is disabled")
        blank = LoginAccount(
            id=str(uuid.uuid4()),
            username=username,
            authority=LoginAccountAuthority(tenant_id=write.company_id),
            credential_id=credential_id,
            revision=0,
            disabled_at_millis=None,
            history=[],
        )
        account = _with_event(write, blank, "login_account_created")
        subject_id = credential.spec.subject_id
        row = AccountRow(account.id, username, subject_id, password_hash, encode(account))
        await write.append(
            COMPANY_CHAIN, "login_account_created", ACCOUNTS.insert(row), facts=_facts(account)
        )
    return account


async def change_password(
    caller: Caller, account_id: str, revision: int, password_hash: str
) -> LoginAccount:
    async with _changing(caller, account_id) as write:
        row, account = await _load_for_change(write, account_id, revision)
        account = _with_event(write, account, "login_password_changed")
        await _store(write, "login_password_changed", row, account, password_hash=password_hash)
    return account


async def disable(caller: Caller, account_id: str, revision: int) -> LoginAccount:
    async with _changing(caller, account_id) as write:
        await _load_for_change(write, account_id, revision)
        return await disable_within(write, account_id)


async def disable_within(write: Write, account_id: str) -> LoginAccount:
    """Disables the account unless it is disabled. The write holds its lock, or is alone."""
    row, account = await load(write, account_id)
    if account.disabled_at_millis is None:
        account = account.replace(disabled_at_millis=write.now)
        account = _with_event(write, account, "login_account_disabled")
        # Disabling is final, so there is no reason to keep anything of the password.
        await _store(write, "login_account_disabled", row, account, password_hash="")
    return account


async def anonymise(write: Write, account_id: str, user_id: str, tombstone: str) -> None:
    """Puts a forgotten user's tombstone in place of their names. This is no new revision."""
    row, account = await load(write, account_id)
    account = account.replace(username=forgotten_username(tombstone, account.id))
    subject_id = tombstone if row.subject_id == user_id else row.subject_id
    await _store(write, "login_account_anonymised", row, account, subject_id=subject_id)


async def load(reader: Reader, account_id: str) -> tuple[AccountRow, LoginAccount]:
    row = await reader.row(ACCOUNTS, account_id)
    if row is None:
        raise Forbidden("this company has no login account with that id")
    return row, LoginAccount.from_stored(row.body)


async def named(reader: Reader, username: str) -> AccountRow | None:
    return next(iter(await reader.rows(ACCOUNTS, _NAMED, username=username)), None)


async def page(
    reader: Reader, subject_id: str | None, *, after: str | None, limit: int
) -> list[LoginAccount]:
    rows = await _LISTING.rows(reader, subject_id, after, limit)
    return [LoginAccount.from_stored(row.body) for row in rows]


def _changing(caller: Caller, account_id: str) -> AbstractAsyncContextManager[Write]:
    return caller.company.write(
        caller.actor.credential_id, COMPANY_CHAIN, locks=[lock_of(account_id)]
    )


async def _load_for_change(
    write: Write, account_id: str, revision: int
) -> tuple[AccountRow, LoginAccount]:
    row, account = await load(write, account_id)
    if account.disabled_at_millis is not None:
        raise Forbidden("the account is disabled, which is final")
    if account.revision != revision:
        raise RevisionConflict(f"expected_revision: the account is at revision {account.revision}")
    return row, account


async def _store(
    write: Write,
    kind: str,
    row: AccountRow,
    account: LoginAccount,
    *,
    subject_id: str | None = None,
    password_hash: str | None = None,
) -> None:
    """Every change to an account ends its sessions and its lockout."""
    changed = AccountRow(
        account.id,
        account.username,
        subject_id or row.subject_id,
        row.password_hash if password_hash is None else password_hash,
        encode(account),
    )
    await write.append(COMPANY_CHAIN, kind, ACCOUNTS.replace(row, changed), facts=_facts(account))
    await sessions.end_all(write, account.id)
    await lockouts.reset(write, account.id)


def _with_event(write: Write, account: LoginAccount, action: LoginAccountAction) -> LoginAccount:
    event = LoginAccountEvent(
        revision=account.revision + 1,
        action=action,
        # A local command acts with no credential, and then the account's own stands for it.
        actor_id=write.credential_id or account.credential_id,
        actor_account=write.account_id,
        at_millis=write.now,
    )
    return account.replace(revision=event.revision, history=[*account.history, event])


def _facts(account: LoginAccount) -> dict[str, str | int]:
    return {"account": account.id, "revision": account.revision}
