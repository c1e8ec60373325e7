"""What a forget does to a person's keys and accounts, and what their export shows of them."""

from collections.abc import AsyncIterator

from app.core.errors import InvalidState
from app.identity import accounts, credentials
from app.identity.login_schemas import StoredAccount
from app.store import Exported, Forgetting, Person, Reader, Retained, Write

_BATCH = 100


async def forget_identities(write: Write, forgetting: Forgetting) -> None:
    person, tombstone = forgetting.person, forgetting.tombstone
    key_ids = [key.id async for key in credentials.every(write, person.user_id)]
    account_ids = [account.id async for account in _accounts(write, person.user_id)]
    namesakes = await _namesakes(write, person.user_id)
    namesake_ids = [account.id for account in namesakes if not account.sso]
    # Someone who comes by single sign-on is known by their username, and their key ends with it.
    account_ids += [account.id for account in namesakes if account.sso]

    def retain(what: str, ids: list[str], reason: str) -> None:
        if ids:
            forgetting.retained.append(Retained(what, reason, len(ids), ids))

    if person.project_id is not None:
        reason = "They belong to no project, so only a forget of every project reaches them."
        retain("credentials", key_ids, reason)
        retain("accounts", account_ids + namesake_ids, reason)
        return

    # A restore applies a forget that already happened, with no credential, and cannot refuse it.
    if write.credential_id is not None:
        await _require_another_administrator(write, person.user_id)
    for key_id in key_ids:
        await credentials.revoke_within(write, key_id)
        await credentials.anonymise(write, key_id, tombstone)
    for account_id in account_ids + namesake_ids:
        await accounts.disable_within(write, account_id)
        await accounts.anonymise(write, account_id, person.user_id, tombstone)
    retain("credentials", key_ids, "They are revoked, and their subject is now the tombstone.")
    retain("accounts", account_ids, "They are disabled, and now named after the tombstone.")
    retain(
        "namesake_accounts",
        namesake_ids,
        "Its username was the user's id, so it is disabled and now named after the tombstone. "
        "The key that it acted as is another subject's, and goes on working.",
    )


async def export_identities(reader: Reader, person: Person, _: object) -> AsyncIterator[Exported]:
    async for key in credentials.every(reader, person.user_id):
        yield Exported("credentials", key, erased=False)
    async for account in _accounts(reader, person.user_id):
        yield Exported("accounts", account, erased=False)
    for account in await _namesakes(reader, person.user_id):
        yield Exported("accounts", account, erased=False)


async def _namesakes(reader: Reader, user_id: str) -> list[StoredAccount]:
    """The accounts that bear the user's name and act as the key of another subject."""
    rows = [await accounts.named(reader, user_id), *await accounts.told_apart_from(reader, user_id)]
    return [
        StoredAccount.from_stored(row.body) for row in rows if row and row.subject_id != user_id
    ]


async def _require_another_administrator(write: Write, subject_id: str) -> None:
    if not any([key.administers(write.now) async for key in credentials.every(write, subject_id)]):
        return
    async for key in credentials.every(write, None):
        if key.administers(write.now) and key.spec.subject_id != subject_id:
            return
    raise InvalidState(
        "user_id: forgetting this user would leave no live key with credential_admin; "
        "first issue one to someone else"
    )


async def _accounts(reader: Reader, subject_id: str) -> AsyncIterator[StoredAccount]:
    after = None
    while batch := await accounts.page(reader, subject_id, after=after, limit=_BATCH):
        for account in batch:
            yield account
        after = batch[-1].username
