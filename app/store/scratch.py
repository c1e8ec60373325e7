"""A throwaway database, for checking rows that came from elsewhere."""

import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from sqlalchemy.dialects import sqlite
from sqlalchemy.schema import CreateTable

from app.store.database.sqlite_connection import Driver, SqliteConnection, translating
from app.store.learning_store import Transaction
from app.store.schema import Schema

# Rows come in no order of their keys, whose pages the default cache of 2 MiB would not hold.
_PRAGMAS = ("PRAGMA temp_store = FILE", "PRAGMA journal_mode = OFF", "PRAGMA cache_size = -24576")


@asynccontextmanager
async def scratch(company_id: str, schema: Schema) -> AsyncIterator[Transaction]:
    """Empty tables, in a file that has no name, so that not even a kill leaves it behind."""
    driver = Driver("", busy_seconds=0)
    async with driver:
        with translating():
            for sql in (*_PRAGMAS, "BEGIN"):
                await driver.execute_fetchall(sql)
            for table in schema.metadata().tables.values():
                creation = CreateTable(table).compile(dialect=sqlite.dialect())
                await driver.execute_fetchall(str(creation))
        yield Transaction(
            SqliteConnection(driver, company_id, timeout=math.inf), company_id, schema
        )
