"""Keeps the tombstone file in the image directory up with the database."""

import asyncio
from contextlib import suppress

from app.core.errors import SetupError
from app.core.settings import Settings
from app.images import restrictions, tombstones
from app.images.folder import Folder
from app.images.keeping import count_write, kept_folder, require_keeper
from app.images.schemas import TombstoneEntries, TombstoneFile
from app.store import Company


async def record_tombstones(settings: Settings, company: Company) -> None:
    if folder := await kept_folder(settings, company):
        await record_in(folder, settings, company)


async def record_in(
    folder: Folder, settings: Settings, company: Company, *, wrote_image: bool = False
) -> None:
    """All of them each time, which also mends what a crash or a full disk left out."""
    async with folder.holding_tombstones(wait_seconds=settings.lock_timeout_millis / 1000):
        # Read under the lock, or a slow writer could put back the freezes of a moment ago.
        keeper = folder.read_keeper()
        async with company.read() as reader:
            await require_keeper(reader, folder, keeper)
            stored = await restrictions.gather(reader)
        recorded = await asyncio.to_thread(folder.usable_tombstones)
        whole = await asyncio.to_thread(restrictions.updated, recorded or stored, stored)
        if whole != recorded or wrote_image or keeper is None:
            await count_write(settings, company, folder, keeper)
        if whole != recorded:
            await folder.write_tombstones(whole)


async def take_folder_over(
    folder: Folder, settings: Settings, company: Company, applied: TombstoneEntries
) -> None:
    """Makes a restored database the folder's keeper."""
    async with folder.holding_tombstones(wait_seconds=settings.lock_timeout_millis / 1000):
        recorded = await asyncio.to_thread(folder.read_tombstones)
        if recorded and tombstones.merged(recorded, applied) != applied:
            raise SetupError(
                f"{folder.tombstone_file} has grown since it was read; stop the service that "
                "writes it, and run `tombstones apply` with --take-over"
            )
        await count_write(settings, company, folder, None)
    await record_in(folder, settings, company)


async def tombstone_file(settings: Settings, company: Company) -> TombstoneFile:
    async with company.read() as reader:
        parts = [await restrictions.gather(reader)]

    def sign() -> TombstoneFile:
        # A database that was restored by other means may lack what the directory knows. If that
        # cannot be read, the caller needs the database's entries all the more.
        if settings.image_dir is not None:
            with suppress(SetupError, tombstones.BadTombstones):
                parts.extend(filter(None, [Folder(settings.image_dir, company).read_tombstones()]))
        return tombstones.signed(company, tombstones.merged(*parts))

    return await asyncio.to_thread(sign)
