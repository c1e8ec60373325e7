"""Copies a company's records into a plain table, and serves the floor from it."""

import asyncio
import hashlib
import sqlite3
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing

import asyncpg
import httpx

from app.store.database.postgres_connection import set_company
from app.store.database.url import SQLITE_FILE
from bench.support.harness import Bench
from tests.support.postgres import free_port
from tests.support.processes import environment

SECRET = "floor"

_VERIFIER = hashlib.sha256(f"Bearer {SECRET}".encode()).hexdigest()
_CREATE_KEYS = "CREATE TABLE IF NOT EXISTS floor.keys (verifier text PRIMARY KEY, company_id text)"
# About what an experience takes in `records`, all columns together.
_ROW_BYTES = 1300


async def copy_records(bench: Bench, company_id: str) -> str:
    """Makes the plain table unless it holds this company already, and says where it lies."""
    if url := bench.deployment.url:
        connection = await asyncpg.connect(url)
        try:
            async with connection.transaction():
                await connection.execute("CREATE SCHEMA IF NOT EXISTS floor")
                await connection.execute(set_company(company_id))
                await connection.execute(_CREATE_KEYS)
                if not await connection.fetch(_holds(company_id)):
                    await connection.execute(_copy(company_id, "by_key ON floor.records", "public"))
        finally:
            await connection.close()
        return url
    directory = bench.deployment.settings().data_dir
    with closing(sqlite3.connect(directory / SQLITE_FILE)) as database:
        database.execute("ATTACH ? AS floor", [str(directory / "floor.sqlite3")])
        database.execute(_CREATE_KEYS)
        if not database.execute(_holds(company_id)).fetchall():
            database.executescript(_copy(company_id, "floor.by_key ON records", "main"))
    return str(directory / "floor.sqlite3")


def _holds(company_id: str) -> str:
    return f"SELECT 1 FROM floor.keys WHERE company_id = '{company_id}'"


def _copy(company_id: str, index: str, source: str) -> str:
    return f"""
        DROP TABLE IF EXISTS floor.records;
        DELETE FROM floor.keys;
        CREATE TABLE floor.records AS
            SELECT * FROM {source}.records WHERE company_id = '{company_id}' ORDER BY stamp;
        CREATE UNIQUE INDEX {index} (company_id, key);
        ANALYZE floor.records;
        INSERT INTO floor.keys VALUES ('{_VERIFIER}', '{company_id}');
    """


@asynccontextmanager
async def serving_floor(bench: Bench, company_id: str) -> AsyncIterator[str]:
    variables = {
        "FLOOR_DATABASE": await copy_records(bench, company_id),
        "FLOOR_ROW_BYTES": str(_ROW_BYTES),
    }
    port = free_port()
    command = [sys.executable, "-m", "uvicorn", "bench.support.floor_app:app", f"--port={port}"]
    process = await asyncio.create_subprocess_exec(
        *command, "--log-level=warning", env=environment(variables)
    )
    url = f"http://127.0.0.1:{port}"
    try:
        async with httpx.AsyncClient(transport=httpx.AsyncHTTPTransport(retries=9)) as http:
            await http.get(url, timeout=120)
        yield url
    finally:
        process.kill()
        await process.wait()
