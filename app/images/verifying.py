"""Verifying an image with no database and no secret, by the same checks as a live company."""

from pathlib import Path

from app.core.errors import SetupError, StorageInconsistency, StorageUnavailable
from app.images.container import BadImage
from app.images.content import Header
from app.images.reading import open_image, pour
from app.store import Schema
from app.store.scratch import scratch
from app.store.tree.checkpoints import VerifierKey
from app.store.verify.report import Report
from app.store.verify.scan import OnProgress
from app.store.verify.verification import verify


async def verify_image(
    schema: Schema,
    path: Path,
    data_dir: Path,
    *,
    key: VerifierKey | None = None,
    checkpoint: str | None = None,
    progress: OnProgress | None = None,
) -> tuple[Header, Report]:
    """Without a `key`, it trusts the one in the image."""
    schema = schema.without_derived()
    try:
        with open_image(path) as image:
            async with scratch(image.header.company_id, schema, data_dir) as copy:
                await pour(image.batches(schema, progress), lambda batch: copy.copy_in(*batch))
                return image.header, await verify(copy, key, checkpoint, progress)
    except StorageInconsistency as damage:
        raise BadImage(f"{path} is damaged: {damage.message}") from None
    except StorageUnavailable as failure:
        reason = failure.__cause__ or failure.message
        raise SetupError(f"cannot unpack {path} in LEDGER_DATA_DIR, {data_dir}: {reason}") from None
