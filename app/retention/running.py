"""A run of the rules. It searches with no lock, and holds up writers only to erase one page."""

import asyncio
import logging
import secrets
import time
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field

from app.core.clock import now_millis
from app.core.errors import StorageInconsistency
from app.erasure.schemas import ErasureReceipt
from app.memory.aged_history import note_digests
from app.retention import cutoffs, receipts, rules
from app.retention.cutoffs import Terms, terms_now
from app.retention.schemas import RetentionRule
from app.retention.tables import TALLY
from app.store import Company, Store, Write
from app.store.erasure.ageing import Ageing, Judged, Page, ageings, rule_types
from app.store.erasure.holds import Holds, holds_in_force

log = logging.getLogger(__name__)

# So that the company's writers have at least three quarters of the time.
_PAUSE_FOR_EACH_SECOND = 3


@dataclass
class Outcome:
    revision: str = rules.NEVER_SET
    erased: Counter[str] = field(default_factory=Counter)
    held: Counter[str] = field(default_factory=Counter)
    damaged: int = 0
    fruitless_seconds: float = 0
    """Spent on pages from which nothing went, and which the next run will read again."""
    receipt: ErasureReceipt | None = None


class _TermsChanged(Exception):
    pass


class _AnotherIsAtWork(Exception):
    pass


async def preview(company: Company, wanted: Sequence[RetentionRule]) -> Outcome:
    outcome = _nothing_yet(company)
    for ageing in ageings(company.schema, rules.cutoffs_of(wanted, now_millis())):
        async for _, judged, _ in _judged_pages(company, ageing):
            outcome.erased[ageing.retention.label] += len(judged.due)
            outcome.held[ageing.retention.label] += judged.held
    return outcome


class Run:
    """Without a credential it is the heartbeat's, which gives way to any other that is under way.

    If it leaves a receipt, the caller owes the database a scrub.
    """

    def __init__(
        self,
        store: Store,
        company: Company,
        credential_id: str | None,
        expected_revision: str | None = None,
    ) -> None:
        self._store, self._company, self._credential_id = store, company, credential_id
        self._expected_revision = expected_revision
        self._id = secrets.token_hex(8)
        self._outcome = _nothing_yet(company)

    async def complete(self) -> Outcome:
        with suppress(_AnotherIsAtWork):
            while True:
                # A restore must know by which rules and holds each record went.
                with suppress(_TermsChanged):
                    await self._pass_once()
                    break
        if damaged := self._outcome.damaged:
            company_id = self._company.id
            log.error("Retention left %d damaged records of %r; run `verify`", damaged, company_id)
        return self._outcome

    async def _pass_once(self) -> None:
        outcome, began_at = self._outcome, now_millis()
        async with self._company.read() as reader:
            terms = await terms_now(reader)
            wanted = rules.rules_of(await rules.in_force(reader))
        rules.require_revision(terms.revision, self._expected_revision)
        outcome.revision, outcome.damaged = terms.revision, 0
        outcome.held = _nothing_yet(self._company).held
        for ageing in ageings(self._company.schema, rules.cutoffs_of(wanted, began_at)):
            since = time.monotonic()
            # The holds are read after the terms, and any change between the two changes those.
            async for page, judged, holds in _judged_pages(self._company, ageing):
                outcome.held[ageing.retention.label] += judged.held
                outcome.damaged += judged.damaged
                if judged.due:
                    await self._erase_around_damage(ageing, page, judged, holds, terms, began_at)
                spent = time.monotonic() - since
                outcome.fruitless_seconds += 0 if judged.due else spent
                await asyncio.sleep(spent * _PAUSE_FOR_EACH_SECOND)
                since = time.monotonic()
            outcome.fruitless_seconds += time.monotonic() - since
        await self._finish(terms, began_at)

    async def _erase_around_damage(
        self, ageing: Ageing, page: Page, judged: Judged, holds: Holds, terms: Terms, began_at: int
    ) -> None:
        """Damage to what goes along with one record must not keep the others."""
        with suppress(StorageInconsistency):
            await self._erase(ageing, page, holds, terms, began_at)
            return
        for previous, row in zip([None, *judged.due], judged.due, strict=False):
            try:
                alone = ageing.narrowed_to(row, page, previous)
                await self._erase(ageing, alone, holds, terms, began_at)
            except StorageInconsistency:
                self._outcome.damaged += 1

    async def _erase(
        self, ageing: Ageing, page: Page, holds: Holds, terms: Terms, began_at: int
    ) -> None:
        async with self._writing(terms) as write:
            # Judged again, since a writer may have come in between.
            if not (due := (await ageing.judge(write, page, holds)).due):
                return
            erased = await ageing.erase(write, due, holds)
            await receipts.count(write, erased.deleted, runner=self._id)
            await cutoffs.record(write, terms, began_at)
        self._outcome.erased[ageing.retention.label] += len(due)

    async def _finish(self, terms: Terms, began_at: int) -> None:
        async with self._company.read(patient=True) as reader:
            if await reader.row(TALLY) is None and not self._outcome.erased.total():
                return
            digests = await note_digests(reader)
        async with self._writing(terms) as write:
            await cutoffs.record(write, terms._replace(finished=True), began_at)
            held = self._outcome.held.total()
            receipt = await receipts.settle(write, self._store, self._company, held, digests)
        self._outcome.receipt = receipt

    @asynccontextmanager
    async def _writing(self, terms: Terms) -> AsyncIterator[Write]:
        async with self._company.write_alone(self._credential_id) as write:
            if await terms_now(write) != terms:
                raise _TermsChanged
            tally = await write.row(TALLY)
            is_taken = tally and tally.runner != self._id and tally.busy_until > write.now
            if is_taken and self._credential_id is None:
                raise _AnotherIsAtWork
            yield write


def _nothing_yet(company: Company) -> Outcome:
    zeros = dict.fromkeys(rule_types(company.schema), 0)
    return Outcome(erased=Counter(zeros), held=Counter(zeros))


async def _judged_pages(
    company: Company, ageing: Ageing
) -> AsyncIterator[tuple[Page, Judged, Holds]]:
    """Each in a view of its own, which has ended when it is given."""
    page = holds = None
    while True:
        async with company.read(patient=True) as reader:
            if (page := await ageing.next_page(reader, page)) is None:
                return
            if holds is None:  # Only now, since at most heartbeats nothing is old enough.
                holds = await holds_in_force(reader)
            judged = await ageing.judge(reader, page, holds) if page.times else Judged([], 0, 0)
        yield page, judged, holds
