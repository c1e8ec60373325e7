"""SQLite through aiosqlite: one writer and a pool of readers on a file, or all in memory."""

import asyncio
import math
import os
import sqlite3
import time
import uuid
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import ExitStack, asynccontextmanager, nullcontext, suppress
from pathlib import Path
from typing import TypeVar

import sqlalchemy

from app.core.errors import SetupError, StorageUnavailable
from app.core.settings import Settings
from app.store.database.base import Connection, Database, Work
from app.store.database.sqlite_connection import Driver, SqliteConnection, primary_code, translating
from app.store.database.sqlite_library import keep_temporary_files_in, require_recent_sqlite
from app.store.database.sqlite_lock import WriterLock
from app.store.database.statement import Params, Statement, Values

T = TypeVar("T")

_PRAGMAS = ("synchronous = FULL", "secure_delete = ON", "foreign_keys = ON")
_USE_LOG = "PRAGMA journal_mode = WAL"
# SQLite's own waiting backs off to long sleeps, in which another process starves ours.
_POLL_SECONDS = 0.02
_TRUNCATE_SECONDS = 5
# The file's `user_version` says whether erased bytes may be left in it. It changes with the
# transaction that erases, so it outlives a kill. A file that was never marked has 0.
_UNSCRUBBED, _SCRUBBED = 0, 1


