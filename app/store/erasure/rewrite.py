"""Redacting within rows that stay: surveyed while writers go on, then rewritten in pieces."""

import asyncio
import math
import time
from abc import ABC, abstractmethod
from collections import defaultdict, deque
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager
from itertools import groupby
from typing import Any, NamedTuple

from app.core.clock import now_millis
from app.core.digest import encode
from app.core.errors import StorageInconsistency
from app.core.ids import time_ordered_id
from app.store.chains import Chain
from app.store.company import Company
from app.store.erasure.export import BriefReader
from app.store.erasure.holds import having_erased, holds_in_force, respecting_holds
from app.store.erasure.redact import REDACTION, record_erased
from app.store.erasure.scanning import KEYS_AT_ONCE, Moment, with_keys, written_since
from app.store.erasure.strings import has_content
from app.store.ledger.reads import head
from app.store.outcomes import Retained, Rewritten
from app.store.record_type import Alter, Place, RecordType
from app.store.tables.declarations import Chained
from app.store.transaction import Reader
from app.store.write import Write

# The company's writers wait for one piece at a time, which ends at whichever of these comes first.
PIECE_ROWS = 208
PIECE_SECONDS = 0.5
_PAUSE_SECONDS = 0.02
_REFERENCE_DIGITS = 32

_DAMAGED = Retained(
    "damaged_rows",
    "Rows of these tables do not match their digests, and were left as they are: rewritten, they "
    "would pass for sound. Run `verify`, restore the company, and redact again.",
)


class Target(ABC):
    """What a redaction takes out of which rows."""

    name: str

    @abstractmethod
    def places(self, reader: Reader) -> AsyncIterator[Sequence[Place]]:
        """Those of the rows that it `selects`. The reader may have no stream to give."""

    @abstractmethod
    def selects(self, record_type: RecordType[Any], row: Any) -> bool: ...

    @abstractmethod
    def alter(self, record_type: RecordType[Any], row: Any) -> Any:
        """Also applied to the kin of the rows that it selects."""

    def spots(self, record_type: RecordType[Any], row: Any) -> Iterable[str]:
        """Where in a row it lay, for a restore. They say nothing of what it was."""
        return [""]


class _Task(NamedTuple):
    place: Place
    alter: Alter


class _Change(NamedTuple):
    record_type: RecordType[Any]
    old: Any
    new: Any


def reference(reader: Reader, record_type: RecordType[Any], row: Any) -> str:
    """Names a row as it was written then, in every copy of the company and to nobody else."""
    columns = dict.fromkeys(filter(None, [*record_type.table.key, record_type.written_at]))
    values = (getattr(row, name) for name in columns)
    parts = [value.hex() if isinstance(value, bytes) else value for value in values]
    return reader.pseudonym(encode([record_type.label_of(row), *parts]))[:_REFERENCE_DIGITS]


class Pass:
    """Goes over rows with their kin and their copies, and tallies what it would change."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.outcome = Rewritten(now_millis())
        self.spots: list[str] = []
        """Each begins with its row's reference."""
        self.reached: set[Place] = set()
        """The rows that it changes, or would if they were not damaged."""

    async def rewrite(self, write: Write, places: Sequence[Place]) -> None:
        await self.carry_out(write, [_Task(place, self.target.alter) for place in places], set())

    async def carry_out(self, write: Write, tasks: Sequence[_Task], seen: set[_Task]) -> None:
        """Under the exclusive gate. `seen` holds the tasks that this transaction has done."""
        written: defaultdict[RecordType[Any], list[Place]] = defaultdict(list)
        chains: dict[bytes, Chain] = {}
        async with respecting_holds(write):
            while tasks:
                copies: list[_Task] = []
                async for record_type, old, new in self.changes(write, tasks, seen, copies):
                    table, chain_id = record_type.table, old.anchor.chain
                    chains[chain_id] = chains.get(chain_id) or await _chain(write, chain_id)
                    await write.append(chains[chain_id], REDACTION, table.replace(old, new))
                    written[record_type].append(Place(table, table.key_of(old)))
                tasks = copies
        for record_type, places in written.items():
            if record_type.rewriting.afterwards:
                await record_type.rewriting.afterwards(write, places)

    async def changes(
        self, reader: Reader, tasks: Sequence[_Task], seen: set[_Task], copies: list[_Task]
    ) -> AsyncIterator[_Change]:
        """Those of the tasks and of their kin. What must follow them is added to `copies`."""
        types = {each.table: each for each in reader.schema.declared(RecordType)}
        pending = deque([(tasks, True)])
        while pending:
            some, with_kin = pending.popleft()
            for table, alter, keys in _unseen(some, seen):
                record_type, changed = types[table], []
                rules = record_type.rewriting
                for old in await with_keys(reader, table, keys):
                    if (new := self._altered(reader, record_type, old, alter)) is None:
                        continue
                    if rules.copies:
                        async for places, follow in rules.copies(reader, old, new):
                            copies += (_Task(place, follow) for place in places)
                    changed.append(old)
                    yield _Change(record_type, old, new)
                if changed and rules.former and alter == self.target.alter:
                    async for other, row in rules.former(reader, changed):
                        self._note_spots(reader, types[other], row)
                if changed and with_kin and rules.kin:
                    kin = await rules.kin(reader, changed)
                    pending.append(([_Task(place, alter) for place in kin], False))

    def _altered(
        self, reader: Reader, record_type: RecordType[Any], old: Any, alter: Alter
    ) -> Any | None:
        table = record_type.table
        place = Place(table, table.key_of(old))
        if not table.is_intact(reader.company_id, table.values(old)):
            self.reached.add(place)
            self.outcome.note(_DAMAGED, table.name)
            return None
        if (new := alter(record_type, old)) == old:
            return None
        if place not in self.reached:
            self.reached.add(place)
            self.outcome.counts[record_type.label_of(old)] += 1
        if alter == self.target.alter:
            self._note_spots(reader, record_type, old)
        return record_type.rewriting.mended(old, new, self.outcome)

    def _note_spots(self, reader: Reader, record_type: RecordType[Any], row: Any) -> None:
        named = reference(reader, record_type, row)
        self.spots += (f"{named}:{spot}" for spot in self.target.spots(record_type, row))


