"""Everything that is stored about one person, read a page at a time."""

from collections.abc import AsyncIterator, Sequence
from functools import cache
from typing import Any

import sqlalchemy as sa

from app.store.chains import Chain, Person
from app.store.company import Company
from app.store.database.statement import LIMIT, Statement, Values
from app.store.ledger import reads as ledger_reads
from app.store.ledger.rows import HEADS, LEDGER, Head, LedgerRow
from app.store.outcomes import Exported
from app.store.record_type import RecordType
from app.store.tables.declarations import R, Table
from app.store.transaction import Reader


class BriefReader(Reader):
    """Runs each statement in a view of its own, so that it holds nothing in between."""

    def __init__(self, company: Company) -> None:
        self._company = company
        self.company_id = company.id
        self.schema = company.schema
        self._pseudonym_key = company._pseudonym_key

    async def fetch(self, statement: Statement, **params: object) -> Sequence[Values]:
        async with self._company.read() as reader:
            return await reader.fetch(statement, **params)

    def stream(
        self, statement: Statement, batch: int, **params: object
    ) -> AsyncIterator[Sequence[Values]]:
        raise TypeError("a stream would keep its view open; fetch by keyset instead")


async def exported_rows(
    reader: BriefReader, person: Person, chains: Sequence[Chain]
) -> AsyncIterator[Exported]:
    """All that lies on the person's chains, then what other chains hold about them."""
    record_types = reader.schema.declared(RecordType)
    for chain in chains:
        for each in record_types:
            if each.table.personal:
                async for row in _on_chain(reader, each.table, chain):
                    yield Exported(each.label_of(row), each.exported(row), erased=True)
        async for entry in _on_chain(reader, LEDGER, chain):
            yield Exported(LEDGER.name, _shown_entry(entry), erased=True)
        if head := await ledger_reads.head(reader, chain.id):
            yield Exported(HEADS.name, _shown_head(head), erased=True)
    for each in reversed(record_types):
        if each.export_elsewhere:
            async for exported in each.export_elsewhere(reader, person, chains):
                yield exported


async def _on_chain(reader: Reader, table: Table[R], chain: Chain) -> AsyncIterator[R]:
    statement, following = _pages(table)
    after: dict[str, object] = {}
    while rows := await reader.page(table, statement, chain_id=chain.id, **after):
        statement, after = following, table.key_params(*table.key_of(rows[-1]))
        for row in rows:
            yield row
        rows.clear()  # Or two pages would be held while the next is read.


@cache
def _pages(table: Table[Any]) -> tuple[Statement, Statement]:
    """The first page of a chain's rows, and the page after a key."""
    order = [table.c[part] for part in table.key if part != "chain"]
    last = [sa.bindparam(f"key_{column.name}", type_=column.type) for column in order]
    on_chain = table.c.chain == sa.bindparam("chain_id")
    first = table.select().where(on_chain).order_by(*order).limit(LIMIT)
    return Statement(first), Statement(first.where(sa.tuple_(*order) > sa.tuple_(*last)))


def _shown_entry(row: LedgerRow) -> object:
    """The body states every other column, and is the exact text that was hashed."""
    shown = {name: getattr(row, name) for name in ("id", "chain_key", "seq", "hash", "prev_hash")}
    return shown | {"body": row.body.decode(errors="replace")}


def _shown_head(head: Head) -> object:
    shown = {name: value for name, value in head._asdict().items() if name != "chain"}
    return shown | {"forgotten": bool(head.forgotten)}  # SQLite gives a number.
