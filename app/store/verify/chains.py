"""Walks every chain, and names the first fault of each."""

import hashlib
from collections.abc import AsyncIterator, Callable

import sqlalchemy as sa

from app.store.chains import chain_id
from app.store.database.statement import Statement
from app.store.ledger import (
    BODY_COLUMNS,
    BODY_FORMAT,
    GENESIS,
    HEADS,
    LEDGER,
    Body,
    Head,
    LedgerRow,
    read_body,
)
from app.store.reader import Reader
from app.store.verify.report import Report

_ROWS = Statement(LEDGER.select().order_by(LEDGER.c.chain, LEDGER.c.seq))
_HEADS = Statement(HEADS.select().order_by(HEADS.c.chain))
_BODY_WIDTH = len(BODY_COLUMNS)

LEDGER_SIZE = Statement(sa.select(sa.func.sum(HEADS.c.seq)).where(HEADS.of_company))


class ChainWalk:
    """Merges the ledger and the heads, which both come in the order of their chains."""

    def __init__(self, reader: Reader, report: Report) -> None:
        self._reader = reader
        self._report = report
        self._heads = self._each_head()
        self._next_head: Head | None = None

    async def run(
        self, visit: Callable[[LedgerRow, Body | None], None], progress: Callable[[], None]
    ) -> None:
        opening = (BODY_FORMAT, self._reader.company_id)
        self._next_head = await anext(self._heads, None)
        last: LedgerRow | None = None
        sound = True
        async for batch in self._reader.stream(_ROWS, LEDGER.batch):
            for row in map(LedgerRow._make, batch):
                if last is not None and row.chain != last.chain:
                    await self._end_chain(last, sound)
                    last, sound = None, True
                body = read_body(row.body) if type(row.body) is bytes else None
                if sound and (fault := _fault(row, body, last, opening)):
                    self._report.add(fault, row.chain_key, row.id)
                    sound = False
                visit(row, body)
                last = row
            self._report.rows += len(batch)
            progress()
        if last is not None:
            await self._end_chain(last, sound)
        await self._head_of(None)

    async def _end_chain(self, last: LedgerRow, sound: bool) -> None:
        self._report.chains += 1
        head = await self._head_of(last.chain) if type(last.chain) is bytes else None
        if sound and (fault := _head_fault(head, last)):
            self._report.add(fault, last.chain_key, last.id)

    async def _head_of(self, chain: bytes | None) -> Head | None:
        """Moves on to this chain's head, or to the end, and reports the heads that it passes."""
        while (head := self._next_head) is not None:
            if chain is not None and type(head.chain) is bytes and head.chain > chain:
                break
            self._next_head = await anext(self._heads, None)
            if head.chain == chain:
                return head
            self._report.add("the head has no ledger rows", head.chain_key, head.last_id)
        return None

    async def _each_head(self) -> AsyncIterator[Head]:
        async for batch in self._reader.stream(_HEADS, HEADS.batch):
            for values in batch:
                yield HEADS.load(values)


def _fault(
    row: LedgerRow, body: Body | None, previous: LedgerRow | None, opening: tuple[str, str]
) -> str | None:
    if body is None:
        return "the ledger row's body is unreadable"
    if hashlib.sha256(row.body).hexdigest() != row.hash:
        return "the ledger row's hash is not that of its body"
    stored = opening + row[:_BODY_WIDTH]
    if stored != body.columns:
        columns = zip(("format", "company_id", *BODY_COLUMNS), stored, body.columns, strict=False)
        name = next((name for name, value, stated in columns if value != stated), "body")
        return f"the ledger row's column `{name}` disagrees with its body"
    if row.chain_key != previous.chain_key if previous else row.chain != chain_id(row.chain_key):
        return "the ledger row's column `chain` disagrees with its body"
    expected_seq = previous.seq + 1 if previous else 1
    if row.seq != expected_seq:
        return f"the sequence is broken: seq {row.seq} stands where {expected_seq} should"
    if row.prev_hash != (previous.hash if previous else GENESIS):
        return "the link is broken: `prev_hash` is not the hash of the row before"
    return None


def _head_fault(head: Head | None, last: LedgerRow) -> str | None:
    if head is None:
        return "the chain's head is missing"
    if (head.last_id, head.last_hash, head.seq) != (last.id, last.hash, last.seq):
        return f"the head is stale: it does not name the chain's last row, seq {last.seq}"
    owner = (last.chain_key, last.namespace, last.agent_key, last.user_id or last.turn_user_id)
    if (head.chain_key, head.namespace, head.agent_key, head.user_id) != owner:
        return "the head names another owner than the chain's rows do"
    if head.forgotten:
        return "the head is marked forgotten, and the chain still has rows"
    return None
