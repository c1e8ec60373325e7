"""Finding the records that have outlived their retention rule, and erasing them by the page."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, NamedTuple

import sqlalchemy as sa

from app.core.types import MIN_I64
from app.store.chains import Learner
from app.store.database.statement import INTEGER, LIMIT, OneOf, Statement, Values
from app.store.erasure.holds import Holds, respecting_holds
from app.store.erasure.redact import delete_rows
from app.store.outcomes import Redacted
from app.store.record_type import RecordType, Retention
from app.store.tables.schema import Schema
from app.store.transaction import Reader
from app.store.write import Write

AGED_OUT = "aged_out"

# The company's other writers wait for each page.
_ROWS_AT_ONCE = 100
_LOWEST: dict[type, object] = {int: MIN_I64, str: "", bytes: b""}

Place = tuple[str | None, str | None]
"""A project and an agent. None stands for any."""


class Cutoffs:
    """The times before which the rules of one type take records."""

    def __init__(self, by_place: Mapping[Place, int]) -> None:
        self._by_place = by_place
        self.latest = max(by_place.values(), default=MIN_I64)

    def of(self, owner: Learner | None) -> int:
        """The rule that names more decides, and between a project's and an agent's the longer."""
        project, agent, _ = owner or ("", "", None)
        for places in ([(project, agent)], [(project, None), (None, agent)], [(None, None)]):
            if found := [self._by_place[each] for each in places if each in self._by_place]:
                return min(found)
        return MIN_I64


class Page(NamedTuple):
    """A stretch of a table in order of age, and the times of its rows that are old enough."""

    after: Values
    last: Values
    times: list[int]


class Judged(NamedTuple):
    due: list[Any]
    held: int
    damaged: int


@dataclass(frozen=True)
class Ageing:
    """One record type under one type of rule."""

    record_type: RecordType[Any]
    retention: Retention[Any]
    cutoffs: Cutoffs

    async def next_page(self, reader: Reader, previous: Page | None) -> Page | None:
        """It reads no content, so that rows which a longer rule keeps cost little."""
        table, statements = self.record_type.table, _statements(self.record_type, self.retention)
        after = previous.last if previous else statements.start
        wanted = {"before": self.cutoffs.latest, **_bound("after", after)}
        limit = min(await reader.page_size(table, statements.older, **wanted), _ROWS_AT_ONCE)
        found = await reader.fetch(statements.older_outlines, **wanted, limit=limit)
        if not found:
            return None
        rows = list(map(table.load, found))
        times = {self._time(row) for row in rows if self._time(row) < self._cutoff(row)}
        return Page(after, self._position(rows[-1]), sorted(times))

    async def judge(self, reader: Reader, page: Page, holds: Holds) -> Judged:
        table, is_due = self.record_type.table, self.retention.is_due
        statement = _statements(self.record_type, self.retention).within
        bounds = {**_bound("after", page.after), **_bound("last", page.last)}
        due, held, damaged = [], 0, 0
        for values in await reader.fetch(statement, **bounds, times=page.times):
            # Its time may be what was altered, which must not make the service erase.
            if not table.is_intact(reader.company_id, values):
                damaged += 1
                continue
            row = table.load(values)
            cutoff = self._cutoff(row)
            if self._time(row) >= cutoff or (is_due and not await is_due(reader, row, cutoff)):
                continue
            if await holds.over(reader, self.record_type, row):
                held += 1
            else:
                due.append(row)
        return Judged(due, held, damaged)

    async def erase(self, write: Write, rows: Sequence[Any], holds: Holds) -> Redacted:
        """Takes rows that were judged due within this write, which has the exclusive gate."""
        record_type, erased = self.record_type, Redacted()
        async with respecting_holds(write):
            if self.retention.erase:
                held = partial(holds.over, write, record_type)
                await self.retention.erase(write, rows, erased, held)
            elif record_type.erase:
                await record_type.erase(write, rows, erased)
            else:
                await delete_rows(write, AGED_OUT, record_type.table, rows)
                erased.deleted.update(map(record_type.label_of, rows))
        return erased

    def narrowed_to(self, row: Any, page: Page, previous: Any | None) -> Page:
        """The part of a page from one of its due rows to the next."""
        after = page.after if previous is None else self._position(previous)
        return Page(after, self._position(row), [self._time(row)])

    def _time(self, row: Any) -> int:
        time: int = getattr(row, str(self.record_type.written_at))
        return time

    def _cutoff(self, row: Any) -> int:
        return self.cutoffs.of(self.record_type.owner(row))

    def _position(self, row: Any) -> Values:
        return (self._time(row), *self.record_type.table.key_of(row))


def rule_types(schema: Schema) -> list[str]:
    return sorted({retention.rule for _, retention in _declared(schema)})


def ageings(schema: Schema, cutoffs: Mapping[str, Cutoffs]) -> list[Ageing]:
    """Given the cut-offs by type of rule."""
    return [
        Ageing(record_type, retention, cutoffs[retention.rule])
        for record_type, retention in _declared(schema)
        if retention.rule in cutoffs
    ]


def _declared(schema: Schema) -> Iterable[tuple[RecordType[Any], Retention[Any]]]:
    # Backwards, so that each type still finds the rows that it refers to.
    for record_type in reversed(schema.declared(RecordType)):
        for retention in record_type.retention:
            yield record_type, retention


class _Statements(NamedTuple):
    start: Values
    older: Statement
    older_outlines: Statement
    within: Statement


def _bound(name: str, position: Values) -> dict[str, object]:
    return {f"{name}_{number}": value for number, value in enumerate(position)}


@cache
def _statements(record_type: RecordType[Any], retention: Retention[Any]) -> _Statements:
    table = record_type.table
    order = [table.c[name] for name in (str(record_type.written_at), *table.key)]
    time, position = order[0], sa.tuple_(*order)
    after, last = (
        [sa.bindparam(f"{name}_{number}", type_=each.type) for number, each in enumerate(order)]
        for name in ("after", "last")
    )
    onward = table.select().where(*retention.among, position > sa.tuple_(*after)).order_by(*order)
    older = onward.where(time >= after[0], time < sa.bindparam("before", type_=INTEGER))
    outline = (
        sa.null() if isinstance(each.type, sa.LargeBinary) and not each.primary_key else each
        for each in older.selected_columns
    )
    return _Statements(
        start=[_LOWEST[each.type.python_type] for each in order],
        older=Statement(older.limit(LIMIT)),
        older_outlines=Statement(older.with_only_columns(*outline).limit(LIMIT)),
        within=Statement(onward.where(OneOf(time, "times"), position <= sa.tuple_(*last))),
    )
