"""Pages of heads, and of one chain's rows."""

import sqlalchemy as sa
from pydantic import ValidationError

from app.audit.schemas import LedgerEntry, LedgerEntryPage, LedgerHead, LedgerHeadPage
from app.core.errors import StorageInconsistency
from app.store import LIMIT, Company, Statement
from app.store.chains import chain_id
from app.store.ledger.reads import chain_rows
from app.store.ledger.rows import HEADS, Head, LedgerRow
from app.web.paging import Pager

_HEADS_AFTER = Statement(
    HEADS.select().where(HEADS.c.chain > sa.bindparam("after")).order_by(HEADS.c.chain).limit(LIMIT)
)
_MALFORMED = (ValidationError, UnicodeDecodeError, AttributeError)


async def page_of_heads(company: Company, pager: Pager) -> LedgerHeadPage:
    after = bytes.fromhex(pager.after or "")
    async with company.read() as reader:
        found = await reader.rows(HEADS, _HEADS_AFTER, after=after, limit=pager.fetch_limit)
    heads, cursor = pager.cut(found, lambda head: head.chain.hex())
    return LedgerHeadPage(items=list(map(_shown_head, heads)), next_cursor=cursor)


async def page_of_rows(company: Company, chain_key: str, pager: Pager) -> LedgerEntryPage:
    """The rows as they are stored, sound or not: this is how a fault is looked into."""
    async with company.read() as reader:
        found = await chain_rows(
            reader, chain_id(chain_key), after=pager.after or 0, limit=pager.fetch_limit
        )
    rows, cursor = pager.cut(found, lambda row: row.seq)
    return LedgerEntryPage(items=list(map(_shown_row, rows)), next_cursor=cursor)


def _shown_head(head: Head) -> LedgerHead:
    fields = head._replace(forgotten=bool(head.forgotten))._asdict()
    del fields["chain"]
    try:
        return LedgerHead(**fields)
    except _MALFORMED:
        raise StorageInconsistency("a chain's head is malformed; run `verify`") from None


def _shown_row(row: LedgerRow) -> LedgerEntry:
    fields = row._asdict()
    del fields["chain"], fields["created_at"], fields["body"]
    try:
        return LedgerEntry(**fields, created_at_millis=row.created_at, body=row.body.decode())
    except _MALFORMED:
        raise StorageInconsistency("a ledger row is malformed; run `verify`") from None
