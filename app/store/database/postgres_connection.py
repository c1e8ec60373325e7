"""One transaction on PostgreSQL."""

import hashlib
import itertools
import re
from collections.abc import AsyncGenerator, AsyncIterator, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from functools import lru_cache
from typing import TYPE_CHECKING, Any, cast

import asyncpg
import sqlalchemy

from app.core.errors import StorageInconsistency, StorageUnavailable
from app.store.database import bulk
from app.store.database.base import (
    Connection,
    Lock,
    SchemaMismatch,
    row_in_the_way,
    transaction_ended,
)
from app.store.database.postgres_link import Link
from app.store.database.postgres_restore import FirstFill
from app.store.database.statement import Compiled, Params, Query, Statement, Step, Values

if TYPE_CHECKING:
    from app.store.database.postgres_link import Driver

COMPANY_SETTING = "ledger.company"

# More would fill the statement cache with shapes that are seldom seen again.
_MOST_FUSED = 32
_MOST_REPEATED = 4
_PLACEHOLDER = re.compile(r"\$(\d+)")
_TRY_LOCKS = """
    SELECT key FROM unnest($1::bigint[], $2::boolean[]) AS wanted (key, shared)
    WHERE CASE WHEN shared THEN pg_try_advisory_xact_lock_shared(key)
               ELSE pg_try_advisory_xact_lock(key) END
"""
_UNAVAILABLE = (
    OSError,
    asyncpg.InterfaceError,
    asyncpg.InternalClientError,
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
    asyncpg.InsufficientResourcesError,
    asyncpg.LockNotAvailableError,
    asyncpg.ReadOnlySQLTransactionError,
    asyncpg.IdleInTransactionSessionTimeoutError,
    asyncpg.TransactionRollbackError,
    asyncpg.PostgresSystemError,
    # A migration changed a table under a cached statement. A new connection has no such cache.
    asyncpg.InvalidCachedStatementError,
)
_BAD_ROW = (
    asyncpg.DataError,
    asyncpg.IntegrityConstraintViolationError,
    asyncpg.ProgramLimitExceededError,
)

_Shape = tuple[tuple[str, int], ...]
"""Statements that are sent as one, each with the number of arguments before its own."""


@contextmanager
def translating() -> Iterator[None]:
    """Surrounds each call to the driver, whose errors mean nothing to the layers above."""
    try:
        yield
    except asyncpg.UniqueViolationError:
        raise row_in_the_way() from None
    except (asyncpg.UndefinedTableError, asyncpg.UndefinedColumnError) as failure:
        raise SchemaMismatch from failure
    except RuntimeError as failure:
        # So uvloop refuses a write to a socket whose loss the driver has yet to hear of.
        if "the handler is closed" not in str(failure):
            raise
        raise unavailable(failure) from failure
    except _UNAVAILABLE as failure:
        if isinstance(failure, ValueError):  # A value that the driver cannot encode is our bug.
            raise
        raise unavailable(failure) from failure


def unavailable(failure: BaseException) -> StorageUnavailable:
    if isinstance(
        failure, TimeoutError | asyncpg.QueryCanceledError | asyncpg.LockNotAvailableError
    ):
        return StorageUnavailable("the database did not answer in time; try again")
    if isinstance(failure, asyncpg.DiskFullError):
        return StorageUnavailable("the database is unavailable: its disk is full")
    return StorageUnavailable("the database is unavailable; try again with the same ids")


def set_company(company_id: str) -> str:
    # SET takes no parameter. An E'' literal reads the same under every server setting.
    literal = company_id.replace("\\", "\\\\").replace("'", "''")
    return f"SET LOCAL {COMPANY_SETTING} = E'{literal}'"


def take_lock(company_id: str | None, lock: Lock) -> str:
    key = _lock_key(company_id, lock)
    return f"SELECT pg_advisory_xact_lock{'_shared' if lock.shared else ''}({key})"


def _lock_key(company_id: str | None, lock: Lock) -> int:
    name = f"{company_id or ''}\x00{lock.name}".encode()
    return int.from_bytes(hashlib.sha256(name).digest()[:8]) >> 1


