"""A database with its settings, and the ways of serving it."""

import sqlite3
import uuid
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass
from urllib.parse import urlsplit

import asyncpg
import httpx

from app.core.settings import Settings
from app.identity.credentials import create_company
from app.main import create_app
from app.store import Store
from app.store.database.url import SQLITE_FILE
from app.web.service import Service
from tests.support.api import Client, Tenant, http_client
from tests.support.processes import run_command

SECRET = "a secret for tests, and for nothing else"
OPERATOR_TOKEN = "the-token-of-the-operator-in-tests"
_END_OWN_CONNECTIONS = """
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE datname = $1 AND usename = current_user
"""


@dataclass(frozen=True)
class Deployment:
    dialect: str
    variables: dict

    @classmethod
    def of(cls, data_dir, url=None):
        variables = {
            "LEDGER_DATA_DIR": str(data_dir),
            "LEDGER_SECRET_KEY": SECRET,
            "LEDGER_OPERATOR_TOKEN": OPERATOR_TOKEN,
            # A slow machine must not turn waiting into a refusal.
            "LEDGER_POOL_WAIT_MILLIS": "120000",
            "LEDGER_LOCK_TIMEOUT_MILLIS": "120000",
            "LEDGER_RETRIEVAL_WAIT_MILLIS": "120000",
            # Or a shared service would take a snapshot in the middle of some test.
            "LEDGER_HEARTBEAT_SECONDS": "86400",
            # Or it would deliver to the URLs that examples and fuzzers give to webhooks.
            "LEDGER_ACTIVITY_SECONDS": "86400",
        }
        if url is None:
            return cls("sqlite", variables)
        return cls("postgresql", variables | {"LEDGER_DATABASE_URL": url})

    @property
    def url(self):
        return self.variables.get("LEDGER_DATABASE_URL")

    def configured(self, **settings):
        """With other settings, as in `configured(pool_size=2)`. None unsets one."""
        return self.with_variables(**{f"LEDGER_{k.upper()}": v for k, v in settings.items()})

    def with_variables(self, **variables):
        changed = self.variables | variables
        return Deployment(self.dialect, {k: str(v) for k, v in changed.items() if v is not None})

    def settings(self):
        values = {k.removeprefix("LEDGER_").lower(): v for k, v in self.variables.items()}
        return Settings(**values)

    def command(self, *arguments, **options):
        return run_command(self.variables, *arguments, **options)

    async def sql(self, statement):
        """Runs one statement as an operator would, on a connection of its own."""
        if self.dialect == "sqlite":
            directory = self.settings().data_dir
            directory.mkdir(mode=0o700, exist_ok=True)
            with closing(
                sqlite3.connect(directory / SQLITE_FILE, isolation_level=None)
            ) as database:
                return database.execute(statement).fetchall()
        return await run_sql(self.url, statement)

    @asynccontextmanager
    async def running(self):
        """The service inside this process."""
        app = create_app(self.settings())
        transport = httpx.ASGITransport(app)
        async with app.router.lifespan_context(app), http_client(transport=transport) as http:
            yield Running(self, app.state.service, http)


@dataclass(frozen=True)
class Running:
    deployment: Deployment
    service: Service
    http: httpx.AsyncClient

    @property
    def store(self) -> Store:
        return self.service.store

    async def tenant(self, company_id, admin):
        """A company that exists, as this service sees it."""
        return Tenant(company_id, admin.through(self.http), await self.store.company(company_id))

    @asynccontextmanager
    async def company(self, company_id=None):
        """A new company, which is verified at the end."""
        company_id = company_id or f"acme-{uuid.uuid4().hex[:12]}"
        first = await create_company(self.store, company_id, "admin")
        admin = Client(self.http, first.secret, first.credential.model_dump())
        tenant = await self.tenant(company_id, admin)
        yield tenant
        if not tenant.damaged:
            assert (await tenant.verify()).problems == []


async def run_sql(url, statement, *arguments):
    connection = await asyncpg.connect(url)
    try:
        return [tuple(row) for row in await connection.fetch(statement, *arguments)]
    finally:
        await connection.close()


@asynccontextmanager
async def empty_database(server_url, options="", *, name=None):
    """A new database beside the one that the URL names."""
    name = name or f"ledger_test_{uuid.uuid4().hex}"
    connection = await asyncpg.connect(server_url)
    try:
        await connection.execute(f"CREATE DATABASE {name} {options}")
        yield urlsplit(server_url)._replace(path=f"/{name}").geturl()
    finally:
        await _drop_database(connection, name)
        await connection.close()


async def _drop_database(connection, name, tries=5):
    """Not `WITH (FORCE)`, which refuses an ordinary role whenever autovacuum is in the database."""
    await connection.execute(_END_OWN_CONNECTIONS, name)
    try:
        await connection.execute(f"DROP DATABASE IF EXISTS {name}")
    except asyncpg.ObjectInUseError:  # A server that still runs has connected again.
        if tries == 1:
            raise
        await _drop_database(connection, name, tries - 1)
