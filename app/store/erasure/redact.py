"""Redacting rows of any type, and the record by which a restore repeats that."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

import sqlalchemy as sa

from app.core.errors import StorageInconsistency
from app.core.marks import Ref
from app.store.batching import in_batches
from app.store.chains import COMPANY_CHAIN, Chain
from app.store.database.statement import LIMIT, OneOf, Statement
from app.store.erasure.holds import respecting_holds
from app.store.ledger.reads import head
from app.store.ledger.rows import Facts
from app.store.outcomes import Redacted
from app.store.record_type import RecordType
from app.store.tables.declarations import UNANCHORED, Anchor, Chained, Edit
from app.store.write import Write


class RedactedId(NamedTuple):
    """One thing that a redaction erased, so that it can be erased from a restored copy as well."""

    redaction_id: Ref
    """The same for all that one call erased. Ids sort by time."""
    erased_id: Ref
    target: Ref
    """Its sort. One that is done in pieces adds a colon and the `target` of its receipt."""
    redacted_at: int
    anchor: Anchor = UNANCHORED


REDACTIONS = Chained("redactions", RedactedId, key=("redaction_id", "erased_id"), personal=False)
REDACTION = "redaction"


async def redact(
    write: Write,
    target: str,
    record_type: RecordType[Any],
    refs: Sequence[str],
    *,
    again: bool = False,
) -> Redacted:
    """Erases those of the rows that are there, under the exclusive gate, and records that.

    Done `again` after a restore, it records all the `refs`, to make the company's file whole.
    """
    redacted = await erase(write, record_type, refs)
    redacted.ledger_row_id = await record_redaction(write, target, refs if again else redacted.ids)
    return redacted


async def erase(write: Write, record_type: RecordType[Any], refs: Sequence[str]) -> Redacted:
    """The erasure alone, for a caller whose reason to erase would hold in a restored copy too."""
    async with respecting_holds(write):
        return await _erase(write, record_type, refs)


async def _erase(write: Write, record_type: RecordType[Any], refs: Sequence[str]) -> Redacted:
    redacted, table = Redacted(), record_type.table
    statement = _with_refs(record_type)
    for batch in in_batches(refs):
        wanted = {"refs": batch, "after": ""}
        while limit := await write.page_size(table, statement, **wanted):
            # Unchecked rows: damage must not stand in the way of an erasure.
            rows = list(map(table.load, await write.fetch(statement, **wanted, limit=limit)))
            if not rows:
                break
            found = [getattr(row, str(record_type.ref)) for row in rows]
            if record_type.erase:
                await record_type.erase(write, rows, redacted)
            else:
                await delete_rows(write, REDACTION, table, rows)
                redacted.deleted.update(map(record_type.label_of, rows))
                redacted.ids += found
            wanted["after"] = found[-1]
    return redacted


async def delete_rows(write: Write, kind: str, table: Chained[Any], rows: Iterable[Any]) -> None:
    """Each by a ledger row of this kind on its own chain."""
    by_chain: defaultdict[bytes, list[Edit]] = defaultdict(list)
    for row in rows:
        by_chain[row.anchor.chain].append(table.delete(row))
    for chain_id, edits in by_chain.items():
        if (found := await head(write, chain_id)) is None:
            raise StorageInconsistency(f"a row of `{table.name}` lies on no chain; run `verify`")
        await append_all(write, Chain.from_key(found.chain_key), kind, edits)


async def append_all(
    write: Write, chain: Chain, kind: str, edits: Sequence[Edit], facts: Facts | None = None
) -> None:
    """In as many ledger rows as keep each small."""
    for batch in in_batches(edits):
        await write.append(chain, kind, *batch, facts=facts)


async def record_redaction(write: Write, target: str, refs: Sequence[str]) -> str:
    fact_id = await announce(write, target, len(refs))
    await record_erased(write, fact_id, target, refs)
    return fact_id


async def announce(write: Write, target: str, erased: int) -> str:
    """On the company's chain, which outlives any person's and names nobody."""
    facts: Facts = {"target": target, "erased": erased}
    return (await write.append(COMPANY_CHAIN, REDACTION, facts=facts)).id


async def record_erased(write: Write, redaction_id: str, target: str, refs: Sequence[str]) -> None:
    edits = [REDACTIONS.insert(RedactedId(redaction_id, ref, target, write.now)) for ref in refs]
    await append_all(write, COMPANY_CHAIN, "redacted_ids", edits, {"redaction_id": redaction_id})


@cache
def _with_refs(record_type: RecordType[Any]) -> Statement:
    assert record_type.ref, "rows that nothing can name cannot be redacted"
    table, ref = record_type.table, record_type.table.c[record_type.ref]
    wanted = table.select().where(OneOf(ref, "refs"), ref > sa.bindparam("after"))
    return Statement(wanted.order_by(ref).limit(LIMIT))