class PostgresConnection(Connection):
    def __init__(
        self,
        link: Link,
        company_id: str | None,
        *,
        fuses: bool,
        hides_company: bool,
        timeout: float | None,
    ) -> None:
        self._link: Link | None = link
        self._company_id = company_id
        self._fuses = fuses
        self._hides_company = hides_company
        self._timeout = timeout
        self._open_cursors = 0
        self._first_fill: FirstFill | None = None

    def end(self) -> None:
        self._link = None

    async def abandon(self, failure: BaseException) -> None:
        """Rolls back, or drops a connection whose state is in doubt."""
        driver = self._open_link().driver
        in_doubt = not isinstance(failure, Exception) or isinstance(failure, StorageUnavailable)
        try:
            if not in_doubt:
                in_doubt = True
                await self.run("ROLLBACK")
                in_doubt = False
        except StorageUnavailable:
            pass
        finally:
            if in_doubt:
                driver.terminate()

    def send_ahead(self, sql: str) -> None:
        """If it fails, the next statement raises that failure."""
        link = self._open_link()
        with translating():
            link.send_ahead(sql)

    async def run(self, sql: str) -> None:
        with translating():
            await self._live().execute(sql, timeout=self._timeout)

    async def lock(self, lock: Lock) -> None:
        await self.run(take_lock(self._company_id, lock))

    async def try_locks(self, locks: Sequence[Lock]) -> set[Lock]:
        by_key = {_lock_key(self._company_id, lock): lock for lock in locks}
        taken = await self._fetch(_TRY_LOCKS, [list(by_key), [e.shared for e in by_key.values()]])
        return {by_key[key] for (key,) in taken}

    async def fetch(self, statement: Statement, params: Params) -> Sequence[Values]:
        compiled = self._compiled(statement)
        return await self._fetch(compiled.sql, compiled.arguments(self._company_id, params))

    async def fetch_all(self, queries: Sequence[Query]) -> Sequence[Sequence[Values]]:
        if not self._fuses or not 1 < len(queries) <= _MOST_FUSED:
            return await super().fetch_all(queries)
        shape, arguments = self._in_one((self._compiled(each), params) for each, params in queries)
        (results,) = await self._fetch(_side_by_side(shape), arguments)
        return cast("Sequence[Sequence[Values]]", results)

    async def stream(
        self, statement: Statement, params: Params, batch: int
    ) -> AsyncGenerator[Sequence[Values]]:
        # The driver's own cursors need a named statement, which a pooler would leak to others.
        # FETCH is cached with the shape of its result, so the name follows the statement.
        # A cursor is planned anew each time, so even keyed work must not show it the company.
        compiled = statement.with_company_hidden if self._fuses else self._compiled(statement)
        name = f"c{hashlib.sha256(compiled.sql.encode()).hexdigest()[:16]}_{self._open_cursors}"
        self._open_cursors += 1
        await self._fetch(
            f"DECLARE {name} NO SCROLL CURSOR FOR {compiled.sql}",
            compiled.arguments(self._company_id, params),
        )
        while rows := await self._fetch(f"FETCH {batch} FROM {name}", ()):
            yield rows
        await self.run(f"CLOSE {name}")

    async def apply(self, steps: Sequence[Step]) -> list[int]:
        if not self._fuses:
            return [await self._apply_each(step) for step in steps]
        counts: list[int] = []
        waiting: list[list[tuple[Compiled, Params]]] = []
        for step in steps:
            parts = self._parts(step)
            if sum(map(len, waiting)) + len(parts) > _MOST_FUSED or len(parts) > _MOST_REPEATED:
                counts += await self._apply_fused(waiting)
                waiting = []
            if len(parts) > _MOST_REPEATED:
                counts.append(await self._apply_each(step))
            else:
                waiting.append(parts)
        return counts + await self._apply_fused(waiting)

    @asynccontextmanager
    async def restoring(self) -> AsyncIterator[None]:
        fill = FirstFill(self._fetch)
        if self._fuses and await fill.applies():
            self._first_fill = fill
        yield
        self._first_fill = None
        try:
            await fill.close()
        except _BAD_ROW:
            reason = "the database refuses a row that an index has no place for"
            raise StorageInconsistency(reason) from None

    async def copy_in(self, table: sqlalchemy.Table, columns: bulk.Columns) -> None:
        with translating():
            try:
                await self._copy_in(table, columns)
            except _BAD_ROW:
                raise bulk.row_refused(table) from None

    async def _copy_in(self, table: sqlalchemy.Table, columns: bulk.Columns) -> None:
        if self._first_fill and await self._first_fill.opens(table.name):
            rows = zip(itertools.repeat(self._company_id), *columns)
            await self._live().copy_records_to_table(
                table.name, records=rows, columns=table.c.keys()
            )
            return
        if self._fuses:
            inserts = bulk.from_arrays(table, self._company_id, columns)
        else:
            inserts = bulk.from_values(table, self._company_id, columns, "postgresql")
        for sql, arguments in inserts:
            await self._live().executemany(sql, arguments, timeout=self._timeout)

    def _compiled(self, statement: Statement) -> Compiled:
        if self._hides_company:
            return statement.with_company_hidden
        return statement.compiled("postgresql")

    def _parts(self, step: Step) -> list[tuple[Compiled, Params]]:
        """The step as the fewest single executions."""
        if len(step.rows) > 1 and step.statement.from_arrays is not None:
            arrays = {name: [row[name] for row in step.rows] for name in step.rows[0]}
            return [(self._compiled(step.statement.from_arrays), arrays)]
        compiled = self._compiled(step.statement)
        return [(compiled, row) for row in step.rows]

    async def _apply_fused(self, parts: Sequence[Sequence[tuple[Compiled, Params]]]) -> list[int]:
        shape, arguments = self._in_one(itertools.chain.from_iterable(parts))
        counts = iter((await self._fetch(_fuse(shape), arguments))[0] if shape else ())
        return [sum(itertools.islice(counts, len(part))) for part in parts]

    def _in_one(self, parts: Iterable[tuple[Compiled, Params]]) -> tuple[_Shape, list[Any]]:
        shape = []
        arguments: list[Any] = []
        for compiled, params in parts:
            shape.append((compiled.sql, len(arguments)))
            arguments += compiled.arguments(self._company_id, params)
        return tuple(shape), arguments

    async def _apply_each(self, step: Step) -> int:
        compiled = self._compiled(step.statement)
        arguments = [compiled.arguments(self._company_id, row) for row in step.rows]
        if len(arguments) == 1:
            with translating():
                tag = await self._live().execute(compiled.sql, *arguments[0], timeout=self._timeout)
            return int(tag.rpartition(" ")[2])
        sql = f"{compiled.sql} RETURNING 1"
        with translating():
            return len(await self._live().fetchmany(sql, arguments, timeout=self._timeout))

    async def _fetch(self, sql: str, arguments: Sequence[Any]) -> Sequence[Values]:
        link = self._open_link()
        with translating():
            try:
                rows = await link.driver.fetch(sql, *arguments, timeout=self._timeout)
            except asyncpg.PostgresError as failure:
                raise link.failure or failure from None
            if link.failure:
                raise link.failure
        return cast("Sequence[Values]", rows)

    def _live(self) -> "Driver":
        return self._open_link().driver

    def _open_link(self) -> Link:
        if self._link is None:
            raise transaction_ended()
        return self._link


@lru_cache(maxsize=512)
def _fuse(shape: _Shape) -> str:
    """Many changes as one statement, which saves a round trip for each. They run in order."""
    changes = ", ".join(
        f"step{number} AS ({_shift_placeholders(sql, offset)} RETURNING 1)"
        for number, (sql, offset) in enumerate(shape)
    )
    counts = ", ".join(f"(SELECT count(*) FROM step{number})" for number in range(len(shape)))
    return f"WITH {changes} SELECT {counts}"


@lru_cache(maxsize=512)
def _side_by_side(shape: _Shape) -> str:
    """Many SELECTs as one, which gives a single row with an array of rows for each."""
    arrays = (
        f"ARRAY(SELECT whole_row FROM ({_shift_placeholders(sql, offset)}) AS whole_row)"
        for sql, offset in shape
    )
    return f"SELECT {', '.join(arrays)}"


def _shift_placeholders(sql: str, offset: int) -> str:
    return _PLACEHOLDER.sub(lambda found: f"${int(found[1]) + offset}", sql)
