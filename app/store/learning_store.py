"""The unguarded operations that the write path and forgetting are built from.

They are private to the store: used alone, they could fork a chain or pass a freeze.
"""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Literal

import sqlalchemy as sa

from app.store.database.base import Database, Lock
from app.store.database.statement import Statement, Step
from app.store.ledger import HEADS, LEDGER, Head, LedgerRow
from app.store.reader import Reader
from app.store.schema import Schema

_ADVANCE_HEAD = Statement(
    sa.update(HEADS.sql)
    .where(HEADS.has_key, HEADS.c.seq == sa.bindparam("expected_seq"), ~HEADS.c.forgotten)
    .values({name: sa.bindparam(name) for name in ("last_id", "last_hash", "seq")})
)


def insert_ledger_row(row: LedgerRow) -> Step:
    """Raises if the id, or the chain's seq, is taken."""
    return LEDGER.inserts([row])


def insert_head(head: Head) -> Step:
    return HEADS.inserts([head], if_absent=True)


def advance_head(chain: bytes, expected_seq: int, next_head: Head) -> Step:
    """Changes nothing if there is no head, it moved on, or it is marked forgotten."""
    position = HEADS.params(next_head) | HEADS.key_params(chain) | {"expected_seq": expected_seq}
    return Step(_ADVANCE_HEAD, [position])


class Transaction(Reader):
    """Everything commits or nothing does. The handle raises once the transaction has ended."""

    async def apply(self, *steps: Step) -> list[int]:
        """Runs steps that touch different rows, as one statement where the database can."""
        return await self._connection.apply(steps)

    async def lock(self, name: str) -> None:
        await self._connection.lock(Lock(name))


class LearningStore:
    """One company's part of a database, which it borrows."""

    def __init__(self, database: Database, company_id: str, schema: Schema) -> None:
        self._database = database
        self.company_id = company_id
        self.schema = schema
        self.kind: Literal["sql", "memory"] = "sql" if database.durable else "memory"

    @asynccontextmanager
    async def snapshot(self, *, patient: bool = False) -> AsyncIterator[Reader]:
        async with self._database.transaction(
            self.company_id, writing=False, patient=patient
        ) as connection:
            yield Reader(connection, self.company_id, self.schema)

    @asynccontextmanager
    async def transaction(
        self, locks: Sequence[Lock] = (), *, patient: bool = False
    ) -> AsyncIterator[Transaction]:
        async with self._database.transaction(
            self.company_id, writing=True, locks=locks, patient=patient
        ) as connection:
            yield Transaction(connection, self.company_id, self.schema)

    async def scrub(self) -> None:
        await self._database.scrub()
