"""Deleting a company, and what the image directory holds of it."""

from app.images.keeping import NotKeeper, kept_folder
from app.images.recording import record_in
from app.store import Store


async def delete_company(
    store: Store, company_id: str, *, keep_images: bool = False
) -> dict[str, int]:
    """Counts what went. The tombstone file stays, for a copy of an image that is loaded later."""
    if store.settings.image_dir is None:
        return await store.delete_company(company_id)
    company = await store.company(company_id)
    try:
        folder = await kept_folder(store.settings, company)
    except NotKeeper:
        if not keep_images:
            raise
        folder = None
    if folder is None:
        return await store.delete_company(company_id) | {"images": 0}
    async with folder.holding_images(wait_seconds=None):
        await record_in(folder, store.settings, company)
        # The images first: once the company's key is gone, nothing could find them again.
        images = [] if keep_images else folder.images()
        deleted = await store.delete_company(company_id, first=lambda: folder.remove(images))
        return deleted | {"images": len(images)}
