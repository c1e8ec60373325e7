"""Sign-on settings that were replaced or removed. The file lacks the new ones, so it goes off."""

import sqlalchemy as sa

from app.images.restrictions.restriction import Restriction, Sections, unchecked
from app.images.schemas import TombstoneEntries
from app.sso import providers
from app.sso.forgetting import forget_roles_again
from app.sso.tables import PROVIDERS
from app.store import Company, Reader, Statement, Write

_ENDED = Statement(
    sa.select(PROVIDERS.c.id).where(
        PROVIDERS.of_company, PROVIDERS.c.live == sa.literal_column("0")
    )
)


async def _gather(reader: Reader) -> Sections:
    return {"ended": [str(id) async for (id,) in unchecked(reader, _ENDED)]}


async def _reapply(write: Write, company: Company, entries: TombstoneEntries) -> dict[str, int]:
    removed = 0
    for row in [row async for row in write.intact(PROVIDERS, providers.LIVE)]:
        if row.id in entries.ended:
            await providers.remove_within(write, row)
            removed += 1
        else:
            await forget_roles_again(write, company, row, set(entries.forgotten))
    return {"removed_sso_providers": removed}


SIGN_ON = Restriction(
    gather=_gather,
    reapply=_reapply,
    changed_by=lambda entry: entry.kind in (providers.SET, providers.REMOVE),
)
