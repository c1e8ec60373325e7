"""PostgreSQL through asyncpg. Locks and settings last one transaction, as a pooler needs."""

import logging
import uuid
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, TypeVar

import asyncpg
import sqlalchemy
from sqlalchemy.ext.asyncio import create_async_engine

from app.core.errors import SetupError, StorageUnavailable
from app.core.settings import Settings
from app.store.database.base import Connection, Database, Lock, Work
from app.store.database.distribution import REACH_THE_WORKER
from app.store.database.postgres_connection import (
    PostgresConnection,
    set_company,
    take_lock,
)
from app.store.database.postgres_hosts import Hosts, Unreachable
from app.store.database.postgres_pool import PostgresPool
from app.store.database.postgres_url import PostgresUrl
from app.store.database.statement import Params, Statement, Values

if TYPE_CHECKING:
    from app.store.database.postgres_link import Driver

T = TypeVar("T")

log = logging.getLogger(__name__)

_OLDEST_VERSION = 15
# The server's own timeout should fire first; ours is for a server that has gone silent.
_SILENCE_SECONDS = 5
_SERVER_FACTS = """
    SELECT pg_backend_pid() AS pid,
           current_setting('server_encoding') AS encoding,
           (SELECT rolsuper OR rolbypassrls FROM pg_roles WHERE rolname = current_user) AS bypasses,
           EXISTS (SELECT FROM pg_extension WHERE extname = 'citus') AS citus
"""
_IS_WORKER = "SELECT groupid <> 0 FROM pg_dist_local_group"
_TELL_WORKERS = "SET LOCAL citus.propagate_set_commands = 'local'"
_CITUS_ADMINISTRATION = (
    _TELL_WORKERS,
    # Over one connection to each worker, schema changes and statements can come in any order.
    "SET LOCAL citus.multi_shard_modify_mode = 'sequential'",
)
# Plans are made as if the company had all of a table's rows. They must still read only its own.
_BY_INDEX = "SET LOCAL enable_seqscan = off"
# Left to choose, the server plans keyed work anew each time, at five times the cost of running it.
_ONE_PLAN = (
    _BY_INDEX,
    "SET LOCAL plan_cache_mode = force_generic_plan",
    # A plan for the usual short range would read all of a long one and sort it, to give ten rows.
    "SET LOCAL enable_bitmapscan = off",
)
# For a small company, compiling would take longer than the work. Streams are read to their end.
_PLAN_EACH = (_BY_INDEX, "SET LOCAL jit = off", "SET LOCAL cursor_tuple_fraction = 1")


