"""Deleted webhooks, whose receivers must not hear from the company again."""

import sqlalchemy as sa

from app.images.restrictions.restriction import Restriction, Sections, unchecked
from app.images.schemas import TombstoneEntries
from app.store import Company, Reader, Statement, Write
from app.webhooks import subscriptions
from app.webhooks.tables import WEBHOOKS

_DELETED = Statement(
    sa.select(WEBHOOKS.c.id).where(WEBHOOKS.of_company, WEBHOOKS.c.live == sa.literal_column("0"))
)


async def _gather(reader: Reader) -> Sections:
    return {"ended": [str(id) async for (id,) in unchecked(reader, _DELETED)]}


async def _reapply(write: Write, _: Company, entries: TombstoneEntries) -> dict[str, int]:
    live = write.intact(WEBHOOKS, subscriptions.LIVE)
    deleted = [row async for row in live if row.id in entries.ended]
    for row in deleted:
        await subscriptions.delete_within(write, row)
    return {"deleted_webhooks": len(deleted)}


DELETED_WEBHOOKS = Restriction(
    gather=_gather,
    reapply=_reapply,
    changed_by=lambda entry: entry.kind == subscriptions.DELETE,
)
