"""The images that the service itself writes, in the image directory."""

import asyncio
import logging
from contextlib import suppress

from app.core.errors import InvalidState, SetupError, StorageInconsistency, StorageUnavailable
from app.images.content import Moment
from app.images.dumping import moment_of, write_image
from app.images.files import Busy
from app.images.folder import Folder, moment_in
from app.images.recording import record_tombstones
from app.store import Company, Store
from app.store.tree.sealing import seal, verifier_key_of
from app.store.verify.verification import verify
from app.web.service import Service

log = logging.getLogger(__name__)


def require_image_dir(service: Service) -> None:
    if service.settings.image_dir is None:
        raise InvalidState("persist: the service has no LEDGER_IMAGE_DIR to write an image in")


async def persist_image(service: Service, company: Company) -> None:
    """Returns once the directory has an image with every write acknowledged before the call."""
    require_image_dir(service)
    try:
        await _refresh(service.store, company, service.settings.lock_timeout_millis / 1000)
    except SetupError as failure:
        # Its message names a path, which is for the operator alone.
        log.error("An image was not written: %s", failure.message)
        raise StorageUnavailable("the image could not be written; the log says why") from None


async def refresh_images(service: Service, company: Company) -> None:
    """The heartbeat's part. It leaves a company to any replica that is already at work on it."""
    if service.settings.image_dir is not None:
        with suppress(Busy):
            await _refresh(service.store, company, wait_seconds=0)


async def _refresh(store: Store, company: Company, wait_seconds: float) -> None:
    assert store.settings.image_dir is not None
    folder = Folder(store.settings.image_dir, company)
    async with folder.holding_images(wait_seconds=wait_seconds):
        await seal(company)
        recorded = await record_tombstones(store.settings, company)
        newest = await asyncio.to_thread(_newest_moment, folder)
        async with company.read(patient=True) as reader:
            moment = await moment_of(store, company, reader)
            erased = (recorded.forgotten, recorded.redacted_changes, recorded.redacted_messages)
            if moment.erasures < sum(map(len, erased)):
                raise SetupError(
                    f"{folder.tombstone_file} holds erasures that the database lacks, as after a "
                    "restore; no image is written until `tombstones apply` has applied it"
                )
            if moment != newest:
                # Or images that cannot be loaded would push out those that can.
                if not (await verify(reader, verifier_key_of(company))).ok:
                    raise StorageInconsistency(
                        "no image was written, since the company is not sound; run `verify`"
                    )
                path = await asyncio.to_thread(folder.next_image)
                await write_image(store, company, reader, path)
        await asyncio.to_thread(_prune, folder, moment, store.settings.images_kept)


def _newest_moment(folder: Folder) -> Moment | None:
    images = folder.images()
    return moment_in(images[-1]) if images else None


def _prune(folder: Folder, now: Moment, kept: int) -> None:
    images = folder.images()
    current = [
        image
        for image in images
        if (moment.erasures if (moment := moment_in(image)) else 0) >= now.erasures
    ]
    folder.remove([image for image in images if image not in current[-kept:]])
