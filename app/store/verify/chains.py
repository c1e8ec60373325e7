"""Walks every chain, and names the first fault of each."""

from collections.abc import AsyncIterator
from hashlib import sha256

from app.store.chains import COMPANY_CHAIN, chain_id
from app.store.ledger.rows import (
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
from app.store.verify import wording
from app.store.verify.report import Place
from app.store.verify.scan import Scan, in_key_order

_BODY_WIDTH = len(BODY_COLUMNS)


class ChainWalk:
    """Merges the ledger and the heads, which both come in the order of their chains."""

    def __init__(self, scan: Scan) -> None:
        self._scan = scan
        self._heads = self._each_head()
        self._next_head: Head | None = None
        self._saw_company_chain = False

    async def batches(self) -> AsyncIterator[list[tuple[LedgerRow, Body | None]]]:
        """Every ledger row, with its body if that can be read."""
        scan = self._scan
        opening = (BODY_FORMAT, scan.reader.company_id)
        self._next_head = await anext(self._heads, None)
        last: LedgerRow | None = None
        sound = True
        async for batch in scan.batches(LEDGER, in_key_order(LEDGER)):
            entries = [(row, _body_of(row)) for row in map(LedgerRow._make, batch)]
            for row, body in entries:
                if last is not None and row.chain != last.chain:
                    await self._end_chain(last, sound)
                    last, sound = None, True
                if sound and (fault := _fault(row, body, last, opening)):
                    await scan.fault(fault, Place(row.chain_key, row.id, wording.ledger_row(row)))
                    sound = False
                last = row
            scan.report.rows += len(batch)
            yield entries
        if last is not None:
            await self._end_chain(last, sound)
        await self._head_of(None)
        if not self._saw_company_chain:
            place = Place(COMPANY_CHAIN.key, item=wording.history(*COMPANY_CHAIN.learner))
            await scan.fault("the company's own chain is missing", place)

    async def _end_chain(self, last: LedgerRow, sound: bool) -> None:
        self._scan.report.chains += 1
        self._saw_company_chain |= last.chain == COMPANY_CHAIN.id
        head = await self._head_of(last.chain)
        if sound and (fault := _head_fault(head, last)):
            item = wording.history(
                last.namespace, last.agent_key, last.user_id or last.turn_user_id
            )
            await self._scan.fault(fault, Place(last.chain_key, last.id, item))

    async def _head_of(self, chain: bytes | None) -> Head | None:
        """Moves on to this chain's head, or to the end, and reports the heads that it passes."""
        while (head := self._next_head) is not None:
            if chain is not None and head.chain > chain:
                break
            self._next_head = await anext(self._heads, None)
            if head.chain == chain:
                return head
            item = wording.history(head.namespace, head.agent_key, head.user_id)
            place = Place(head.chain_key, head.last_id, item)
            await self._scan.fault("the head has no ledger rows", place)
        return None

    async def _each_head(self) -> AsyncIterator[Head]:
        async for batch in self._scan.batches(HEADS, in_key_order(HEADS)):
            for values in batch:
                yield HEADS.load(values)


def _body_of(row: LedgerRow) -> Body | None:
    body = read_body(row.body)
    for commitment in body.wrote + body.deleted if body else ():
        if type(commitment) is not list or len(commitment) != 2:
            return None
    return body


def _fault(
    row: LedgerRow, body: Body | None, previous: LedgerRow | None, opening: tuple[str, str]
) -> str | None:
    if body is None:
        return "the ledger row's body is unreadable"
    if sha256(row.body).hexdigest() != row.hash:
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
    if previous and row.id <= previous.id:
        return "the sequence is broken: the id does not sort after that of the row before"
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
