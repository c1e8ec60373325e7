"""Making vectors in the background. Companies take turns, and so do the chains of each.

A process learns of its own writes at once. What it cannot hear of, such as a loaded image or a
crash, it finds by looking through all chains when it starts and at each heartbeat.
"""

import asyncio
import logging
from collections import OrderedDict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from app.core.clock import now_millis
from app.core.errors import RecordNotFound, Unauthorized, UserForgotten
from app.search.meaning.backlog import LEASE_MILLIS, Leased, chains_behind, take_batch
from app.search.sources import Source
from app.search.tables import EntryRow
from app.search.vector_tables import VectorRow
from app.store import Chain, Company, Store, Written

if TYPE_CHECKING:
    from app.search.meaning.model import Model

log = logging.getLogger(__name__)

_PASSAGES_OF_A_TURN = 32
_PAUSE_SECONDS = 0.1
# What does not fit is found at the next heartbeat.
_MOST_WAITING_CHAINS = 10_000


@dataclass
class _Work:
    """What is left to do in one company."""

    chains: OrderedDict[Chain, None] = field(default_factory=OrderedDict)
    unseen_after: bytes | None = None
    """Where the look through all its chains goes on."""


class Filler:
    def __init__(self, store: Store, model: "Model") -> None:
        self._store = store
        self._model = model
        self._started_at = now_millis()
        self._sources = {source.source for source in store.schema.declared(Source)}
        self._thread = ThreadPoolExecutor(1, "vectors")
        self._work: OrderedDict[str, _Work] = OrderedDict()
        self._woken = asyncio.Event()

    def attend(self, company_id: str, chain: Chain) -> None:
        """Somebody may be waiting for this chain, so it goes before the company's others."""
        chains = self._work.setdefault(company_id, _Work()).chains
        if chain not in chains and len(chains) < _MOST_WAITING_CHAINS:
            chains[chain] = None
            chains.move_to_end(chain, last=False)
        self._woken.set()

    async def run(self) -> None:
        with self._store.watching(self._committed):
            while True:
                for company_id, _ in await self._store.companies():
                    work = self._work.setdefault(company_id, _Work())
                    work.unseen_after = work.unseen_after or b""
                await self._work_for(self._store.settings.heartbeat_seconds)

    def _committed(self, company_id: str, written: Iterable[Written]) -> None:
        for table, chain in written:
            if table in self._sources:
                self.attend(company_id, chain)

    async def _work_for(self, seconds: float) -> None:
        clock = asyncio.get_running_loop().time
        end = clock() + seconds
        while clock() < end:
            if self._work:
                await self._next_turn()
                continue
            self._woken.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._woken.wait(), end - clock())

    async def _next_turn(self) -> None:
        company_id, work = next(iter(self._work.items()))
        company = None
        try:
            company = await self._store.company(company_id)
            await self._turn(company, work)
        except (RecordNotFound, Unauthorized):  # It was deleted meanwhile.
            work = _Work()
        except Exception:
            log.exception("Some vectors of the company %r wait for the next heartbeat", company_id)
            # One chain's damage must not hold up the others, nor an outage be met without a pause.
            await asyncio.sleep(_PAUSE_SECONDS)
        self._work.move_to_end(company_id)
        if company is None or (not work.chains and work.unseen_after is None):
            del self._work[company_id]

    async def _turn(self, company: Company, work: _Work) -> None:
        if work.unseen_after is not None and len(work.chains) < _MOST_WAITING_CHAINS // 2:
            after, work.unseen_after = work.unseen_after, None
            async with company.read(keyed=True) as reader:
                chains, last = await chains_behind(reader, self._model.id, after)
            work.chains.update(dict.fromkeys(chains))
            work.unseen_after = last or None
        if not work.chains:
            return
        chain, _ = work.chains.popitem(last=False)
        try:
            if await self._fill(company, chain):
                work.chains[chain] = None
        except UserForgotten:
            pass
        except Leased:  # Its holder may die.
            loop = asyncio.get_running_loop()
            loop.call_later(LEASE_MILLIS / 1000, self.attend, company.id, chain)

    async def _fill(self, company: Company, chain: Chain) -> bool:
        """Whether the chain has more to do."""
        batch = await take_batch(company, chain, self._model.id, self._started_at)
        if batch is None:
            return False
        done, vectors = 0, list[VectorRow]()
        try:
            for entry in batch.entries:
                vectors += await asyncio.get_running_loop().run_in_executor(
                    self._thread, self._vectors, entry, batch.texts.get(entry.digest, "")
                )
                done += 1
                if len(vectors) >= _PASSAGES_OF_A_TURN:
                    break
        except Exception:
            await batch.store(done, vectors)
            raise
        return await batch.store(done, vectors)

    def _vectors(self, entry: EntryRow, text: str) -> list[VectorRow]:
        with suppress(Exception):
            return self._model.vectors(entry, text)
        # If the model fails on every text, the chain waits. One bad text must not hold up the rest.
        self._model.question("Does it still work?")
        try:
            return self._model.vectors(entry, text)
        except Exception:
            log.exception("The model fails on one of the %s, which is left to words", entry.source)
            return []