class SqliteDatabase(Database):
    dialect = "sqlite"

    def __init__(self, path: Path | None, settings: Settings) -> None:
        """Without a `path`, the database ends with the process."""
        super().__init__(settings)
        self.path = path
        self.durable = path is not None
        self._uri = (
            path.absolute().as_uri() if path else f"file:{uuid.uuid4()}?mode=memory&cache=shared"
        )
        self._lock_seconds = settings.lock_timeout_millis / 1000
        self._statement_seconds = settings.statement_timeout_millis / 1000
        self._writer: Driver | None = None
        self._writer_turn = asyncio.Lock()
        self._among_processes: WriterLock | None = None
        self._readers: list[Driver] = []
        self._idle_readers: list[Driver] = []

    async def open(self) -> None:
        require_recent_sqlite()
        try:
            if self.path is not None:
                if not self.path.exists():
                    os.close(os.open(self.path, os.O_CREAT | os.O_RDWR, 0o600))
                keep_temporary_files_in(self.path.resolve().parent)
            self._writer = await self._connect(busy_seconds=_POLL_SECONDS)
            if self.path is not None:
                await self._prepare_file(self._writer, self.path.resolve())
        except (OSError, sqlite3.Error, StorageUnavailable) as failure:
            await self.close()
            reason = failure.strerror if isinstance(failure, OSError) else failure
            raise SetupError(f"cannot open the database {self.path}: {reason}") from None

    async def _prepare_file(self, writer: Driver, path: Path) -> None:
        await self._persist(writer, _USE_LOG)
        self._among_processes = WriterLock(path)
        if await self._is_empty(writer):
            async with self._take_writer():
                if await self._is_empty(writer):
                    await self._mark(writer, _SCRUBBED)

    async def _is_empty(self, driver: Driver) -> bool:
        return not await self._persist(driver, "SELECT 1 FROM sqlite_schema LIMIT 1")

    async def _mark(self, writer: Driver, state: int) -> None:
        await self._persist(writer, f"PRAGMA user_version = {state}")

    async def close(self) -> None:
        drivers = [*self._readers, self._writer]
        self._writer, self._readers, self._idle_readers = None, [], []
        for driver in filter(None, drivers):
            await driver.close()
        if lock := self._among_processes:
            self._among_processes = None
            lock.close()

    async def scrub(self) -> None:
        # `secure_delete` misses copies that page splits leave behind; only a rewrite clears them.
        if not self.durable:
            return
        async with self._take_writer() as writer:
            with translating():
                ((state,),) = await self._persist(writer, "PRAGMA user_version")
                if state == _SCRUBBED:
                    return
                await self._persist(writer, "VACUUM")
                deadline = time.monotonic() + min(_TRUNCATE_SECONDS, self._lock_seconds)
                while time.monotonic() < deadline:
                    # With a reader open this reports busy in its result, and does not raise.
                    ((busy, _, _),) = await self._persist(writer, "PRAGMA wal_checkpoint(TRUNCATE)")
                    if not busy:
                        await self._mark(writer, _SCRUBBED)
                        return
                    await asyncio.sleep(_POLL_SECONDS)
        raise StorageUnavailable(
            "the rows are deleted, but a reader keeps their bytes in the database's log; "
            "repeat the call to finish"
        )

    async def administer(self, task: Callable[[sqlalchemy.Connection], T]) -> T:
        def connect() -> sqlite3.Connection:
            return sqlite3.connect(
                self._uri, uri=True, isolation_level=None, timeout=self._lock_seconds
            )

        engine = sqlalchemy.create_engine(
            "sqlite://", creator=connect, poolclass=sqlalchemy.NullPool
        )
        async with self._take_writer():
            with engine.begin() as connection:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                return task(connection)

    @asynccontextmanager
    async def _begin(self, company_id: str | None, work: Work) -> AsyncIterator[Connection]:
        async with (
            self._take_writer() if work.writing else self._take_reader() as driver,
            self._writing_in_place(driver) if work.restoring else nullcontext(),
        ):
            timeout = math.inf if work.patient else self._statement_seconds
            connection = SqliteConnection(driver, company_id, timeout=timeout)
            try:
                with translating():
                    await self._persist(driver, _opening(work))
                yield connection
                await connection.end()
                with translating():
                    if work.patient and connection.has_erased:
                        await self._mark(driver, _UNSCRUBBED)
                    await driver.commit()
            except BaseException:
                # A task of its own, which a second cancellation cannot cut short.
                await asyncio.shield(_roll_back(connection, driver))
                raise

    @asynccontextmanager
    async def _writing_in_place(self, driver: Driver) -> AsyncIterator[None]:
        """Under a rollback journal, new pages are written once. The log would take them twice."""
        with suppress(sqlite3.OperationalError):  # Refused while anyone else has the file open.
            await driver.execute_fetchall("PRAGMA journal_mode = TRUNCATE")
        try:
            yield
        finally:
            with suppress(sqlite3.Error):  # Whoever opens the file next sets it too.
                await self._persist(driver, _USE_LOG)

    async def _look_up(self, statement: Statement, params: Params) -> Sequence[Values]:
        async with self._take_reader() as driver:
            connection = SqliteConnection(driver, None, timeout=self._statement_seconds)
            return await connection.fetch(statement, params)

    @asynccontextmanager
    async def _take_writer(self) -> AsyncIterator[Driver]:
        with ExitStack() as held:
            try:
                async with asyncio.timeout(self._lock_seconds):
                    await self._writer_turn.acquire()
                    held.callback(self._writer_turn.release)
                    if lock := self._among_processes:
                        with translating():
                            await lock.acquire()
                        held.callback(lock.release)
            except TimeoutError:
                raise StorageUnavailable("the database did not answer in time; try again") from None
            if (writer := self._writer) is None:
                raise StorageUnavailable("the service is shutting down")
            try:
                yield writer
            except asyncio.CancelledError:
                # Its thread may be in the middle of a commit, and the locks must outlast that.
                await asyncio.shield(_release_when_idle(writer, held.pop_all()))
                raise

    @asynccontextmanager
    async def _take_reader(self) -> AsyncIterator[Driver]:
        if not self.durable or self._writer is None:
            # A database in memory has no views apart, so its readers take turns with the writer.
            async with self._take_writer() as writer:
                yield writer
            return
        if self._idle_readers:
            reader = self._idle_readers.pop()
        else:
            with translating():
                reader = await self._connect(busy_seconds=self._lock_seconds, read_only=True)
            self._readers.append(reader)
        try:
            yield reader
        finally:
            self._idle_readers.append(reader)

    async def _connect(self, *, busy_seconds: float, read_only: bool = False) -> Driver:
        driver = Driver(self._uri, busy_seconds=busy_seconds)
        await driver
        try:
            temp_store = "FILE" if self.durable else "MEMORY"
            for pragma in (*_PRAGMAS, f"temp_store = {temp_store}", f"query_only = {read_only}"):
                await self._persist(driver, f"PRAGMA {pragma}")
        except BaseException:
            await driver.close()
            raise
        return driver

    async def _persist(self, driver: Driver, sql: str) -> list[sqlite3.Row]:
        """Runs a statement, again and again while another process holds the lock that it needs."""
        driver.allow(math.inf)
        deadline = time.monotonic() + self._lock_seconds
        while True:
            try:
                return list(await driver.execute_fetchall(sql))
            except sqlite3.OperationalError as failure:
                if primary_code(failure) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise


def _opening(work: Work) -> str:
    if work.restoring:  # Without the log, a reader could otherwise stand in the commit's way.
        return "BEGIN EXCLUSIVE"
    return "BEGIN IMMEDIATE" if work.writing else "BEGIN"


async def _roll_back(connection: SqliteConnection, driver: Driver) -> None:
    # The rollback is queued first, so that it runs before whatever the next holder sends.
    await driver.rollback()
    await connection.end()


async def _release_when_idle(driver: Driver, held: ExitStack) -> None:
    with held, suppress(ValueError):  # It was closed.
        await driver.rollback()
