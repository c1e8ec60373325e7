"""Keys and accounts that were ended or changed. The file has no new state, so both are ended."""

from collections.abc import AsyncIterator, Mapping, Set
from typing import Any

import orjson

from app.identity import accounts, credentials
from app.identity.schemas import Credential
from app.identity.tables import ACCOUNTS, CREDENTIALS
from app.images.restrictions.restriction import Restriction, Sections
from app.images.schemas import TombstoneEntries
from app.store import Chained, Company, Reader, Write
from app.store.ledger.rows import Entry

_ENDED_AT: dict[Chained[Any], str] = {
    CREDENTIALS: "revoked_at_millis",
    ACCOUNTS: "disabled_at_millis",
}


async def has_administrator(write: Write) -> bool:
    rows = write.intact(CREDENTIALS, CREDENTIALS.all_rows)
    return any([Credential.from_stored(row.body).administers(write.now) async for row in rows])


async def _gather(reader: Reader) -> Sections:
    keys = [each async for each in _states(reader, CREDENTIALS)]
    logins = [each async for each in _states(reader, ACCOUNTS)]
    return {
        "credential_revisions": {id: revision for id, revision, _ in keys if revision > 1},
        "account_revisions": {id: revision for id, revision, _ in logins if revision > 1},
        "ended": [id for id, _, is_ended in (*keys, *logins) if is_ended],
    }


async def _end(write: Write, _: Company, entries: TombstoneEntries) -> dict[str, int]:
    ended = set(entries.ended)
    keys = await _outdated(write, CREDENTIALS, entries.credential_revisions, ended)
    logins = await _outdated(write, ACCOUNTS, entries.account_revisions, ended)
    for credential_id in keys:
        await credentials.revoke_within(write, credential_id)
    for account_id in logins:
        await accounts.disable_within(write, account_id)
    return {"revoked_credentials": len(keys), "disabled_accounts": len(logins)}


async def _outdated(
    reader: Reader, table: Chained[Any], revisions: Mapping[str, int], ended: Set[str]
) -> list[str]:
    """The ids that are live here, and were ended or changed since."""
    return [
        id
        async for id, revision, is_ended in _states(reader, table)
        if not is_ended and (id in ended or revision < revisions.get(id, 1))
    ]


async def _states(reader: Reader, table: Chained[Any]) -> AsyncIterator[tuple[str, int, bool]]:
    """Each one's id, its revision and whether it has ended."""
    # A damaged one lets nobody in, so there is nothing to do about it.
    async for row in reader.intact(table, table.all_rows):
        body = orjson.loads(row.body)
        yield row.id, body["revision"], body[_ENDED_AT[table]] is not None


def _revises_one(entry: Entry) -> bool:
    of_identity = "credential" in entry.facts or "account" in entry.facts
    return of_identity and entry.facts.get("revision", 1) != 1


IDENTITIES = Restriction(
    gather=_gather,
    reapply=_end,
    changed_by=_revises_one,
    carried=("credential_revisions", "account_revisions", "ended"),
)
