"""Forgetting a person: their chains go whole, and everyone else's still verify."""

import hashlib
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import sqlalchemy as sa

from app.store.chains import COMPANY_CHAIN, Chain
from app.store.company import Company, Person
from app.store.database.statement import Statement, Step
from app.store.declarations import Chained, Operational, Table
from app.store.ledger import HEADS, LEDGER, Facts
from app.store.reader import Reader
from app.store.tables import ERASED_ROWS, TOMBSTONES, ErasedRow, Tombstone
from app.store.write import Write

FORGET = "user_forgotten"

_PROJECT = sa.bindparam("project_id", type_=sa.Text())
_OF_PERSON = sa.and_(
    HEADS.of_company,
    HEADS.c.user_id == sa.bindparam("person"),
    sa.or_(_PROJECT.is_(None), HEADS.c.namespace == _PROJECT),
)
_CHAINS = Statement(sa.select(HEADS.c.chain_key).where(_OF_PERSON).order_by(HEADS.c.chain_key))
_MARK_HEADS = Statement(sa.update(HEADS.sql).where(_OF_PERSON).values(forgotten=sa.true()))
_ROW_HASHES = Statement(
    sa.select(LEDGER.c.id, LEDGER.c.hash).where(
        LEDGER.of_company, LEDGER.c.chain == sa.bindparam("chain_id")
    )
)
_ERASED_HASHES = Statement(
    sa.select(ERASED_ROWS.c.hash)
    .where(ERASED_ROWS.of_company, ERASED_ROWS.c.forget_id == sa.bindparam("forget_id"))
    .order_by(ERASED_ROWS.c.row_id)
)


@dataclass(frozen=True)
class Retained:
    """Something about the person that a forget leaves, and why."""

    what: str
    reason: str
    count: int | None = None
    ids: Sequence[str] = ()


@dataclass
class Forgetting:
    """One forget, as its hooks see it and as its receipt tells it."""

    person: Person
    tombstone: str
    chains: Sequence[Chain]
    deleted: Counter[str] = field(default_factory=Counter)
    retained: list[Retained] = field(default_factory=list)
    ledger_row_id: str | None = None
    forgotten_at: int | None = None


ForgetHook = Callable[[Write, Forgetting], Awaitable[None]]
"""Runs before the person's chains go, to change what other chains hold about them."""


class Exported(NamedTuple):
    """A row of a person's export that lies on a chain that is not theirs."""

    label: str
    row: object | None
    """A model or a JSON value. None counts a row that cannot be shown."""
    erased: bool
    """Whether a forget would delete it, and so counts it."""


ExportHook = Callable[[Reader, Person], AsyncIterator[Exported]]


class _DryRun(Exception):
    pass


async def forget(
    company: Company, credential_id: str | None, person: Person, *, dry_run: bool = False
) -> Forgetting:
    """A dry run does all the work and rolls it back, so that its counts cannot differ."""
    try:
        async with company.write_alone(credential_id) as write:
            forgetting = await forget_within(write, person, company.tombstone(person))
            if dry_run:
                raise _DryRun
    except _DryRun:
        forgetting.ledger_row_id = forgetting.forgotten_at = None
    else:
        await company.scrub()
    return forgetting


async def forget_within(write: Write, person: Person, tombstone: str) -> Forgetting:
    """The forget itself, in a write that holds the exclusive gate."""
    forgetting = Forgetting(person, tombstone, await chains_of(write, person))
    await write.apply(Step(_MARK_HEADS, [_person_params(person)]))
    for hook in write.schema.forget_hooks:
        await hook(write, forgetting)

    row_id = await write.next_id(COMPANY_CHAIN)
    await _delete_user_rows(write, forgetting, row_id)
    erased_rows, erased_digest = await erased_by(write, row_id)

    earlier = await write.row(TOMBSTONES, tombstone)
    edits = [] if earlier else [TOMBSTONES.insert(Tombstone(tombstone, write.now))]
    facts: Facts = {
        "tombstone": tombstone,
        "erased_rows": erased_rows,
        "erased_digest": erased_digest,
    }
    await write.append(COMPANY_CHAIN, FORGET, *edits, row_id=row_id, facts=facts)
    forgetting.ledger_row_id = row_id
    forgetting.forgotten_at = earlier.forgotten_at if earlier else write.now
    return forgetting


async def chains_of(reader: Reader, person: Person) -> list[Chain]:
    """The chains that the person owns, as a learner or as a visitor."""
    return [Chain.from_key(key) for (key,) in await reader.fetch(_CHAINS, **_person_params(person))]


async def erased_by(reader: Reader, forget_id: str) -> tuple[int, str]:
    """How many ledger rows a forget erased, and the digest of their hashes in order of id."""
    count, digest = 0, hashlib.sha256()
    async for rows in reader.stream(_ERASED_HASHES, ERASED_ROWS.batch, forget_id=forget_id):
        count += len(rows)
        digest.update("".join(str(row_hash) for (row_hash,) in rows).encode())
    return count, digest.hexdigest()


@cache
def rows_on_chain(table: Table[Any]) -> Statement:
    return Statement(table.select().where(table.c.chain == sa.bindparam("chain_id")))


@cache
def _delete_on_chain(table: Table[Any]) -> Statement:
    on_chain = table.c.chain == sa.bindparam("chain_id")
    return Statement(sa.delete(table.sql).where(table.of_company, on_chain))


def _person_params(person: Person) -> dict[str, object]:
    return {"person": person.user_id, "project_id": person.project_id}


async def _delete_user_rows(write: Write, forgetting: Forgetting, forget_id: str) -> None:
    chains = [{"chain_id": chain.id} for chain in forgetting.chains]
    for chain in chains:
        async for rows in write.stream(_ROW_HASHES, LEDGER.batch, **chain):
            await write.apply(ERASED_ROWS.inserts(ErasedRow(forget_id, *row) for row in rows))

    for table in reversed(write.schema.tables):
        if isinstance(table, Chained) and table.personal:
            forgetting.deleted.update(dict.fromkeys(table.labels, 0))
            for chain in chains:
                # Unchecked rows: damage must not stand in the way of an erasure.
                async for values in write.stream(rows_on_chain(table), table.batch, **chain):
                    rows = [table.load(row) for row in values]
                    forgetting.deleted.update(map(table.label_of, rows))
                    await write.forget_derived(table, rows)
        elif not (isinstance(table, Operational) and "chain" in table.columns):
            continue
        (count,) = await write.apply(Step(_delete_on_chain(table), chains))
        if table in (LEDGER, HEADS):
            forgetting.deleted[table.name] = count