class PostgresDatabase(Database):
    dialect = "postgresql"

    def __init__(self, url: PostgresUrl, settings: Settings) -> None:
        super().__init__(settings)
        self._hosts = Hosts(url)
        self._pool: PostgresPool | None = None
        self._client_timeout = settings.statement_timeout_millis / 1000 + _SILENCE_SECONDS
        # Every request starts with a look-up, so this is how soon a silent server gives a 503.
        self._look_up_timeout = min(self._client_timeout, settings.pool_wait_millis / 1000)
        self.citus = False
        self._sends_ahead = False

    async def open(self) -> None:
        behind_pooler = await self._inspect_server()
        # A pooler could part what was sent together, and Citus needs each statement by itself.
        self._sends_ahead = not (behind_pooler or self.citus)
        self._pool = PostgresPool(
            lambda: self._hosts.connect(
                # A pooler may hand each transaction to another server, which lacks our statements.
                statement_cache_size=0 if behind_pooler else 512,
                max_cached_statement_lifetime=0,
            )
        )

    async def _connect_for_setup(self) -> "Driver":
        try:
            return await self._hosts.connect(statement_cache_size=0)
        except Unreachable as failure:
            raise SetupError(failure.explanation) from None

    async def _inspect_server(self) -> bool:
        """Refuses a server that will not do, and says whether a pooler stands before it."""
        try:
            probe = await self._connect_for_setup()
            try:
                async with probe.transaction():
                    (facts,) = await probe.fetch(_SERVER_FACTS)
                    is_worker = facts["citus"] and await probe.fetchval(_IS_WORKER)
                version, greeted_as = probe.get_server_version().major, probe.get_server_pid()
            finally:
                await probe.close()
        except (OSError, asyncpg.PostgresError, asyncpg.InterfaceError) as failure:
            reason = " ".join(str(failure).split()) or "no answer in time"
            raise SetupError(f"cannot connect to LEDGER_DATABASE_URL: {reason}") from None
        if version < _OLDEST_VERSION:
            raise SetupError(f"PostgreSQL {_OLDEST_VERSION} or later is needed, not {version}")
        if facts["encoding"] not in ("UTF8", "SQL_ASCII"):
            raise SetupError(f"the database's encoding must be UTF8, not {facts['encoding']}")
        if is_worker:  # It would answer, but its advisory locks are not the coordinator's.
            raise SetupError("LEDGER_DATABASE_URL names a Citus worker; name the coordinator")
        if facts["bypasses"]:
            log.warning("The database role bypasses row-level security; use an ordinary role")
        self.citus = facts["citus"]
        return bool(facts["pid"] != greeted_as)

    async def close(self) -> None:
        if self._pool is not None:
            self._pool.close()
            self._pool = None

    async def scrub(self) -> None:
        """Dead rows and the write-ahead log are the server's to recycle."""

    async def administer(self, task: Callable[[sqlalchemy.Connection], T]) -> T:
        engine = create_async_engine(
            "postgresql+asyncpg://",
            poolclass=sqlalchemy.NullPool,
            connect_args={
                "async_creator_fn": self._connect_for_setup,
                "prepared_statement_cache_size": 0,
                "prepared_statement_name_func": lambda: f"ledger_{uuid.uuid4().hex}",
            },
        )
        async with engine.begin() as connection:
            for sql in (
                # Whatever the server's default, so that we see what the lock's last holder did.
                "SET TRANSACTION ISOLATION LEVEL READ COMMITTED",
                *(_CITUS_ADMINISTRATION if self.citus else ()),
                "SET LOCAL statement_timeout = 0",
                take_lock(None, Lock("schema")),
                f"SET LOCAL lock_timeout = {self._settings.lock_timeout_millis}",
                # With it on, an UPDATE that names no company changes nothing and reports success.
                "SET LOCAL row_security = off",
            ):
                await connection.exec_driver_sql(sql)
            return await connection.run_sync(task)

    @asynccontextmanager
    async def _begin(self, company_id: str | None, work: Work) -> AsyncIterator[Connection]:
        opening = self._opening(company_id, work)
        timeout = None if work.patient else self._client_timeout
        # Citus finds the worker by the company, and a plan for all parameters never sees it.
        hides = not (self.citus or work.keyed)
        async with self._connection(company_id, timeout, hides_company=hides) as connection:
            if self._sends_ahead and (work.reads_first or not work.writing):
                connection.send_ahead("; ".join(opening))
            else:
                # Citus replays to its workers the whole message that holds a SET LOCAL.
                for message in opening if self.citus else ["; ".join(opening)]:
                    await connection.run(message)
            if self.citus and work.locks and not work.writing:
                # Each node takes its own view at its first statement. Another connection holds
                # the locks, because asking for one is such a statement.
                async with self._begin(company_id, work._replace(writing=True)):
                    await connection.fetch(REACH_THE_WORKER, {})
            yield connection
            if self._sends_ahead and not work.writing:
                connection.send_ahead("COMMIT")
            else:
                await connection.run("COMMIT")

    def _opening(self, company_id: str | None, work: Work) -> list[str]:
        mode = "READ COMMITTED" if work.writing else "REPEATABLE READ READ ONLY"
        statement_timeout = 0 if work.patient else self._settings.statement_timeout_millis
        opening = [f"BEGIN ISOLATION LEVEL {mode}"]
        if self.citus:
            opening.append(_TELL_WORKERS)
        else:
            opening += _ONE_PLAN if work.keyed else _PLAN_EACH
        opening.append(f"SET LOCAL statement_timeout = {statement_timeout}")
        if work.writing:
            opening.append(f"SET LOCAL lock_timeout = {self._settings.lock_timeout_millis}")
            # A process that hangs, or whose machine is gone, must not keep its locks.
            opening.append(f"SET LOCAL idle_in_transaction_session_timeout = {statement_timeout}")
        if company_id is not None:
            opening.append(set_company(company_id))
        return opening + [take_lock(company_id, lock) for lock in work.locks if work.writing]

    async def _look_up(self, statement: Statement, params: Params) -> Sequence[Values]:
        async with self._connection(None, self._look_up_timeout) as connection:
            return await connection.fetch(statement, params)

    @asynccontextmanager
    async def _connection(
        self, company_id: str | None, timeout_seconds: float | None, *, hides_company: bool = False
    ) -> AsyncIterator[PostgresConnection]:
        pool = self._pool
        if pool is None:
            raise StorageUnavailable("the service is shutting down")
        link = await pool.acquire()
        connection = PostgresConnection(
            link,
            company_id,
            fuses=not self.citus,  # Citus refuses an insert from arrays under row-level security.
            hides_company=hides_company,
            timeout=timeout_seconds,
        )
        try:
            yield connection
        except BaseException as failure:
            await connection.abandon(failure)
            raise
        finally:
            connection.end()
            pool.release(link)
