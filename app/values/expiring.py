"""Erasing the values that have expired, with their history."""

import asyncio
import logging
from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa

from app.core.clock import now_millis
from app.core.errors import StorageInconsistency
from app.core.types import MIN_I64
from app.memory.changes import body_of
from app.memory.documents import DOCUMENTS
from app.memory.expiry import CURRENT, EXPIRIES, NOW, Expiry
from app.memory.record_types import CHANGE
from app.memory.tables import CHANGES, WHOLE_VALUE_CHANGES
from app.store import LIMIT, Chain, Company, Reader, Statement, Write
from app.store.erasure.holds import holds_in_force, respecting_holds
from app.store.erasure.redact import erase
from app.store.ledger.reads import head
from app.web.background import Scrubs, for_each_company
from app.web.service import Service

log = logging.getLogger(__name__)

# The company's other writers wait for each batch.
_VALUES_AT_ONCE = 50

_ORDER = [EXPIRIES.c[name] for name in ("expires_at", *EXPIRIES.key)]
_DUE = Statement(
    EXPIRIES.select()
    .where(
        EXPIRIES.c.expires_at <= NOW,
        sa.tuple_(*_ORDER) > sa.tuple_(*(sa.bindparam(c.name, type_=c.type) for c in _ORDER)),
    )
    .order_by(*_ORDER)
    .limit(LIMIT)
)
_HISTORY = Statement(
    sa.select(CHANGES.c.id).where(
        CHANGES.of_company,
        CHANGES.c.chain == sa.bindparam("chain"),
        CHANGES.c.subject == sa.bindparam("id"),
        sa.text(WHOLE_VALUE_CHANGES),
    )
)


class Swept(NamedTuple):
    """Counts of expired values."""

    due: int
    held: int


async def keep_expiring(service: Service) -> None:
    scrubs = Scrubs("Expired values")

    async def sweep(company: Company) -> None:
        swept = await sweep_expired(company)
        if swept.due:
            scrubs.owe(company)
        if swept.held:
            log.info("Expiry passed over %d values of %r under legal holds", swept.held, company.id)

    while True:
        await asyncio.sleep(service.settings.heartbeat_seconds)
        await for_each_company(service, "Expiry", sweep)
        await scrubs.catch_up()


async def erase_expired(company: Company) -> bool:
    """Whether any were due, in which case the caller owes the database a scrub."""
    return (await sweep_expired(company)).due > 0


async def count_held(company: Company) -> int:
    return (await sweep_expired(company, dry_run=True)).held


async def sweep_expired(company: Company, *, dry_run: bool = False) -> Swept:
    """The tombstone file is not told: an image holds the times, and its values expire unaided."""
    last, now, swept = Expiry(b"", "", "", 0, MIN_I64), now_millis(), Swept(0, 0)
    while True:
        async with company.read(keyed=True) as reader:
            after = EXPIRIES.params(last)
            expired = await reader.rows(EXPIRIES, _DUE, **after, now=now, limit=_VALUES_AT_ONCE)
            if not expired:
                return swept
            due = await _not_held(reader, expired)
        if due and not dry_run:
            await _erase_all(company, due)
        last, swept = expired[-1], Swept(swept.due + len(due), swept.held + len(expired) - len(due))


async def _not_held(reader: Reader, expired: Sequence[Expiry]) -> Sequence[Expiry]:
    if not (holds := await holds_in_force(reader)):
        return expired
    heads = [await head(reader, chain) for chain in {each.chain for each in expired}]
    held = {
        each.chain
        for each in heads
        if each and holds.on(reader, Chain.from_key(each.chain_key).learner)
    }
    return [each for each in expired if each.chain not in held]


async def _erase_all(company: Company, due: Sequence[Expiry]) -> None:
    try:
        # The holds are read once for the batch, and not by each erasure.
        async with company.write_alone(None) as write, respecting_holds(write):
            for each in await _not_held(write, due):  # Again, since a hold may just have come.
                await _erase(write, each)
    except StorageInconsistency as damage:
        if len(due) == 1:
            log.error("An expired value of %r is not erased: %s", company.id, damage.message)
            return
        # Damage to one must not keep the others.
        for each in due:
            await _erase_all(company, [each])


async def _erase(write: Write, due: Expiry) -> None:
    # It may have been renewed, replaced or forgotten, or another process may have come first.
    if await write.row(EXPIRIES, *EXPIRIES.key_of(due)) != due:
        return
    if due.ended_by == CURRENT:
        await _require_expired(write, due)
    history = await write.fetch(_HISTORY, chain=due.chain, id=due.id)
    await erase(write, CHANGE, sorted(id for (id,) in history if due.covers(id)))
    await write.apply(EXPIRIES.deletes([due]))


async def _require_expired(write: Write, due: Expiry) -> None:
    """No digest covers the time, so one that was altered must not make the service erase."""
    if found := await head(write, due.chain):
        project_id, agent_id, user_id = Chain.from_key(found.chain_key).learner
        row = await write.row(DOCUMENTS, "values", project_id, agent_id, user_id or "", due.id)
        ttl_millis = body_of(row).get("ttl_millis") if row else 0
        if row and (not ttl_millis or row.updated_at + ttl_millis > due.expires_at):
            raise StorageInconsistency("its expiry is earlier than its own `ttl_millis` allows")