class Redaction:
    """Call `survey`, and then `carried_out`. Each piece leaves the company sound and readable."""

    def __init__(self, company: Company, target: Target) -> None:
        self._company = company
        self._target = target
        self._tasks: deque[_Task] = deque()
        self._moment = Moment(-1, {})

    async def survey(self) -> Pass:
        """All that it would change. It writes nothing, and refuses if any of that is held."""
        surveyed = Pass(self._target)
        seen: set[_Task] = set()
        async with self._company.read() as reader:
            self._moment = await Moment.now(reader)
        async for places in self._target.places(BriefReader(self._company)):
            tasks = [_Task(place, self._target.alter) for place in places]
            is_copy = False
            while tasks:
                copies: list[_Task] = []
                async with self._company.read(patient=True) as reader:
                    holds = await holds_in_force(reader)
                    async for record_type, old, _ in surveyed.changes(reader, tasks, seen, copies):
                        await holds.require_free(reader, record_type, old)
                due = [task for task in tasks if task.place in surveyed.reached]
                # Copies go first: once their source is rewritten, a repeat could not find them.
                if is_copy:
                    self._tasks.extendleft(reversed(due))
                else:
                    self._tasks.extend(due)
                tasks, is_copy = copies, True
        return surveyed

    @asynccontextmanager
    async def carried_out(
        self, credential_id: str | None, recorded_as: str
    ) -> AsyncIterator[tuple[Write, Pass]]:
        """Gives the transaction of the last piece, in which nothing of the target is left."""
        done, redaction_id = Pass(self._target), str(time_ordered_id())
        recorded, backlog = set[str](), math.inf
        while True:
            # Writers may have copied it since the survey. Most of that is found outside the gate.
            must_end = False
            if is_closing := len(self._tasks) <= PIECE_ROWS:
                async with self._company.read(patient=True) as reader:
                    await self._catch_up(reader)
                # Writers who add it as fast as it goes have to wait until it is all gone.
                must_end, backlog = len(self._tasks) >= backlog, len(self._tasks)
            async with self._company.write_alone(credential_id) as write:
                if is_closing:
                    await self._catch_up(write)
                with having_erased(done.outcome.counts.total()):
                    await self._piece(write, done, whole=must_end)
                spots = sorted(set(done.spots).difference(recorded))
                entries = [f"{redaction_id}:{spot}" for spot in spots]
                await record_erased(write, redaction_id, recorded_as, entries)
                recorded.update(spots)
                done.spots.clear()
                if is_last := is_closing and not self._tasks:
                    yield write, done
            if is_last:
                await self._company.scrub()
                return
            await _pause()

    async def _catch_up(self, reader: Reader) -> None:
        since, self._moment = self._moment, await Moment.now(reader)
        record_types = list(filter(has_content, reader.schema.declared(RecordType)))
        async for record_type, row in written_since(reader, since, record_types):
            if self._target.selects(record_type, row):
                place = Place(record_type.table, record_type.table.key_of(row))
                self._tasks.append(_Task(place, self._target.alter))

    async def _piece(self, write: Write, done: Pass, *, whole: bool) -> None:
        deadline, room = time.monotonic() + PIECE_SECONDS, PIECE_ROWS
        seen: set[_Task] = set()
        while self._tasks:
            some = [self._tasks.popleft() for _ in range(min(KEYS_AT_ONCE, len(self._tasks)))]
            await done.carry_out(write, some, seen)
            room -= len(some)
            if not whole and (room <= 0 or time.monotonic() > deadline):
                return


async def _pause() -> None:
    """Lets the writers who waited for a piece go before the next."""
    await asyncio.sleep(_PAUSE_SECONDS)


def _unseen(
    tasks: Iterable[_Task], seen: set[_Task]
) -> Iterable[tuple[Chained[Any], Alter, list[tuple[Any, ...]]]]:
    """The keys of those not yet `seen`, a few of one table and one alteration at a time."""
    new = [task for task in dict.fromkeys(tasks) if task not in seen]
    seen.update(new)
    for (table, alter), alike in groupby(new, lambda task: (task.place.table, task.alter)):
        keys = [task.place.key for task in alike]
        for start in range(0, len(keys), KEYS_AT_ONCE):
            yield table, alter, keys[start : start + KEYS_AT_ONCE]


async def _chain(reader: Reader, chain_id: bytes) -> Chain:
    if (found := await head(reader, chain_id)) is None:
        raise StorageInconsistency("a stored row lies on no chain; run `verify`")
    return Chain.from_key(found.chain_key)
