"""Keeps the tombstone file in the image directory up with the database."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress

from app.core.errors import SetupError, StorageUnavailable
from app.core.settings import Settings
from app.erasure.redaction import REDACTION
from app.images import tombstones
from app.images.folder import Folder
from app.images.schemas import TombstoneEntries, TombstoneFile
from app.store import Company
from app.store.forget import FORGET
from app.store.ledger import Entry

log = logging.getLogger(__name__)


async def record_before_reply(
    settings: Settings, company: Company, entries: Sequence[Entry]
) -> None:
    if settings.image_dir is None or not any(map(_must_outlive_a_restore, entries)):
        return
    try:
        await record_tombstones(settings, company)
    except (SetupError, StorageUnavailable) as failure:
        log.error("A change is missing from the tombstone file: %s", failure.message)
        raise StorageUnavailable(
            "the change is made, but the tombstone file could not be written, so a restore could "
            "undo it until the next heartbeat records it; repeat a forget or redaction to finish"
        ) from None


async def record_tombstones(
    settings: Settings, company: Company, *more: TombstoneEntries
) -> TombstoneEntries:
    """All of them each time, which also mends what a crash or a full disk left out."""
    assert settings.image_dir is not None
    async with company.read() as reader:
        entries = tombstones.merged(await tombstones.gather(reader), *more)
    return await Folder(settings.image_dir, company).add_tombstones(
        entries, wait_seconds=settings.lock_timeout_millis / 1000
    )


async def tombstone_file(settings: Settings, company: Company) -> TombstoneFile:
    async with company.read() as reader:
        parts = [await tombstones.gather(reader)]

    def sign() -> TombstoneFile:
        # After a restore the directory knows of keys that the database never had. If it cannot be
        # read, the caller needs the database's entries all the more.
        if settings.image_dir is not None:
            with suppress(SetupError, tombstones.BadTombstones):
                parts.extend(filter(None, [Folder(settings.image_dir, company).read_tombstones()]))
        return tombstones.signed(company, tombstones.merged(*parts))

    return await asyncio.to_thread(sign)


def _must_outlive_a_restore(entry: Entry) -> bool:
    of_identity = "credential" in entry.facts or "account" in entry.facts
    return entry.kind in (FORGET, REDACTION) or (of_identity and entry.facts.get("revision") != 1)
