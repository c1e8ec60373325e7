"""The images that the service itself writes, in the image directory."""

import asyncio
import logging
from contextlib import suppress
from pathlib import Path

from app.core.errors import (
    InvalidState,
    LedgerError,
    SetupError,
    StorageInconsistency,
    StorageUnavailable,
)
from app.core.settings import Settings
from app.images.content import Moment
from app.images.dumping import count_erasures, moment_of, write_image
from app.images.files import Busy
from app.images.folder import Folder, moment_in
from app.images.keeping import kept_folder, require_keeper
from app.images.recording import record_in
from app.store import Company
from app.store.tree.sealing import seal, verifier_key_of
from app.store.verify.verification import verify
from app.web.service import Service

log = logging.getLogger(__name__)

_A_COPY = (
    "this database was restored as a copy, and writes no image and no tombstone file; "
    "if it replaces the original, run `tombstones apply` with --take-over"
)


async def require_image_dir(service: Service, company: Company) -> Folder:
    if service.settings.image_dir is None:
        raise InvalidState("persist: the service has no LEDGER_IMAGE_DIR to write an image in")
    try:
        folder = await kept_folder(service.settings, company)
    except SetupError as failure:
        raise _not_written(failure) from None
    if folder is None:
        raise InvalidState(f"persist: {_A_COPY}")
    return folder


async def persist_image(service: Service, company: Company) -> None:
    """Returns once the directory has an image with every write acknowledged before the call."""
    folder, settings = await require_image_dir(service, company), service.settings
    try:
        async with folder.holding_images(wait_seconds=settings.lock_timeout_millis / 1000):
            await _refresh(folder, settings, company)
    except SetupError as failure:
        raise _not_written(failure) from None


async def refresh_images(service: Service, company: Company) -> None:
    """The heartbeat's part. It leaves a company to any replica that is already at work on it."""
    if folder := await kept_folder(service.settings, company):
        with suppress(Busy):
            async with folder.holding_images(wait_seconds=0):
                await _refresh(folder, service.settings, company)
    elif service.settings.image_dir is not None:
        log.warning("The company %r has no backups: %s", company.id, _A_COPY)


async def replace_stale_images(folder: Folder, settings: Settings, company: Company) -> None:
    """Returns once no image holds what was erased before the call.

    It waits for an image that is being written, however long: that may predate the erasure.
    """
    async with folder.holding_images(wait_seconds=None):
        erasures = await _erasures_known(folder, company)
        if await asyncio.to_thread(_stale, folder, erasures):
            # Now, or the dump's reader would hold up the scrub of an erasure that came just before.
            with suppress(StorageUnavailable):
                await company.scrub()
            try:
                await _refresh(folder, settings, company)
            except LedgerError as failure:
                if await asyncio.to_thread(_stale, folder, erasures):
                    raise
                log.error("The company %r has no image left: %s", company.id, failure.message)


async def _refresh(folder: Folder, settings: Settings, company: Company) -> None:
    """Call this while holding the images. Whatever fails, the stale ones go."""
    erasures = await _erasures_known(folder, company)
    try:
        with suppress(StorageInconsistency):
            await seal(company)
        await record_in(folder, settings, company)
        if await _write_if_changed(folder, company, erasures):
            await record_in(folder, settings, company, wrote_image=True)
    finally:
        await asyncio.to_thread(_prune, folder, erasures, settings.images_kept)


async def _write_if_changed(folder: Folder, company: Company, erasures: int) -> bool:
    keeper = folder.read_keeper()
    moments = await asyncio.to_thread(lambda: list(map(moment_in, folder.images())))
    async with company.read(patient=True) as reader:
        await require_keeper(reader, folder, keeper)
        moment = await moment_of(company, reader)
        if moment.erasures < erasures:
            raise SetupError(
                f"{folder.tombstone_file} holds erasures that the database lacks, as after a "
                "restore; no image is written until `tombstones apply` has applied it"
            )
        if moments[-1:] == [moment]:
            return False
        # A damaged image must not push out sound ones, but it is better than none at all.
        all_go = moments and all(_is_stale(each, erasures) for each in moments)
        if not all_go and not (await verify(reader, verifier_key_of(company))).ok:
            raise StorageInconsistency(
                "no image was written, since the company is not sound; run `verify`"
            )
        await write_image(company, reader, await asyncio.to_thread(folder.next_image))
    return True


async def _erasures_known(folder: Folder, company: Company) -> int:
    """By the file too, since damage can take a tombstone out of the database."""
    keeper, recorded = folder.read_keeper(), None
    with suppress(LedgerError):
        recorded = await asyncio.to_thread(folder.read_tombstones)
    async with company.read() as reader:
        await require_keeper(reader, folder, keeper)
        return max(await count_erasures(reader), recorded.erasures if recorded else 0)


def _prune(folder: Folder, erasures: int, kept: int) -> None:
    folder.remove(_stale(folder, erasures))
    folder.remove(folder.images()[:-kept])


def _stale(folder: Folder, erasures: int) -> list[Path]:
    return [image for image in folder.images() if _is_stale(moment_in(image), erasures)]


def _is_stale(moment: Moment | None, erasures: int) -> bool:
    """Whether an image may hold something that is now erased."""
    return (moment.erasures if moment else 0) < erasures


def _not_written(failure: SetupError) -> StorageUnavailable:
    # Its message names a path, which is for the operator alone.
    log.error("An image was not written: %s", failure.message)
    return StorageUnavailable("the image could not be written; the log says why")
