"""The rows that a user owns: whatever lies on the chains whose heads name them.

`namespace` is a project, or None for all of them. Used alone, the operations that change rows
would leave a ledger that does not verify; a forget is built from them.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import sqlalchemy as sa

from app.store.chains import Chain
from app.store.database.statement import OneOf, Statement, Step
from app.store.declarations import Chained, Operational, Table
from app.store.derivation import Derivation
from app.store.ledger import HEADS, LEDGER, Head
from app.store.schema import Schema
from app.store.transaction import Reader, Transaction

_ALWAYS_COUNTED = (
    "ledger",
    "heads",
    "changes",
    "traits",
    "outcomes",
    "lessons",
    "skills",
    "sessions",
    "freezes",
    "resources",
    "evidence",
    "notes",
    "messages",
)
_CHAINS_AT_ONCE = 500

_NAMESPACE = sa.bindparam("project_id", type_=sa.Text())
_OF_USER = sa.and_(
    HEADS.of_company,
    HEADS.c.user_id == sa.bindparam("person"),
    sa.or_(_NAMESPACE.is_(None), HEADS.c.namespace == _NAMESPACE),
)
_CHAINS = Statement(
    sa.select(HEADS.c.chain_key).where(_OF_USER).order_by(HEADS.c.namespace, HEADS.c.chain_key)
)
_HEADS = Statement(HEADS.select().where(_OF_USER))
_MARK_HEADS = Statement(sa.update(HEADS.sql).where(_OF_USER).values(forgotten=sa.true()))


def zero_counts(schema: Schema) -> Counter[str]:
    """Every label that a receipt counts rows under."""
    declared = (label for table in schema.chained if table.personal for label in table.labels)
    return Counter(dict.fromkeys([*_ALWAYS_COUNTED, *declared], 0))


async def user_chains(reader: Reader, namespace: str | None, user: str) -> list[Chain]:
    """The chains that the user owns, as a learner or as a visitor."""
    rows = await reader.fetch(_CHAINS, project_id=namespace, person=user)
    return [Chain.from_key(key) for (key,) in rows]


async def user_heads(reader: Reader, namespace: str | None, user: str) -> list[Head]:
    return await reader.rows(HEADS, _HEADS, project_id=namespace, person=user)


def id_batches(chains: Sequence[Chain]) -> Iterator[list[bytes]]:
    """The chains' ids, as many at a time as one statement can take."""
    for start in range(0, len(chains), _CHAINS_AT_ONCE):
        yield [chain.id for chain in chains[start : start + _CHAINS_AT_ONCE]]


async def mark_heads_forgotten(transaction: Transaction, namespace: str | None, user: str) -> int:
    """Stops the user's chains from advancing, for all agents, and counts them."""
    (count,) = await transaction.apply(
        Step(_MARK_HEADS, [{"project_id": namespace, "person": user}])
    )
    return count


async def delete_user_rows(
    transaction: Transaction, namespace: str | None, user: str
) -> Counter[str]:
    """Deletes the user's chains with all that lies on them or derives from that."""
    deleted = zero_counts(transaction.schema)
    derivation = Derivation(transaction.schema)
    for chains in id_batches(await user_chains(transaction, namespace, user)):
        # Backwards, so that a row goes before those that its foreign keys name.
        for table in reversed(transaction.schema.tables):
            if isinstance(table, Chained) and table.personal:
                deleted.update(await _delete_chained(transaction, derivation, table, chains))
            elif isinstance(table, Operational) and "chain" in table.columns:
                count = await _delete(transaction, table, chains)
                if table in (LEDGER, HEADS):
                    deleted[table.name] += count
    await transaction.apply(*derivation.total_steps())
    await transaction.apply(*derivation.cleanup_steps())
    return deleted


async def _delete_chained(
    transaction: Transaction,
    derivation: Derivation,
    table: Chained[Any],
    chains: list[bytes],
) -> Counter[str]:
    if len(table.labels) == 1 and not transaction.schema.derived_from(table):
        return Counter({table.labels[0]: await _delete(transaction, table, chains)})
    counts: Counter[str] = Counter()
    async for batch in transaction.stream(_selection(table), table.batch, chains=chains):
        # Unchecked rows: damage must not stand in the way of an erasure.
        rows = [table.load(values) for values in batch]
        counts.update(map(table.label_of, rows))
        await transaction.apply(*derivation.follow(table, rows, ()))
    await _delete(transaction, table, chains)
    return counts


async def _delete(transaction: Transaction, table: Table[Any], chains: list[bytes]) -> int:
    (count,) = await transaction.apply(Step(_deletion(table), [{"chains": chains}]))
    return count


@cache
def _selection(table: Table[Any]) -> Statement:
    return Statement(table.select().where(OneOf(table.c.chain, "chains")))


@cache
def _deletion(table: Table[Any]) -> Statement:
    return Statement(sa.delete(table.sql).where(table.of_company, OneOf(table.c.chain, "chains")))
