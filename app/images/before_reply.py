"""What the image directory must show before a restriction is answered."""

import logging
from collections.abc import Sequence

from app.core.errors import SetupError, StorageUnavailable
from app.core.settings import Settings
from app.images.keeping import kept_folder
from app.images.periodic import replace_stale_images
from app.images.recording import record_in
from app.images.restrictions import changes_a_restriction
from app.images.restrictions.erasures import is_erasure
from app.store import Company
from app.store.ledger.rows import Entry

log = logging.getLogger(__name__)


async def secure_before_reply(
    settings: Settings, company: Company, entries: Sequence[Entry]
) -> None:
    if settings.image_dir is None or not any(map(changes_a_restriction, entries)):
        return
    lack = "the tombstone file could not be written, so a restore could undo it"
    try:
        if folder := await kept_folder(settings, company):
            await record_in(folder, settings, company)
            if any(map(is_erasure, entries)):
                lack = "an image that holds the erased data could not be removed"
                await replace_stale_images(folder, settings, company)
    except (SetupError, StorageUnavailable) as failure:
        # Its message names a path, which is for the operator alone.
        log.error("A change is missing from the image directory: %s", failure.message)
        raise StorageUnavailable(
            f"the change is made, but {lack}; the log says why. Each heartbeat tries again, "
            "and so does a repeat of a forget or redaction"
        ) from None
