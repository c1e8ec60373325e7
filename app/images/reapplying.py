"""Doing again, to a restored company, what its tombstone file says was done since."""

import logging
from collections.abc import Mapping, Set
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import orjson
import sqlalchemy as sa

from app.conversations.redaction import redact_messages
from app.core.errors import SetupError, StorageInconsistency, StorageUnavailable
from app.core.settings import Settings
from app.erasure.redaction import record_redaction
from app.identity import accounts, credentials
from app.identity.schemas import Credential
from app.identity.tables import ACCOUNTS, CREDENTIALS
from app.images import tombstones
from app.images.folder import Folder
from app.images.recording import record_tombstones
from app.images.schemas import TombstoneEntries
from app.learners.redaction import redact_changes
from app.store import Chained, Company, Person, Reader, Statement, Write
from app.store.forget import forget_stranger, forget_within
from app.store.ledger import HEADS
from app.store.tree.sealing import start_new_origin

log = logging.getLogger(__name__)

# Everyone from whom a forget could take something, with the project if there is one.
_PEOPLE = [
    Statement(
        sa.select(HEADS.c.user_id, HEADS.c.namespace)
        .where(HEADS.of_company, HEADS.c.user_id.is_not(None))
        .distinct()
    ),
    *(
        Statement(sa.select(table.c.subject_id, sa.null()).where(table.of_company))
        for table in (CREDENTIALS, ACCOUNTS)
    ),
    Statement(sa.select(ACCOUNTS.c.username, sa.null()).where(ACCOUNTS.of_company)),
]


class Reapplied(NamedTuple):
    """How many of each the restored data lacked."""

    forgets: int
    redacted_changes: int
    redacted_messages: int
    revoked_credentials: int
    disabled_accounts: int
    has_administrator: bool


def known_tombstones(
    settings: Settings, company: Company, path: Path | None
) -> TombstoneEntries | None:
    """Those of the given file and of the image directory. None if there is no file at all."""
    parts = [tombstones.read_file(company, path)] if path else []
    if settings.image_dir is not None:
        parts += filter(None, [Folder(settings.image_dir, company).read_tombstones()])
    return tombstones.merged(*parts) if parts else None


async def apply_tombstones(settings: Settings, company: Company, path: Path) -> Reapplied:
    """For a database that was restored by other means than an image."""
    entries = known_tombstones(settings, company, path)
    async with company.write_alone(None) as write:
        reapplied = await reapply(write, company, entries)
    # Whatever was applied, so that a repeat finishes a scrub that failed.
    await company.scrub()
    await _record(settings, company, entries)
    return reapplied


async def reapply(write: Write, company: Company, entries: TombstoneEntries | None) -> Reapplied:
    """Starts a new origin, then makes ordinary forgets and writes under the exclusive gate."""
    with suppress(StorageInconsistency):  # A damaged tree must not stand in an erasure's way.
        await start_new_origin(write, company)
    stored = await tombstones.gather(write)
    entries = entries or stored
    ended = set(entries.ended)
    keys = await _outdated(write, CREDENTIALS, entries.credential_revisions, ended, stored)
    logins = await _outdated(write, ACCOUNTS, entries.account_revisions, ended, stored)
    for credential_id in keys:
        await credentials.revoke_within(write, credential_id)
    for account_id in logins:
        await accounts.disable_within(write, account_id)

    # Forgets come before redactions: they find summaries through the person's messages.
    forgotten = set(entries.forgotten).difference(stored.forgotten)
    await _forget(write, company, forgotten)

    # Also ids that the restored data never had are recorded, so that its own file is whole.
    if changes := sorted(set(entries.redacted_changes).difference(stored.redacted_changes)):
        await redact_changes(write, changes)
        await record_redaction(write, "change", changes)
    if messages := sorted(set(entries.redacted_messages).difference(stored.redacted_messages)):
        await redact_messages(write, messages)
        await record_redaction(write, "thread", messages)
    counts = (len(forgotten), len(changes), len(messages), len(keys), len(logins))
    return Reapplied(*counts, has_administrator=await _has_administrator(write))


async def finish_restore(
    settings: Settings, company: Company, entries: TombstoneEntries | None, reapplied: Reapplied
) -> None:
    """What follows a load's commit. The company is there by then, so a failure is a warning."""
    try:
        if reapplied.forgets or reapplied.redacted_changes or reapplied.redacted_messages:
            await company.scrub()
        await _record(settings, company, entries)
    except (SetupError, StorageUnavailable) as failure:
        log.warning("The image is loaded; run `tombstones apply` to finish: %s", failure.message)


async def _has_administrator(write: Write) -> bool:
    found = False
    async for row in tombstones.intact_rows(write, CREDENTIALS):
        key = Credential.from_stored(row.body)
        found |= key.is_live(write.now) and "credential_admin" in key.spec.capabilities
    return found


async def _record(settings: Settings, company: Company, entries: TombstoneEntries | None) -> None:
    if settings.image_dir is not None and entries is not None:
        await record_tombstones(settings, company, entries)


async def _forget(write: Write, company: Company, forgotten: Set[str]) -> None:
    """A tombstone names nobody, so that of everyone who is stored is tried against them."""
    people: dict[str, Person] = {}
    for statement in _PEOPLE if forgotten else ():
        async for rows in write.stream(statement, HEADS.batch):
            for user_id, project_id in rows:
                for person in (Person(user_id), Person(user_id, project_id or None)):
                    if (tombstone := company.tombstone(person)) in forgotten:
                        people[tombstone] = person
    for tombstone in sorted(forgotten):
        if tombstone in people:
            await forget_within(write, people[tombstone], tombstone)
        else:
            await forget_stranger(write, tombstone)


async def _outdated(
    reader: Reader,
    table: Chained[Any],
    revisions: Mapping[str, int],
    ended: Set[str],
    stored: TombstoneEntries,
) -> list[str]:
    """The ids that are live here, and were ended or changed since. The file has no new state."""
    ended_here = set(stored.ended)
    return [
        row.id
        async for row in tombstones.intact_rows(reader, table)
        if row.id not in ended_here
        and (row.id in ended or orjson.loads(row.body)["revision"] < revisions.get(row.id, 1))
    ]
