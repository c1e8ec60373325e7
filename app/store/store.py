"""The store of all companies: opening it, and creating, finding and deleting them."""

import secrets
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager
from functools import lru_cache
from typing import NamedTuple, Self, TypeVar

import sqlalchemy as sa

from app.core.clock import now_millis
from app.core.errors import InvalidState, RecordNotFound, SetupError, StorageInconsistency
from app.core.secret import load_secret
from app.core.settings import Settings
from app.store.company import Company, LearningStore, Watcher
from app.store.database import distribution, migrations
from app.store.database.base import Lock
from app.store.database.statement import Statement, Step, Values
from app.store.database.url import choose_database
from app.store.erasure.holds import require_no_hold
from app.store.guards import read_preflight
from app.store.intent import GATE
from app.store.recomputing import compute_marked
from app.store.service_secret import FINGERPRINT, require_same_secret, wrong_secret
from app.store.tables.own import COMPANIES, CompanyRow
from app.store.tables.schema import Schema
from app.store.tree.sealing import SEAL_LOCK
from app.store.write import Write

T = TypeVar("T")

_ALL_COMPANIES = Statement(
    sa.select(COMPANIES.c.company_id, COMPANIES.c.created_at).order_by(COMPANIES.c.company_id)
)
_WRAPPED_KEY = Statement(
    sa.select(COMPANIES.c.wrapped_key).where(COMPANIES.c.company_id == sa.bindparam("company_id"))
)


class SchemaCheck(NamedTuple):
    """Inspects the live schema at start-up and in `db check`, and gives a line for each finding."""

    run: Callable[[sa.Connection], list[str]]


