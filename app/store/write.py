"""The one write path. Nothing else changes a chained row."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any, NamedTuple

from app.core.clock import now_millis
from app.core.errors import QuotaExceeded
from app.core.ids import time_ordered_id
from app.store.chains import Chain, Learner
from app.store.database.base import Lock, row_in_the_way
from app.store.database.statement import Params, Statement, Step, Values
from app.store.derivation import Derivation
from app.store.freezes import mode_of, refuse_unless_on
from app.store.guards import Preflight, read_preflight
from app.store.ledger.rows import (
    Entry,
    Facts,
    Head,
    RowType,
    advance_head,
    insert_head,
    insert_ledger_row,
    next_row,
)
from app.store.tables.declarations import Chained, Edit
from app.store.tables.own import SEAL_QUEUE, QueuedRow
from app.store.transaction import A, Read, Transaction

_MOST_WAITING = 2000


class Appended(NamedTuple):
    id: str
    """The id of the new ledger row."""
    rows: list[Any]
    """For each edit, the row as it is now stored, or None."""


Written = tuple[Chained[Any], Chain]
"""A table, and a chain on which a write stored rows of it."""


class Write(Transaction):
    """A transaction that holds its locks and has passed the check for forgotten users.

    An append is sent with the next statement, so a plain write reaches the database as one.
    """

    def __init__(
        self,
        transaction: Transaction,
        credential_id: str | None,
        preflight: Preflight,
        *,
        chains: Iterable[Chain] | None,
        learner: Learner | None = None,
        account_id: str | None = None,
    ) -> None:
        """`chains` are those locked, or None under the exclusive gate, which covers all."""
        super().__init__(
            transaction._connection,
            transaction.company_id,
            transaction.schema,
            transaction._pseudonym_key,
        )
        self.credential_id = credential_id
        # What the service does on its own, even during somebody's request, is nobody's act.
        self.account_id = account_id if credential_id else None
        self.now = now_millis()
        self.entries_with_facts: list[Entry] = []
        """Those that it has appended, on any chain."""
        self.written: set[Written] = set()
        self.guard: Callable[[Chain, Sequence[Edit]], Awaitable[None]] | None = None
        """An erasure sets it, to be shown each append first. It raises to refuse."""
        self._locked = None if chains is None else set(chains)
        self._learner = learner
        self._modes = {learner: preflight.mode}
        self._exceeded_quota = preflight.exceeded_quota
        self._stored_heads = preflight.heads
        self._heads = dict(preflight.heads)
        self._derivation = Derivation(self.schema, transaction.apply)
        self._edits: list[Edit] = []
        self._required: list[Step] = []
        self._deferred: list[Step] = []
        self._waiting_inserts = 0
        self._together = False

    async def fetch(self, statement: Statement, **params: object) -> Sequence[Values]:
        await self._flush()
        return await super().fetch(statement, **params)

    async def each_at_once(self, reads: Iterable[Read[A]]) -> list[A]:
        await self._flush()
        return await super().each_at_once(reads)

    async def stream(
        self, statement: Statement, batch: int, **params: object
    ) -> AsyncIterator[Sequence[Values]]:
        await self._flush()
        async for rows in super().stream(statement, batch, **params):
            yield rows

    async def apply(self, *steps: Step) -> list[int]:
        """Changes operational tables, and counts the rows that each step changed."""
        await self._flush()
        return await super().apply(*steps)

    def apply_later(self, *steps: Step) -> None:
        """As `apply`, in the statement that sends the next appends, and before them."""
        self._deferred += steps

    def act_as(self, credential_id: str, account_id: str) -> None:
        """For a login, which learns only under its locks whose act it is."""
        self.credential_id, self.account_id = credential_id, account_id

    def restoring(self) -> AbstractAsyncContextManager[None]:
        """Surround the calls of `copy_in` with this, and read nothing within it."""
        return self._connection.restoring()

    @asynccontextmanager
    async def together(self) -> AsyncIterator[None]:
        """The appends within it each touch rows of their own, and so can all be sent at once."""
        await self._flush()
        self._together = True
        yield
        self._together, self._waiting_inserts = False, 0

    async def lock(self, name: str) -> None:
        """Takes one more lock, which is safe only under the exclusive gate."""
        assert self._locked is None, "a write takes all its locks at the start"
        await self._connection.lock(Lock(name))

    async def refuse_if_frozen(self, learner: Learner | None = None) -> None:
        """`append` asks this unbidden. Ask sooner only to come before other refusals."""
        learner = learner or self._learner
        assert learner is not None, "this write is about no learner"
        if learner not in self._modes:
            self._modes[learner] = await mode_of(self, learner)
        refuse_unless_on(self._modes[learner])

    def refuse_if_full(self) -> None:
        """`append` asks this unbidden, for a new row that `needs_room`."""
        if self._exceeded_quota is not None:
            raise QuotaExceeded(
                f"the company has reached its max_stored_bytes of {self._exceeded_quota}; "
                "erase what it no longer needs, or ask the operator for more"
            )

    async def next_id(self, chain: Chain) -> str:
        """An id for the chain's next ledger row, for a stored row that has to name it."""
        return str(time_ordered_id(after=(await self._head(chain)).last_id))

    async def append(
        self,
        chain: Chain,
        kind: str,
        *edits: Edit,
        row_type: RowType = "fact",
        row_id: str | None = None,
        candidate_id: str | None = None,
        verdict: str | None = None,
        facts: Facts | None = None,
    ) -> Appended:
        """Makes the edits, each to a different row, and commits to them in one ledger row.

        `kind` and `facts` stay when the rows are erased, so they hold no content and name nobody.
        """
        # What holds the exclusive gate restores or erases, and no freeze may stand in its way.
        for edit in edits if self._locked is not None else ():
            taught_by = self.schema.learning.get(edit.table)
            if taught_by and (learner := taught_by(edit)):
                await self.refuse_if_frozen(learner)
        if self.guard:
            await self.guard(chain, edits)
        for table, old, new in edits if self._exceeded_quota is not None else ():
            needs_room = self.schema.needs_room.get(table)
            if needs_room and old is None and needs_room(new):
                self.refuse_if_full()
        head = await self._head(chain)
        # New rows can wait together; any other change might touch a row that is waiting.
        only_inserts = not any(edit.old for edit in edits)
        can_wait = self._together or (only_inserts and 0 < self._waiting_inserts < _MOST_WAITING)
        if self._required and not can_wait:
            await self._flush()
        self._waiting_inserts = self._waiting_inserts + len(edits) + 1 if only_inserts else 0
        edits = tuple(self._anchored(edit, chain, head.seq + 1) for edit in edits)
        entry = Entry(
            id=row_id or await self.next_id(chain),
            row_type=row_type,
            kind=kind,
            candidate_id=candidate_id,
            verdict=verdict,
            credential_id=self.credential_id,
            created_at=self.now,
            wrote=[(table.name, new.anchor.digest) for table, _, new in edits if new],
            deleted=[(table.name, old.anchor.digest) for table, old, _ in edits if old],
            facts=facts or {},
            account_id=self.account_id,
        )
        row = next_row(self.company_id, chain, head, entry)
        self._edits += edits
        self._required += [
            insert_ledger_row(row),
            SEAL_QUEUE.inserts([QueuedRow(row.id, row.hash)]),
        ]
        self._heads[chain] = head._replace(last_id=row.id, last_hash=row.hash, seq=row.seq)
        self.written.update((table, chain) for table, _, new in edits if new)
        if facts:
            self.entries_with_facts.append(entry)
        return Appended(row.id, [edit.new for edit in edits])

    async def finish(self) -> None:
        """Advances the heads and, last of all, the totals. The transaction's owner calls this."""
        self._required += self._head_steps()
        await self._flush(with_totals=True)
        if self._locked is None and (cleanup := self._derivation.cleanup_steps()):
            await super().apply(*cleanup)

    @staticmethod
    async def finish_all(transaction: Transaction, writes: Sequence["Write"]) -> None:
        """Finishes as one the writes that have sent nothing yet, and have no lock in common."""
        whole = Write(transaction, None, Preflight({}, set(), "on", None), chains=())
        whole._deferred = _merged(step for write in writes for step in write._deferred)
        for write in writes:
            whole._edits += write._edits
            whole._required += [*write._required, *write._head_steps()]
        await whole.finish()

    def _head_steps(self) -> Iterator[Step]:
        for chain, head in self._heads.items():
            stored = self._stored_heads[chain]
            if head != stored:
                yield advance_head(chain.id, stored.seq, head) if stored.seq else insert_head(head)

    async def _head(self, chain: Chain) -> Head:
        assert self._locked is None or chain in self._locked, "this chain is not locked"
        if chain not in self._heads:
            heads = (await read_preflight(self, chain)).heads
            self._stored_heads |= heads
            self._heads |= heads
        return self._heads[chain]

    def _anchored(self, edit: Edit, chain: Chain, seq: int) -> Edit:
        table, old, new = edit
        assert old is None or old.anchor.chain == chain.id, "a row lies on one chain for life"
        assert table.personal or chain.user_id is None, "a forget would not find this row"
        return Edit(table, old, new and table.anchored(self.company_id, new, chain.id, seq))

    async def _flush(self, *, with_totals: bool = False) -> None:
        required: list[Step] = []
        derived: list[Step] = []
        for table in dict.fromkeys(edit.table for edit in self._edits):
            edits = [edit for edit in self._edits if edit.table is table]
            required += table.steps(edits)
            derived += await self._derivation.follow(self.schema.feeds_from(table), edits)
        required += _merged(self._required)
        derived += self._derivation.total_steps() if with_totals else []
        if not (required or derived or self._deferred):
            return
        deferred, self._deferred = self._deferred, []
        self._edits, self._required, self._waiting_inserts = [], [], 0
        counts = (await super().apply(*deferred, *required, *derived))[len(deferred) :]
        # Under the locks, only damage can make a row other than this write saw it.
        if any(count != len(step.rows) for step, count in zip(required, counts, strict=False)):
            raise row_in_the_way()


def _merged(steps: Iterable[Step]) -> list[Step]:
    rows: dict[Statement, list[Params]] = {}
    for step in steps:
        rows.setdefault(step.statement, []).extend(step.rows)
    return [Step(*each) for each in rows.items()]
