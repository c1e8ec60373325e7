"""What the store needs of a database. All that differs between the two lies behind this."""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import ClassVar, NamedTuple, TypeVar

import sqlalchemy

from app.core.errors import StorageInconsistency, StorageUnavailable
from app.core.fairness import FairSlots
from app.core.settings import Settings
from app.store.database.bulk import Columns
from app.store.database.statement import Dialect, Params, Query, Statement, Step, Values

T = TypeVar("T")


class Lock(NamedTuple):
    """A named lock within one company, held until the transaction ends."""

    name: str
    shared: bool = False


class Work(NamedTuple):
    """What a transaction is for: one read-only view, or a write."""

    writing: bool
    locks: Sequence[Lock] = ()
    """Taken in this order, before anything else. A read takes them only where its view spans
    nodes, and only while that begins."""
    patient: bool = False
    """Bulk work, whose statements have no time limit."""
    keyed: bool = False
    """Each statement finds its rows by a key, so one plan suits all parameters."""
    restoring: bool = False
    """It brings back a whole company."""
    reads_first: bool = False
    """A write that does nothing before its first SELECT, and so need not wait for its locks."""


class SchemaMismatch(StorageUnavailable):
    """A statement named a table or column that the database lacks."""

    def __init__(self) -> None:
        super().__init__("the database's schema is not that of this release; run `db check`")


class Connection(ABC):
    """An open transaction, bound to one company or to none."""

    @abstractmethod
    async def fetch(self, statement: Statement, params: Params) -> Sequence[Values]: ...

    async def fetch_all(self, queries: Sequence[Query]) -> Sequence[Sequence[Values]]:
        """The results of several SELECTs, in as few round trips as the database allows."""
        return [await self.fetch(*query) for query in queries]

    @abstractmethod
    def stream(
        self, statement: Statement, params: Params, batch: int
    ) -> AsyncGenerator[Sequence[Values]]:
        """The result in batches. Other statements may run between them."""

    @abstractmethod
    async def apply(self, steps: Sequence[Step]) -> list[int]:
        """Runs the steps and counts the rows that each changed.

        They may be sent as one statement, so no two of them may touch the same row.
        """

    @abstractmethod
    def restoring(self) -> AbstractAsyncContextManager[None]:
        """Surrounds all the calls of `copy_in`, and nothing that reads what they insert."""

    @abstractmethod
    async def copy_in(self, table: sqlalchemy.Table, columns: Columns) -> None:
        """Inserts whole rows as fast as the database can."""

    @abstractmethod
    async def lock(self, lock: Lock) -> None: ...

    @abstractmethod
    async def try_locks(self, locks: Sequence[Lock]) -> set[Lock]:
        """Takes those that are free, and gives them."""


class Database(ABC):
    dialect: ClassVar[Dialect]
    durable = True

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.slots = FairSlots(
            settings.pool_size,
            wait_seconds=settings.pool_wait_millis / 1000,
            refusal=lambda: StorageUnavailable("no database connection came free in time"),
        )

    @asynccontextmanager
    async def transaction(self, company_id: str | None, work: Work) -> AsyncIterator[Connection]:
        async with self.slots.slot(company_id or ""), self._begin(company_id, work) as connection:
            yield connection

    async def look_up(self, statement: Statement, params: Params) -> Sequence[Values]:
        """One statement on the tables that are read before the company is known."""
        async with self.slots.slot(""):
            return await self._look_up(statement, params)

    @abstractmethod
    async def open(self) -> None:
        """Connects, or raises a SetupError that says why it cannot."""

    @abstractmethod
    async def close(self) -> None: ...

    @abstractmethod
    async def scrub(self) -> None:
        """Removes the bytes of deleted rows from the database's files, where that is possible.

        It covers what patient writes deleted or overwrote, and costs nothing if there is none.
        """

    @abstractmethod
    async def administer(self, task: Callable[[sqlalchemy.Connection], T]) -> T:
        """Runs a task on the schema in one transaction, alone among all replicas."""

    @abstractmethod
    def _begin(
        self, company_id: str | None, work: Work
    ) -> AbstractAsyncContextManager[Connection]: ...

    @abstractmethod
    async def _look_up(self, statement: Statement, params: Params) -> Sequence[Values]: ...


def transaction_ended() -> RuntimeError:
    return RuntimeError("this transaction has ended")


def row_in_the_way() -> StorageInconsistency:
    return StorageInconsistency("a stored row is in the way of this write; run `verify`")
