"""One transaction on SQLite."""

import math
import sqlite3
import time
from collections.abc import AsyncGenerator, AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from typing import Any, cast

import aiosqlite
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
from app.store.database.sqlite_restore import SqliteRestore
from app.store.database.statement import Params, Statement, Step, Values

_TAKEN = (sqlite3.SQLITE_CONSTRAINT_PRIMARYKEY, sqlite3.SQLITE_CONSTRAINT_UNIQUE)
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_UNAVAILABLE = (
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_READONLY,
)
# Some milliseconds of work. Each look at the clock has to wait for the interpreter's lock.
_STEPS_BETWEEN_LOOKS = 1_000_000


class Driver(aiosqlite.Connection):
    """Stops a statement at a deadline, which SQLite has no setting for."""

    def __init__(self, uri: str, *, busy_seconds: float) -> None:
        def connect() -> sqlite3.Connection:
            opened = sqlite3.connect(
                uri, uri=True, isolation_level=None, timeout=busy_seconds, cached_statements=512
            )
            opened.set_progress_handler(self._is_overdue, _STEPS_BETWEEN_LOOKS)
            return opened

        super().__init__(connect, iter_chunk_size=64)
        self._deadline = math.inf

    def allow(self, seconds: float) -> None:
        """Call it before each statement, or the last one's deadline holds."""
        self._deadline = time.monotonic() + seconds

    def _is_overdue(self) -> bool:
        return time.monotonic() > self._deadline


def primary_code(failure: sqlite3.Error) -> int:
    return getattr(failure, "sqlite_errorcode", 0) & 0xFF


@contextmanager
def translating() -> Iterator[None]:
    """Surrounds each call to the driver, whose errors mean nothing to the layers above."""
    try:
        yield
    except sqlite3.Error as failure:
        if getattr(failure, "sqlite_errorcode", 0) in _TAKEN:
            raise row_in_the_way() from None
        if str(failure).startswith(("no such table", "no such column")):
            raise SchemaMismatch from failure
        if str(failure).startswith("Could not decode to UTF-8"):  # It goes on to quote the text.
            raise StorageInconsistency("stored text is not UTF-8; run `verify`") from None
        if primary_code(failure) == sqlite3.SQLITE_INTERRUPT:
            raise StorageUnavailable("the database did not answer in time; try again") from failure
        if primary_code(failure) in _DAMAGED:
            raise StorageInconsistency("the database file is damaged") from failure
        if primary_code(failure) in _UNAVAILABLE:
            raise StorageUnavailable(f"the database is unavailable: {failure}") from failure
        raise


def _quick_to_bind(values: Sequence[Any]) -> Sequence[Any]:
    """The driver looks for an adapter for each `bytes`, and for no `bytearray`."""
    if not isinstance(values[0], bytes):
        return values
    return [value if value is None else bytearray(value) for value in values]


class SqliteConnection(Connection):
    def __init__(self, driver: Driver, company_id: str | None, *, timeout: float) -> None:
        """`timeout` is the seconds for one statement, or for one batch of a stream."""
        self._driver: Driver | None = driver
        self._company_id = company_id
        self._timeout = timeout
        self._cursors: set[aiosqlite.Cursor] = set()
        self._restore: SqliteRestore | None = None
        self.has_erased = False

    async def end(self) -> None:
        self._driver = None
        # A stream that was left unfinished would keep its view open.
        while self._cursors:
            await self._cursors.pop().close()

    async def lock(self, lock: Lock) -> None:
        """The database's one write lock stands for all."""

    async def try_locks(self, locks: Sequence[Lock]) -> set[Lock]:
        return set(locks)

    async def fetch(self, statement: Statement, params: Params) -> Sequence[Values]:
        return await self._fetch(*self._bind(statement, params))

    async def stream(
        self, statement: Statement, params: Params, batch: int
    ) -> AsyncGenerator[Sequence[Values]]:
        with translating():
            cursor = await self._ready().execute(*self._bind(statement, params))
            self._cursors.add(cursor)
            while rows := await cursor.fetchmany(batch):
                yield cast("Sequence[Values]", rows)
                self._ready()
            self._cursors.discard(cursor)

    async def apply(self, steps: Sequence[Step]) -> list[int]:
        counts = []
        for statement, rows in steps:
            bound = [self._bind(statement, row) for row in rows]
            changed = 0
            # The text differs between rows only where lists differ in length.
            for sql in dict.fromkeys(sql for sql, _ in bound):
                arguments = [arguments for text, arguments in bound if text == sql]
                with translating():
                    changed += (await self._ready().executemany(sql, arguments)).rowcount
            counts.append(changed)
            if changed and statement.compiled("sqlite").erases:
                self.has_erased = True
        return counts

    @asynccontextmanager
    async def restoring(self) -> AsyncIterator[None]:
        restore = self._restore = SqliteRestore(self._fetch)
        await restore.begin()
        yield
        self._restore = None
        await restore.close()

    async def copy_in(self, table: sqlalchemy.Table, columns: bulk.Columns) -> None:
        target = await self._restore.target_for(table) if self._restore else table
        columns = list(map(_quick_to_bind, columns))
        with translating():
            try:
                for sql, arguments in bulk.from_values(target, self._company_id, columns, "sqlite"):
                    await self._ready().executemany(sql, arguments)
            except sqlite3.IntegrityError:
                raise bulk.row_refused(table) from None

    async def _fetch(self, sql: str, arguments: Sequence[Any]) -> Sequence[Values]:
        with translating():
            rows = await self._ready().execute_fetchall(sql, arguments)
        return cast("Sequence[Values]", rows)

    def _bind(self, statement: Statement, params: Params) -> tuple[str, list[Any]]:
        compiled = statement.compiled("sqlite")
        arguments = compiled.arguments(self._company_id, params)
        if list not in map(type, arguments):
            return compiled.sql, arguments
        lists = [value if isinstance(value, list) else [value] for value in arguments]
        first, *pieces = compiled.sql.split("?")
        sql = first + "".join(
            ",".join("?" * len(items)) + piece for items, piece in zip(lists, pieces, strict=True)
        )
        return sql, [item for items in lists for item in items]

    def _ready(self) -> Driver:
        """The driver, with its clock started anew."""
        if self._driver is None:
            raise transaction_ended()
        self._driver.allow(self._timeout)
        return self._driver
