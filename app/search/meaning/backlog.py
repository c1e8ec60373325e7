"""The entries that still lack vectors, and the transactions that give a few of them theirs.

These hold the chain as a write does. So no vector is stored for a row that has just been erased,
and after a write there is either no lease, or one whose holder will see the new row.
"""

from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa

from app.core.clock import now_millis
from app.search.sources import Source
from app.search.tables import ENTRIES, IN_ORDER, WITHDRAWN, EntryRow
from app.search.vector_tables import PROGRESS, VECTORS, Progress, VectorRow, erase_of_rows
from app.store import LIMIT, Chain, Company, Reader, Statement, Step, Write
from app.store.ledger.rows import HEADS

BATCH = 32
LEASE_MILLIS = 15_000

_E, _P = ENTRIES.c, PROGRESS.c
_ORDER = sa.tuple_(_E.seq, _E.digest)
_IN_ORDER = sa.text(f"{ENTRIES.name}.{IN_ORDER}")
_AFTER = (
    ENTRIES.of_company,
    _IN_ORDER,
    _E.chain == sa.bindparam("chain"),
    sa.tuple_(*(sa.bindparam(name, type_=_E[name].type) for name in ("seq", "digest"))) < _ORDER,
)
_WAITING = Statement(ENTRIES.select().where(*_AFTER).order_by(_E.seq, _E.digest).limit(LIMIT))
_WITHDRAWAL = sa.select(WITHDRAWN.c.slot).where(
    WITHDRAWN.of_company, *(WITHDRAWN.c[name] == _E[name] for name in WITHDRAWN.key)
)
_STILL_WAITING = Statement(
    sa.select(_E.digest, _WITHDRAWAL.scalar_subquery().is_(None))
    .where(*_AFTER)
    .order_by(_E.seq, _E.digest)
    .limit(LIMIT)
)
_PUT_PROGRESS = PROGRESS.inserting(
    lambda insert: insert.on_conflict_do_update(
        index_elements=["company_id", "chain"],
        set_={name: insert.excluded[name] for name in PROGRESS.columns[1:]},
    )
)


def _has_entry(*conditions: sa.ColumnElement[bool]) -> sa.ColumnElement[bool]:
    found = sa.select(_E.seq).where(ENTRIES.of_company, _IN_ORDER, *conditions)
    return found.order_by(_E.seq, _E.digest).limit(1).scalar_subquery().is_not(None)


def _is_behind() -> sa.ColumnElement[bool]:
    # Against plain columns. Under row-level security, an expression here would bound no index
    # scan, and every entry of the chain would be read.
    has_later = _has_entry(_E.chain == _P.chain, sa.tuple_(_P.seq, _P.digest) < _ORDER)
    if_begun = sa.select(has_later).where(
        PROGRESS.of_company, _P.chain == HEADS.c.chain, _P.model == sa.bindparam("model")
    )
    return sa.func.coalesce(if_begun.scalar_subquery(), _has_entry(_E.chain == HEADS.c.chain))


_CHAINS = Statement(
    sa.select(HEADS.c.chain_key, _is_behind())
    .where(HEADS.of_company, HEADS.c.chain > sa.bindparam("after"))
    .order_by(HEADS.c.chain)
    .limit(LIMIT)
)
_CHAINS_AT_ONCE = 500


async def chains_behind(reader: Reader, model: int, after: bytes) -> tuple[list[Chain], bytes]:
    """Those of the next chains that lack vectors, and the last id seen, or none at the end."""
    rows = await reader.fetch(_CHAINS, model=model, after=after, limit=_CHAINS_AT_ONCE)
    last = Chain.from_key(rows[-1][0]).id if len(rows) == _CHAINS_AT_ONCE else b""
    return [Chain.from_key(key) for key, behind in rows if behind], last


class Leased(Exception):
    """Another process is at work on the chain."""


class Batch(NamedTuple):
    company: Company
    chain: Chain
    lease: Progress
    entries: list[EntryRow]
    texts: dict[str, str]
    """By digest, of the entries that may be read."""

    async def store(self, done: int, vectors: Sequence[VectorRow]) -> bool:
        """Stores the vectors of the first entries, and says whether the chain has more."""
        entries, seq, digest = self.entries[:done], self.lease.seq, self.lease.digest
        async with self.company.write(None, self.chain) as write:
            stored = await write.row(PROGRESS, self.chain.id)
            # The lease may have run out. That matters only if its next holder was quicker.
            if stored is None or stored[:-1] != self.lease[:-1]:
                return stored is not None
            waiting = await write.fetch(
                _STILL_WAITING, chain=self.chain.id, seq=seq, digest=digest, limit=done + 1
            )
            live = {digest for digest, shown in waiting if shown}
            if entries:
                await write.apply(erase_of_rows(entries))  # Those of an earlier model.
                stored = stored._replace(seq=entries[-1].seq, digest=entries[-1].digest)
            if kept := [each for each in vectors if each.digest in live]:
                await write.apply(VECTORS.inserts(kept))
            await _put(write, stored._replace(leased_until=0))
        return not {each.digest for each in entries}.issuperset(row[0] for row in waiting)


async def take_batch(company: Company, chain: Chain, model: int, started_at: int) -> Batch | None:
    """The chain's next entries, leased to this process, which was `started_at` that time."""
    async with company.read(keyed=True) as reader:
        progress = stored = await reader.row(PROGRESS, chain.id)
        if progress is None or progress.model != model:
            # While replicas are replaced one by one, the old must not undo the work of the new.
            if progress and progress.chosen_at > started_at:
                return None
            progress = Progress(chain.id, model, started_at)
        entries = await reader.rows(
            ENTRIES, _WAITING, chain=chain.id, seq=progress.seq, digest=progress.digest, limit=BATCH
        )
        if not entries:
            return None
        if progress.leased_until > now_millis():
            raise Leased
        texts = await _texts(reader, chain, entries)
    async with company.write(None, chain) as write:
        if await write.row(PROGRESS, chain.id) != stored:
            raise Leased
        lease = progress._replace(leased_until=write.now + LEASE_MILLIS)
        await _put(write, lease)
    return Batch(company, chain, lease, entries, texts)


async def _texts(reader: Reader, chain: Chain, entries: Sequence[EntryRow]) -> dict[str, str]:
    texts: dict[str, str] = {}
    for source in reader.schema.declared(Source):
        digests = {(e.key, e.position): e.digest for e in entries if e.source == source.name}
        shown = await source.load(reader, chain, list(digests)) if digests else {}
        texts |= {
            digests[address]: entry.text
            for address, each in shown.items()
            if (entry := source.entry(each.row))
        }
    return texts


async def _put(write: Write, progress: Progress) -> None:
    await write.apply(Step(_PUT_PROGRESS, [PROGRESS.params(progress)]))
