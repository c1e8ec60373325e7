"""A throwaway database, for checking rows that came from elsewhere."""

import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from sqlalchemy.dialects import sqlite
from sqlalchemy.schema import CreateTable

from app.core.data_dir import make_private_directory
from app.store.database.sqlite_connection import Driver, SqliteConnection, translating
from app.store.database.sqlite_library import keep_temporary_files_in, require_recent_sqlite
from app.store.tables.schema import Schema
from app.store.transaction import Transaction

# Rows come in no order of their keys, whose pages the default cache of 2 MiB would not hold.
_PRAGMAS = ("PRAGMA temp_store = FILE", "PRAGMA journal_mode = OFF", "PRAGMA cache_size = -24576")


@asynccontextmanager
async def scratch(company_id: str, schema: Schema, data_dir: Path) -> AsyncIterator[Transaction]:
    """Empty tables, in a file that has no name, so that not even a kill leaves it behind."""
    require_recent_sqlite()
    make_private_directory(data_dir)
    keep_temporary_files_in(data_dir)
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
