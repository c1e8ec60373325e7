"""The unguarded operations that the write path and forgetting are built from.

They are private to the store: used alone, they could fork a chain or pass a freeze. A change is a
`Step`, so that a write can send many as one statement; applied, it counts the rows that it changed.
The write path knows no table, so it makes every change to a chained row through `edit_steps`. The
operations that are named after a table are that same function, given one edit.

The reads are in `ledger_reads`, `documents`, `sessions` and `freezes`, and the operations on all of
a user's rows in `user_rows`.
"""

from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any, Literal

import sqlalchemy as sa

from app.store.database.base import Database, Lock, Work
from app.store.database.bulk import Columns
from app.store.database.statement import Statement, Step
from app.store.declarations import Edit, Table
from app.store.documents import DOCUMENTS, Document
from app.store.ledger import HEADS, LEDGER, Head, LedgerRow
from app.store.reader import Reader
from app.store.schema import Schema
from app.store.sessions import SESSIONS, SessionRow, putting
from app.store.tables import FREEZES, TOMBSTONES, FreezeRow, Tombstone

_ADVANCE_HEAD = Statement(
    sa.update(HEADS.sql)
    .where(HEADS.has_key, HEADS.c.seq == sa.bindparam("expected_seq"), ~HEADS.c.forgotten)
    .values({name: sa.bindparam(name) for name in ("last_id", "last_hash", "seq")}),
    bookkeeping=True,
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


def edit_steps(edits: Sequence[Edit]) -> list[Step]:
    """For sealed edits to one table. A row that is in the way or has moved on is left as it is."""
    table = edits[0].table
    steps = [
        table.deletes(old for _, old, new in edits if not new),
        *(table.updates(old, new) for _, old, new in edits if old and new),
        table.inserts((new for _, old, new in edits if not old), if_absent=True),
    ]
    return [step for step in steps if step.rows]


def _step(edit: Edit) -> Step:
    (step,) = edit_steps([edit])
    return step


def insert_document(row: Document) -> Step:
    return _step(DOCUMENTS.insert(row))


def update_document(row: Document, expected: Document) -> Step:
    """Changes nothing if there is no row, or it has moved on from the version `expected`."""
    return _step(DOCUMENTS.replace(expected, row))


def insert_freeze(row: FreezeRow) -> Step:
    return _step(FREEZES.insert(row))


def delete_freeze(row: FreezeRow) -> Step:
    return _step(FREEZES.delete(row))


def insert_forgotten(row: Tombstone) -> Step:
    return _step(TOMBSTONES.insert(row))


async def is_forgotten(reader: Reader, tombstone: str) -> bool:
    # Unchecked: a damaged tombstone still forbids.
    return bool(await reader.fetch(TOMBSTONES.one_row, **TOMBSTONES.key_params(tombstone)))


async def put_session_row(
    transaction: "Transaction", row: SessionRow, expected_version: int | None = None
) -> bool:
    """Inserts, or overwrites keeping `started_at`; if given, only from that version or from 0."""
    old = await transaction.row(SESSIONS, *SESSIONS.key_of(row))
    if expected_version not in (None, old.version if old else 0):
        return False
    edit = putting(old, row)
    if edit.new != row:
        sealed = SESSIONS.sealed(transaction.company_id, edit.new, row.seal.chain, row.seal.seq)
        edit = edit._replace(new=sealed)
    if await transaction.apply(_step(edit)) == [1]:
        return True
    # Another writer came between the read and the step.
    return expected_version is None and await put_session_row(transaction, row)


class Transaction(Reader):
    """Everything commits or nothing does. The handle raises once the transaction has ended."""

    async def apply(self, *steps: Step) -> list[int]:
        """Runs steps that touch different rows, as one statement where the database can."""
        return await self._connection.apply(steps)

    def restoring(self) -> AbstractAsyncContextManager[None]:
        return self._connection.restoring()

    async def copy_in(self, table: Table[Any], columns: Columns) -> None:
        await self._connection.copy_in(table.sql, columns)

    async def lock(self, name: str) -> None:
        await self._connection.lock(Lock(name))


class LearningStore:
    """One company's part of a database, which it borrows: `Store` opens and closes that."""

    def __init__(
        self, database: Database, company_id: str, schema: Schema, pseudonym_key: bytes = b""
    ) -> None:
        self._database = database
        self._pseudonym_key = pseudonym_key
        self.company_id = company_id
        self.schema = schema
        self.kind: Literal["sql", "memory"] = "sql" if database.durable else "memory"

    @asynccontextmanager
    async def snapshot(
        self, locks: Sequence[Lock] = (), *, patient: bool = False, keyed: bool = False
    ) -> AsyncIterator[Reader]:
        work = Work(writing=False, locks=locks, patient=patient, keyed=keyed)
        async with self._database.transaction(self.company_id, work) as connection:
            yield Reader(connection, self.company_id, self.schema, self._pseudonym_key)

    @asynccontextmanager
    async def transaction(
        self, locks: Sequence[Lock] = (), *, patient: bool = False, restoring: bool = False
    ) -> AsyncIterator[Transaction]:
        work = Work(True, locks, patient=patient, keyed=not patient, restoring=restoring)
        async with self._database.transaction(self.company_id, work) as connection:
            yield Transaction(connection, self.company_id, self.schema, self._pseudonym_key)

    async def scrub(self) -> None:
        await self._database.scrub()
