"""The rows that a user owns: whatever lies on the chains whose heads name them.

`project_id` is a project, or None for all of them. Used alone, the operations that change rows
would leave a ledger that does not verify; a forget is built from them.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from typing import Any

import sqlalchemy as sa

from app.store.batching import in_batches
from app.store.chains import Chain
from app.store.database.statement import OneOf, Statement, Step
from app.store.derivation import Derivation
from app.store.ledger.rows import HEADS, LEDGER, Head
from app.store.record_type import RecordType
from app.store.tables.declarations import Operational, Table
from app.store.tables.schema import Schema
from app.store.transaction import Reader, Transaction

_PROJECT = sa.bindparam("project_id", type_=sa.Text())
_OF_USER = sa.and_(
    HEADS.of_company,
    HEADS.c.user_id == sa.bindparam("person"),
    sa.or_(_PROJECT.is_(None), HEADS.c.namespace == _PROJECT),
)
_CHAINS = Statement(
    sa.select(HEADS.c.chain_key).where(_OF_USER).order_by(HEADS.c.namespace, HEADS.c.chain_key)
)
_HEADS = Statement(HEADS.select().where(_OF_USER))
_MARK_HEADS = Statement(sa.update(HEADS.sql).where(_OF_USER).values(forgotten=sa.true()))


def zero_counts(schema: Schema) -> Counter[str]:
    """Every label that a receipt counts rows under."""
    personal = (each for each in schema.declared(RecordType) if each.table.personal)
    labels = [LEDGER.name, HEADS.name, *(label for each in personal for label in each.counted_as)]
    return Counter(dict.fromkeys(labels, 0))


async def user_chains(reader: Reader, project_id: str | None, user: str) -> list[Chain]:
    """The chains that the user owns, as a learner or as a visitor."""
    rows = await reader.fetch(_CHAINS, project_id=project_id, person=user)
    return [Chain.from_key(key) for (key,) in rows]


async def user_heads(reader: Reader, project_id: str | None, user: str) -> list[Head]:
    return await reader.rows(HEADS, _HEADS, project_id=project_id, person=user)


def id_batches(chains: Sequence[Chain]) -> Iterator[list[bytes]]:
    """The chains' ids, as many at a time as one statement can take."""
    return in_batches([chain.id for chain in chains])


async def mark_heads_forgotten(transaction: Transaction, project_id: str | None, user: str) -> int:
    """Stops the user's chains from advancing, for all agents, and counts them."""
    (count,) = await transaction.apply(
        Step(_MARK_HEADS, [{"project_id": project_id, "person": user}])
    )
    return count


async def delete_user_rows(
    transaction: Transaction, project_id: str | None, user: str
) -> Counter[str]:
    """Deletes the user's chains with all that lies on them or derives from that."""
    schema = transaction.schema
    deleted, derivation = zero_counts(schema), Derivation(schema, transaction.apply)
    record_types: dict[Table[Any], RecordType[Any]] = {
        each.table: each for each in schema.declared(RecordType) if each.table.personal
    }
    batches = list(id_batches(await user_chains(transaction, project_id, user)))
    # Backwards, so that a row goes before those that it refers to.
    for chains, table in product(batches, reversed(schema.tables)):
        if table in record_types:
            deleted.update(await _delete_type(transaction, derivation, record_types[table], chains))
        elif isinstance(table, Operational) and "chain" in table.columns:
            count = await _delete(transaction, table, chains)
            if table in (LEDGER, HEADS):
                deleted[table.name] += count
    await transaction.apply(*derivation.total_steps())
    await transaction.apply(*derivation.cleanup_steps())
    for chains, table in product(batches, schema.derived):
        if table.per_chain:
            await _delete(transaction, table, chains, table.per_chain)
    return deleted


async def _delete_type(
    transaction: Transaction,
    derivation: Derivation,
    record_type: RecordType[Any],
    chains: list[bytes],
) -> Counter[str]:
    table = record_type.table
    feeds = [
        feed
        for feed in transaction.schema.feeds_from(table)
        if not all(derived.per_chain for derived in feed.tables)
    ]
    if not record_type.label and not feeds:
        return Counter({record_type.counted_as[0]: await _delete(transaction, table, chains)})
    counts: Counter[str] = Counter()
    async for batch in transaction.stream(_selection(table), table.batch, chains=chains):
        # Unchecked rows: damage must not stand in the way of an erasure.
        rows = [table.load(values) for values in batch]
        counts.update(map(record_type.label_of, rows))
        await transaction.apply(*await derivation.follow(feeds, list(map(table.delete, rows))))
    await _delete(transaction, table, chains)
    return counts


async def _delete(
    transaction: Transaction, table: Table[Any], chains: list[bytes], column: str = "chain"
) -> int:
    (count,) = await transaction.apply(Step(_deletion(table, column), [{"chains": chains}]))
    return count


@cache
def _selection(table: Table[Any]) -> Statement:
    return Statement(table.select().where(OneOf(table.c.chain, "chains")))


@cache
def _deletion(table: Table[Any], column: str) -> Statement:
    return Statement(sa.delete(table.sql).where(table.of_company, OneOf(table.c[column], "chains")))
