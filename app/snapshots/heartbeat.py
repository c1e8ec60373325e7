"""The heartbeat: every server process runs it, and each company still gets one snapshot a beat."""

import asyncio
from functools import partial
from typing import NamedTuple

import sqlalchemy as sa

from app.core.clock import now_millis
from app.core.settings import Settings
from app.core.types import MAX_I64
from app.images.periodic import refresh_images
from app.snapshots import queries
from app.snapshots.service import TAKEN, record
from app.snapshots.tables import SNAPSHOTS, SnapshotRow
from app.store import COMPANY_CHAIN, LIMIT, Company, Reader, Statement
from app.store.ledger.rows import LEDGER, read_body
from app.store.tables.own import LEAVES
from app.store.tree.sealing import seal
from app.web.background import for_each_company
from app.web.service import Service

PRUNED = "snapshots_pruned"
MOST_PRUNED = 500

_DAY_MILLIS = 86_400_000
# Rows of these kinds are no change. Each has the fact `size`, below which no change is left
# that a snapshot has not covered. So the ledger itself says where the last beat stopped.
_BOOKKEEPING = (TAKEN, PRUNED)

_LAST_ON_CHAIN = Statement(
    sa.select(LEDGER.c.kind, LEDGER.c.body)
    .where(LEDGER.of_company, LEDGER.c.chain == sa.bindparam("chain"))
    .order_by(LEDGER.c.seq.desc())
    .limit(LIMIT)
)
_ANY_CHANGE = Statement(
    sa.select(LEAVES.c.position)
    .where(
        LEAVES.of_company,
        LEAVES.c.position >= sa.bindparam("start"),
        LEAVES.c.position < sa.bindparam("end"),
        ~sa.exists().where(
            LEDGER.of_company,
            LEDGER.c.id == LEAVES.c.row_id,
            sa.or_(*(LEDGER.c.kind == kind for kind in _BOOKKEEPING)),
        ),
    )
    .limit(LIMIT)
)


class _Due(NamedTuple):
    snapshot: bool
    expired: list[SnapshotRow]
    covered: int


async def keep_beating(service: Service) -> None:
    while True:
        # The wait comes first, or a server in a crash loop would do little else.
        await asyncio.sleep(service.settings.heartbeat_seconds)
        await beat(service)


async def beat(service: Service) -> None:
    await for_each_company(service, "The heartbeat", partial(beat_for, service))


async def beat_for(service: Service, company: Company) -> None:
    try:
        await _snapshot_and_prune(company, service.settings)
    finally:
        # An image that holds a forgotten user must go, even if no snapshot could be taken.
        await refresh_images(service, company)


async def _snapshot_and_prune(company: Company, settings: Settings) -> None:
    sealed = await seal(company)
    async with company.read() as reader:
        if not await _due(reader, sealed.size, settings, now_millis()):
            return
    async with company.write(None, COMPANY_CHAIN) as write:
        # Again under the chain's lock, since another process may have come first.
        due = await _due(write, sealed.size, settings, write.now)
        if due and due.snapshot:
            await record(write, sealed, "heartbeat")
        if due and due.expired:
            edits = map(SNAPSHOTS.delete, due.expired)
            await write.append(COMPANY_CHAIN, PRUNED, *edits, facts={"size": due.covered})


async def _due(reader: Reader, size: int, settings: Settings, now: int) -> _Due | None:
    """None if there is nothing to do."""
    covered = await _covered(reader)
    changed = bool(await reader.fetch(_ANY_CHANGE, start=covered, end=size, limit=1))
    if changed and (await _taken_this_beat(reader, settings, now) or await _outrun(reader, size)):
        return None
    cutoff = int(max(0, now - settings.snapshot_days * _DAY_MILLIS))
    # The last one before the cutoff stays: it alone can undo the first write after it.
    expired = (await queries.of_heartbeat(reader, 0, cutoff, limit=MOST_PRUNED + 1))[:-1]
    return _Due(changed, expired, max(covered, size)) if changed or expired else None


async def _covered(reader: Reader) -> int:
    for kind, stored in await reader.fetch(_LAST_ON_CHAIN, chain=COMPANY_CHAIN.id, limit=1):
        if kind in _BOOKKEEPING and (body := read_body(stored)):
            return int(body.facts["size"] or 0)
    return 0


async def _taken_this_beat(reader: Reader, settings: Settings, now: int) -> bool:
    """Beats are counted from the epoch, so that all processes agree on them."""
    period = max(1, int(min(settings.heartbeat_seconds * 1000, MAX_I64)))
    start = now - now % period
    return bool(await queries.of_heartbeat(reader, start, start + period, limit=1))


async def _outrun(reader: Reader, size: int) -> bool:
    """Whether a later position was recorded since this one was sealed, as a rollback does.

    Listed after that one, this would pass for the newest and hold what the rollback took away.
    """
    return any(row.size > size for row in await queries.newest(reader, after=None, limit=1))