class Store:
    """Use it as `async with Store(settings, schema) as store`, which migrates if needed."""

    def __init__(self, settings: Settings, schema: Schema) -> None:
        self.settings = settings
        self.schema = schema
        self._isolation = {table.name: table.isolated for table in schema.tables}
        self._database = choose_database(settings)
        self.durable = self._database.durable
        self.dialect = self._database.dialect
        self.secret = load_secret(settings, durable=self.durable)
        self._watchers: list[Watcher] = []
        self.company_with_key = lru_cache(maxsize=4096)(self._unwrap_company)

    async def __aenter__(self) -> Self:
        await self.connect()
        try:
            await self.administer(self._prepare)
        except BaseException:
            await self.close()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def connect(self) -> None:
        """Connects without touching the schema."""
        await self._database.open()

    async def close(self) -> None:
        await self._database.close()

    @contextmanager
    def watching(self, watcher: Watcher) -> Iterator[None]:
        self._watchers.append(watcher)
        try:
            yield
        finally:
            self._watchers.remove(watcher)

    async def administer(self, task: Callable[[sa.Connection], T]) -> T:
        """Runs a task on the schema in one transaction, alone among all replicas."""
        try:
            return await self._database.administer(task)
        except sa.exc.DBAPIError as failure:
            # The message alone: the detail that follows it may quote a row.
            reason = failure.driver_exception.args[0]
            raise SetupError(f"the database refused a schema task: {reason}") from None
        except ConnectionError:
            raise SetupError("the database went away during a schema task; try again") from None

    async def check_schema(self) -> list[str]:
        """How the live schema differs from the expected one."""
        isolated = [table.name for table in self.schema.tables if table.isolated]

        def check(connection: sa.Connection) -> list[str]:
            if outdated := migrations.outdated(connection):
                return [outdated]
            return [
                *self._feature_findings(connection),
                *migrations.differences(connection, self.schema.metadata(), isolated),
                *distribution.strays(connection, self._isolation),
            ]

        return await self.administer(check)

    async def distribute(self, shards: int | None = None) -> distribution.Distribution:
        """Spreads the isolated tables over the workers of a Citus cluster, all of them or none."""
        return await self.administer(
            lambda connection: distribution.distribute(connection, self._isolation, shards)
        )

    async def schema_is_current(self) -> bool:
        revisions = await self.look_up(migrations.CURRENT_REVISION)
        return [revision for (revision,) in revisions] == [migrations.head_revision()]

    async def look_up(self, statement: Statement, **params: object) -> Sequence[Values]:
        """One statement on the tables that are read before the company is known."""
        return await self._database.look_up(statement, params)

    async def companies(self) -> list[tuple[str, int]]:
        """Each company's id and time of creation."""
        return [(name, created_at) for name, created_at in await self.look_up(_ALL_COMPANIES)]

    async def company(self, company_id: str) -> Company:
        for (wrapped_key,) in await self.look_up(_WRAPPED_KEY, company_id=company_id):
            return self.company_with_key(company_id, wrapped_key)
        raise _no_such_company(company_id)

    def without_key(self, company_id: str) -> LearningStore:
        """For what must work on a company whose key is damaged."""
        return LearningStore(self._database, company_id, self.schema)

    def create_company(
        self, company_id: str, credential_id: str
    ) -> AbstractAsyncContextManager[Write]:
        """The company's first write, which must append to its own chain."""
        row = CompanyRow(self.secret.wrap(company_id, secrets.token_bytes(32)), now_millis())
        advice = "`company key` issues it another key"
        return self._add_company(company_id, row, credential_id, advice=advice, restoring=False)

    def restore_company(
        self, company_id: str, row: CompanyRow
    ) -> AbstractAsyncContextManager[Write]:
        """The write that brings a company back. Put all its rows in before appending any."""
        advice = "load the image into another database, or run `company delete --keep-images` first"
        return self._add_company(company_id, row, None, advice=advice, restoring=True)

    @asynccontextmanager
    async def _add_company(
        self,
        company_id: str,
        row: CompanyRow,
        credential_id: str | None,
        *,
        advice: str,
        restoring: bool,
    ) -> AsyncIterator[Write]:
        company = self.company_with_key(company_id, row.wrapped_key)
        async with company.transaction(
            Lock(GATE), patient=True, restoring=restoring
        ) as transaction:
            if await transaction.apply(COMPANIES.inserts([row], if_absent=True)) != [1]:
                raise InvalidState(f"the company {company_id!r} exists; {advice}")
            # After the insert, which waits for a rotation that is under way.
            ((fingerprint,),) = await transaction.fetch(FINGERPRINT)
            if fingerprint != self.secret.fingerprint:
                raise wrong_secret(self.secret)
            preflight = await read_preflight(transaction)
            write = Write(transaction, credential_id, preflight, chains=None)
            yield write
            await write.finish()

    async def delete_company(
        self, company_id: str, *, first: Callable[[], object] = lambda: None
    ) -> dict[str, int]:
        """Deletes all its rows, and counts them by table. `first` runs once no hold can refuse."""
        counts = {}
        company = self.without_key(company_id)
        locks = [Lock(GATE), Lock(SEAL_LOCK)]  # Sealing writes without the gate.
        async with company.transaction(*locks, patient=True) as transaction:
            if not await transaction.row(COMPANIES):
                raise _no_such_company(company_id)
            await require_no_hold(transaction)
            first()
            for table in reversed(self.schema.tables):
                everything = Statement(sa.delete(table.sql).where(table.of_company))
                (counts[table.name],) = await transaction.apply(Step(everything, [{}]))
        await self._database.scrub()
        return dict(sorted(counts.items()))

    def _unwrap_company(self, company_id: str, wrapped_key: bytes) -> Company:
        key = self.secret.unwrap(company_id, wrapped_key)
        if key is None:
            raise StorageInconsistency(
                "the company's key does not open with the service secret; "
                "after `secret rotate`, restart the service with the new one"
            )
        return Company(self._database, company_id, self.schema, key, self.settings, self._watchers)

    def _prepare(self, connection: sa.Connection) -> None:
        migrations.upgrade(connection)
        require_same_secret(connection, self.secret)
        compute_marked(connection, self.schema)
        if findings := self._feature_findings(connection):
            raise SetupError("; ".join(findings))

    def _feature_findings(self, connection: sa.Connection) -> list[str]:
        return [
            line for check in self.schema.declared(SchemaCheck) for line in check.run(connection)
        ]


def _no_such_company(company_id: str) -> RecordNotFound:
    return RecordNotFound(f"there is no company {company_id!r}; `company list` shows them")
