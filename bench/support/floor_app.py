"""The floor: FastAPI and a bare driver, which look up a key and then do the job with no checks."""

import hashlib
import os
from contextlib import asynccontextmanager
from typing import Annotated, Any

import aiosqlite
import asyncpg
import orjson
from fastapi import FastAPI, Header, HTTPException, Response
from pydantic import BaseModel


class SqlitePool:
    """Enough of asyncpg's pool to run the same statements on SQLite."""

    def __init__(self, connection: aiosqlite.Connection) -> None:
        self._connection = connection
        self.close = connection.close

    async def fetch(self, sql: str, *arguments: object) -> Any:
        sql = sql.replace("$", "?").replace("floor.", "")
        return await self._connection.execute_fetchall(sql, arguments)


async def leave_as_it_is(_: object) -> None:
    """By default, asyncpg's pool spends a round trip on resetting each connection."""


@asynccontextmanager
async def lifespan(app: FastAPI):
    place = os.environ["FLOOR_DATABASE"]
    if "://" in place:
        app.state.pool = await asyncpg.create_pool(place)
        app.state.lean_pool = await asyncpg.create_pool(place, reset=leave_as_it_is)
    else:
        connection = await aiosqlite.connect(place, isolation_level=None)
        app.state.pool = app.state.lean_pool = SqlitePool(connection)
        for pragma in ("journal_mode = WAL", "synchronous = FULL"):
            await app.state.pool.fetch(f"PRAGMA {pragma}")
    yield
    await app.state.pool.close()


app = FastAPI(lifespan=lifespan)
Token = Annotated[str, Header()]


class Query(BaseModel):
    kind: str


class Read(BaseModel):
    key: str


class Insert(BaseModel):
    scope: dict[str, str]
    request: dict[str, Any]


async def company_of(authorization: str, pool: Any = None) -> str:
    verifier = hashlib.sha256(authorization.encode()).hexdigest()
    sql = "SELECT company_id FROM floor.keys WHERE verifier = $1"
    for (company_id,) in await (pool or app.state.pool).fetch(sql, verifier):
        return company_id
    raise HTTPException(401)


def reply(value: object) -> Response:
    return Response(orjson.dumps(value), media_type="application/json")


@app.post("/query")
async def query(body: Query, authorization: Token) -> Response:
    rows = await app.state.pool.fetch(
        "SELECT kind, id, namespace, title, status, revision, recorded_at FROM floor.records"
        " WHERE company_id = $1 AND key > $2 ORDER BY key LIMIT 25",
        await company_of(authorization),
        f"{body.kind}/".encode(),
    )
    entries = [
        {
            "resource": {"kind": kind, "id": id, "namespace": namespace},
            "title": title,
            "status": status,
            "revision": revision,
            "recorded_at_millis": recorded_at,
        }
        for kind, id, namespace, title, status, revision, recorded_at in rows
    ]
    return reply({"entries": entries})


@app.post("/read")
async def read(body: Read, authorization: Token) -> Response:
    ((record,),) = await app.state.pool.fetch(
        "SELECT body FROM floor.records WHERE company_id = $1 AND key = $2",
        await company_of(authorization),
        bytes.fromhex(body.key),
    )
    return reply({"record": orjson.Fragment(record)})


@app.post("/insert")
async def insert(body: Insert, authorization: Token) -> Response:
    return await inserted(app.state.pool, body, authorization)


@app.post("/lean-insert")
async def lean_insert(body: Insert, authorization: Token) -> Response:
    return await inserted(app.state.lean_pool, body, authorization)


async def inserted(pool: Any, body: Insert, authorization: str) -> Response:
    stored = orjson.dumps(body.request)
    await pool.fetch(
        "INSERT INTO floor.records (company_id, key, id, body) VALUES ($1, $2, $3, $4)",
        await company_of(authorization, pool),
        f"new/{body.scope['agent_id']}/{body.request['id']}".encode(),
        body.request["id"],
        stored.ljust(int(os.environ["FLOOR_ROW_BYTES"])),
    )
    return reply({"receipt": orjson.Fragment(stored)})
