"""What every restore does, whether from an image or by other means."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from app.core.errors import SetupError, StorageInconsistency
from app.core.settings import Settings
from app.images import restrictions, tombstones
from app.images.dumping import count_erasures
from app.images.folder import Folder
from app.images.keeping import become_copy, stands_in_for_keeper
from app.images.periodic import replace_stale_images
from app.images.recording import take_folder_over
from app.images.restrictions.identities import has_administrator
from app.images.restrictions.retention import PAST_RETENTION
from app.store import Company, Write
from app.store.tree.sealing import start_new_origin
from app.values.expiring import erase_expired
from app.webhooks.subscriptions import set_paused


class Restored(NamedTuple):
    files: list[Path]
    """The tombstone files that were applied."""
    applied: dict[str, int]
    """How many of each sort of restriction the restored data lacked."""
    has_administrator: bool
    is_copy: bool


class Restore:
    """Reads the tombstone files at once, so that a bad one is refused before anything changes."""

    outcome: Restored
    has_erased: bool

    def __init__(
        self, settings: Settings, company: Company, given: Path | None, *, image: Path | None = None
    ) -> None:
        self._settings, self._company = settings, company
        self._folder = Folder(settings.image_dir, company) if settings.image_dir else None
        found = {given: tombstones.read_file(company, given)} if given else {}
        beside = _folder_of(image, company) if image else None
        for folder in filter(None, [self._folder, beside]):
            if entries := folder.read_tombstones():
                found[folder.tombstone_file] = entries
        self._files = list(dict.fromkeys(path.resolve() for path in found))
        self._entries = tombstones.merged(*found.values())

    def require_file(self, advice: str) -> None:
        if not self._files:
            where = f" in {self._folder.path}" if self._folder else ""
            raise SetupError(f"there is no tombstone file{where}; {advice}")

    async def apply(self, write: Write, *, take_over: bool | None) -> None:
        """Starts a new origin and puts every restriction back, under the exclusive gate."""
        if self._folder is None and take_over:
            raise SetupError("--take-over needs LEDGER_IMAGE_DIR, the directory to take over")
        if self._folder and take_over is None:
            take_over = await stands_in_for_keeper(self._settings, write, self._folder)
        if take_over is not None:
            # Also one that takes over is a copy until `finish` has made it the keeper.
            await become_copy(write)
            await set_paused(write, not take_over)
        with suppress(StorageInconsistency):  # A damaged tree must not stand in an erasure's way.
            await start_new_origin(write, self._company)
        erasures = await count_erasures(write)
        applied = await restrictions.reapply(write, self._company, self._entries)
        self.has_erased = await count_erasures(write) > erasures or applied[PAST_RETENTION] > 0
        is_copy = take_over is False
        self.outcome = Restored(self._files, applied, await has_administrator(write), is_copy)

    async def finish(self, *, scrub: bool) -> None:
        """What follows the commit."""
        try:
            scrub |= await erase_expired(self._company)
            if self._folder and not self.outcome.is_copy:
                await take_folder_over(self._folder, self._settings, self._company, self._entries)
                await replace_stale_images(self._folder, self._settings, self._company)
        finally:
            if scrub:
                await self._company.scrub()


async def apply_tombstones(
    settings: Settings, company: Company, path: Path | None, *, take_over: bool | None = None
) -> Restored:
    """For a database that was restored by other means than an image."""
    restore = Restore(settings, company, path)
    if not take_over:  # An empty directory can be taken over.
        restore.require_file("name the newest as FILE")
    async with company.write_alone(None) as write:
        await restore.apply(write, take_over=take_over)
    # Whatever was applied, so that a repeat finishes a scrub that failed.
    await restore.finish(scrub=True)
    return restore.outcome


def _folder_of(image: Path, company: Company) -> Folder | None:
    """The company's folder if the image lies in it, as in a copy of the image directory."""
    around = image.resolve().parent
    folder = Folder(around.parent, company)
    return folder if folder.path == around else None
