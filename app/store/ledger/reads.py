"""The named reads of ledger rows and heads. `chain` is a chain's id."""

import sqlalchemy as sa

from app.core.types import MAX_I64
from app.store.database.statement import LIMIT, Statement
from app.store.ledger.rows import HEADS, LEDGER, Head, LedgerRow
from app.store.transaction import Reader

_CHAIN = sa.bindparam("chain", type_=LEDGER.c.chain.type)

_ON_CHAIN = Statement(
    LEDGER.select()
    .where(LEDGER.c.chain == _CHAIN, LEDGER.c.seq > sa.bindparam("after"))
    .order_by(LEDGER.c.seq)
    .limit(LIMIT)
)
_OF_CANDIDATE = Statement(
    LEDGER.select().where(LEDGER.c.candidate_id == sa.bindparam("id")).order_by(LEDGER.c.seq)
)


async def head(reader: Reader, chain: bytes) -> Head | None:
    return await reader.row(HEADS, chain)


async def chain_rows(
    reader: Reader, chain: bytes, *, after: int = 0, limit: int = MAX_I64
) -> list[LedgerRow]:
    """In order, `after` a seq."""
    return await reader.rows(LEDGER, _ON_CHAIN, chain=chain, after=after, limit=limit)


async def candidate_rows(reader: Reader, id: str) -> list[LedgerRow]:
    """A candidate, then its verdicts."""
    return await reader.rows(LEDGER, _OF_CANDIDATE, id=id)
