"""One company's open transaction: a reader, or one that may change operational tables too."""

import hmac
from collections.abc import AsyncIterator, Coroutine, Iterable, Sequence
from typing import Any, TypeVar, overload

from app.store.batching import fitting, largest_sizes, sizes_in_order
from app.store.database.base import Connection, Lock
from app.store.database.bulk import Columns
from app.store.database.statement import Params, Query, Statement, Step, Values
from app.store.lockstep import Lockstep, Results
from app.store.tables.declarations import Chained, R, Table
from app.store.tables.schema import Schema

A = TypeVar("A")
B = TypeVar("B")
C = TypeVar("C")
D = TypeVar("D")
Read = Coroutine[Any, Any, A]


class Reader:
    """Runs statements for one company, which it passes to each as the parameter `COMPANY`."""

    def __init__(
        self, connection: Connection, company_id: str, schema: Schema, pseudonym_key: bytes = b""
    ) -> None:
        self._connection = connection
        self._lockstep: Lockstep | None = None
        self.company_id = company_id
        self.schema = schema
        self._pseudonym_key = pseudonym_key

    def pseudonym(self, name: bytes) -> str:
        """The same in every copy of the company, and of no use to anyone who lacks its key."""
        return hmac.digest(self._pseudonym_key, name, "sha256").hex()

    async def fetch(self, statement: Statement, **params: object) -> Sequence[Values]:
        if self._lockstep and self._lockstep.is_stepping:
            return (await self._lockstep.fetch_all([(statement, params)]))[0]
        return await self._connection.fetch(statement, params)

    async def each_at_once(self, reads: Iterable[Read[A]]) -> list[A]:
        """Runs functions that only `fetch` from this reader, in the round trips of the longest."""
        if len(reads := list(reads)) == 1:
            return [await reads[0]]
        self._lockstep = self._lockstep or Lockstep(self._connection.fetch_all)
        return await self._lockstep.run(reads)

    @overload
    async def at_once(self, a: Read[A], b: Read[B], /) -> tuple[A, B]: ...
    @overload
    async def at_once(self, a: Read[A], b: Read[B], c: Read[C], /) -> tuple[A, B, C]: ...
    @overload
    async def at_once(
        self, a: Read[A], b: Read[B], c: Read[C], d: Read[D], /
    ) -> tuple[A, B, C, D]: ...
    async def at_once(self, *reads: Read[Any]) -> tuple[Any, ...]:
        return tuple(await self.each_at_once(reads))

    async def stream(
        self, statement: Statement, batch: int, **params: object
    ) -> AsyncIterator[Sequence[Values]]:
        """A result of any size, a batch at a time: of fewer rows than `batch` if they are large."""
        if largest := largest_sizes(statement):
            batch = fitting(await self.fetch(largest, **params, most_rows=batch), batch)
        async for rows in self._connection.stream(statement, params, batch):
            yield rows

    async def rows(self, table: Table[R], statement: Statement, **params: object) -> list[R]:
        """The rows that a statement built on `table.select()` finds. Chained rows are checked."""
        found = await self.fetch(statement, **params)
        if isinstance(table, Chained):
            return [table.load_intact(self.company_id, values) for values in found]
        return list(map(table.load, found))

    async def intact(
        self, table: Chained[R], statement: Statement, **params: object
    ) -> AsyncIterator[R]:
        """Passes over damaged rows, which must not stand in the way of an erasure or a restore."""
        async for rows in self.stream(statement, table.batch, **params):
            for values in rows:
                if table.is_intact(self.company_id, values):
                    yield table.load(values)

    async def page(self, table: Table[R], statement: Statement, **params: object) -> list[R]:
        """As `rows`, and fills in `LIMIT` to suit their size. Only an empty page is the last."""
        limit = await self.page_size(table, statement, **params)
        return await self.rows(table, statement, **params, limit=limit) if limit else []

    async def page_size(self, table: Table[R], statement: Statement, **params: object) -> int:
        if sizes := sizes_in_order(statement):
            found = await self.fetch(sizes, **params, limit=table.batch)
            return fitting(found, len(found)) if found else 0
        return table.batch

    async def row(self, table: Table[R], *key: object) -> R | None:
        params: Params = table.key_params(*key)
        return next(iter(await self.rows(table, table.one_row, **params)), None)

    async def count(self, table: Table[Any]) -> int:
        ((count,),) = await self.fetch(table.row_count)
        return int(count)


class Transaction(Reader):
    """Everything commits or nothing does. The handle raises once the transaction has ended."""

    async def apply(self, *steps: Step) -> list[int]:
        """Runs steps that touch different rows, and counts the rows that each changed."""
        return await self._connection.apply(steps)

    async def try_locks(self, locks: Sequence[Lock]) -> set[Lock]:
        """Takes those that are free, and gives them."""
        return await self._connection.try_locks(locks)

    async def fetch_all(self, queries: Sequence[Query]) -> Results:
        return await self._connection.fetch_all(queries)

    def through(self, connection: Connection) -> "Transaction":
        return Transaction(connection, self.company_id, self.schema, self._pseudonym_key)

    async def copy_in(self, table: Table[Any], columns: Columns) -> None:
        """Puts back rows as they were stored before. A restore does this before it appends."""
        await self._connection.copy_in(table.sql, columns)
