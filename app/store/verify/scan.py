"""What all checks share: the view that they stream from, and the report that they add to."""

from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from functools import cache
from types import NoneType
from typing import Any

import sqlalchemy as sa

from app.core.errors import StorageInconsistency
from app.store.database.statement import Statement, Values
from app.store.ledger.rows import HEADS
from app.store.tables.declarations import Derived, Table
from app.store.transaction import Reader
from app.store.verify import wording
from app.store.verify.report import MAX_PROBLEMS, Place, Problem, Progress, Report

OnProgress = Callable[[Progress], None]

# What the checks make of more rows would live long enough to cause full garbage collections.
_ROWS_AT_ONCE = 64
_CHAIN_KEY = Statement(sa.select(HEADS.c.chain_key).where(HEADS.has_key))


class Unreadable(StorageInconsistency):
    def __init__(self, table: Table[Any]) -> None:
        super().__init__(
            f"`{table.name}` is unreadable: it holds text that is not UTF-8, or a file is damaged"
        )
        self.table = table


class Scan:
    def __init__(self, reader: Reader, on_progress: OnProgress | None) -> None:
        self.reader = reader
        self.report = Report()
        self._on_progress = on_progress
        self._progress = Progress(0, 0)

    async def begin_pass(self, tables: Iterable[Table[Any]]) -> None:
        self.report = Report()
        if self._on_progress is not None:
            counts = [await self.reader.count(table) for table in tables]
            self._advance(total=sum(counts))

    async def batches(
        self, table: Table[Any], statement: Statement | None = None
    ) -> AsyncIterator[Sequence[Values]]:
        """Every row whose values have their columns' types. SQLite lets any column hold any."""
        try:
            async for batch in self.reader.stream(statement or table.all_rows, table.batch):
                for start in range(0, len(batch), _ROWS_AT_ONCE):
                    if typed := await self._typed(table, batch[start : start + _ROWS_AT_ONCE]):
                        yield typed
                self._advance(done=len(batch))
        except StorageInconsistency:
            raise Unreadable(table) from None

    async def fault(self, reason: str, place: Place, advice: str = wording.RESTORE) -> None:
        if len(self.report.problems) >= MAX_PROBLEMS:
            return
        chain = place.chain
        if isinstance(chain, bytes):
            keys = await self.reader.fetch(_CHAIN_KEY, **HEADS.key_params(chain))
            chain = next((key for (key,) in keys if isinstance(key, str)), None)
        item = place.item or "the company's ledger"
        self.report.problems.append(Problem(reason, chain, place.row_id, item, advice))

    async def _typed(self, table: Table[Any], rows: Sequence[Values]) -> Sequence[Values]:
        columns = zip(zip(*rows, strict=True), _types_of(table), strict=True)
        if all(types.issuperset(map(type, values)) for values, types in columns):
            return rows
        return [row for row in rows if await self._is_typed(table, row)]

    async def _is_typed(self, table: Table[Any], row: Values) -> bool:
        for name, value, types in zip(table.columns, row, _types_of(table), strict=True):
            if type(value) not in types:
                chain = dict(zip(table.columns, row, strict=True)).get("chain")
                reason = f"a row of `{table.name}` holds a value of the wrong type in `{name}`"
                item = wording.stored_row(table, row)
                place = Place(chain if isinstance(chain, bytes) else None, item=item)
                advice = wording.REBUILD if isinstance(table, Derived) else wording.RESTORE
                await self.fault(reason, place, advice)
                return False
        return True

    def _advance(self, *, done: int = 0, total: int = 0) -> None:
        if self._on_progress is not None:
            self._progress = Progress(self._progress.done + done, self._progress.total + total)
            self._on_progress(self._progress)


@cache
def in_key_order(table: Table[Any]) -> Statement:
    return Statement(table.select().order_by(*(table.c[part] for part in table.key)))


@cache
def _types_of(table: Table[Any]) -> list[set[type]]:
    allowed = []
    for name in table.columns:
        column = table.c[name]
        types = {column.type.python_type}
        if bool in types:  # SQLite has only integers for these.
            types.add(int)
        if column.nullable:
            types.add(NoneType)
        allowed.append(types)
    return allowed
