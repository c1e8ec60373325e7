"""Forgetting a person: their chains go whole, and everyone else's still verify."""

import hashlib
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

import sqlalchemy as sa

from app.store.chains import COMPANY_CHAIN, Chain, Person
from app.store.company import Company
from app.store.database.statement import OneOf, Statement
from app.store.erasure.holds import require_chains_free, require_person_free, respecting_holds
from app.store.erasure.user_rows import (
    delete_user_rows,
    id_batches,
    mark_heads_forgotten,
    user_chains,
)
from app.store.guards import is_forgotten
from app.store.ledger.facts import about
from app.store.ledger.rows import LEDGER, Facts
from app.store.outcomes import Forgetting
from app.store.record_type import RecordType
from app.store.tables.own import ERASED_ROWS, TOMBSTONES, ErasedRow, Tombstone
from app.store.transaction import Reader
from app.store.write import Write

FORGET = "user_forgotten"

_ROW_HASHES = Statement(
    sa.select(LEDGER.c.id, LEDGER.c.hash).where(LEDGER.of_company, OneOf(LEDGER.c.chain, "chains"))
)
_ERASED_HASHES = Statement(
    sa.select(ERASED_ROWS.c.hash)
    .where(ERASED_ROWS.of_company, ERASED_ROWS.c.forget_id == sa.bindparam("forget_id"))
    .order_by(ERASED_ROWS.c.row_id)
)


class _DryRun(Exception):
    pass


@asynccontextmanager
async def erasing(
    company: Company, credential_id: str | None, *, dry_run: bool
) -> AsyncIterator[Write]:
    """The transaction of a forget or a redaction, and all that must follow it before the reply.

    A dry run does all the work and rolls it back, so that its counts and refusals cannot differ.
    """
    with suppress(_DryRun):
        async with company.write_alone(credential_id) as write, respecting_holds(write):
            yield write
            if dry_run:
                raise _DryRun
        # The erasure is committed. Whatever else must learn of it comes before the scrub, which
        # can fail.
        await company.scrub()


async def forget_within(write: Write, person: Person, tombstone: str) -> Forgetting:
    """The forget itself, in a write that holds the exclusive gate."""
    forgetting = Forgetting(
        person, tombstone, await user_chains(write, person.project_id, person.user_id)
    )
    forgetting.repeated = await is_forgotten(write, tombstone)
    if not forgetting.repeated:
        await require_person_free(write, person)
    await require_chains_free(write, forgetting.chains)
    await mark_heads_forgotten(write, person.project_id, person.user_id)
    async with respecting_holds(write):
        # Backwards, so that each type still finds the rows that it refers to.
        for record_type in reversed(write.schema.declared(RecordType)):
            if record_type.forget_elsewhere:
                await record_type.forget_elsewhere(write, forgetting)

    row_id = await write.next_id(COMPANY_CHAIN)
    await _keep_hashes(write, forgetting.chains, row_id)
    deleted = await delete_user_rows(write, person.project_id, person.user_id)
    deleted.update(forgetting.deleted)
    forgetting.deleted = deleted
    forgetting.ledger_row_id = row_id
    forgetting.forgotten_at = await insert_forgotten(write, tombstone, row_id, person)
    return forgetting


async def insert_forgotten(
    write: Write, tombstone: str, row_id: str | None = None, person: Person | None = None
) -> int:
    """Appends the forget's own fact, and gives the time when the person was first forgotten.

    Alone, it forgets someone of whom nothing is stored, and whose tombstone is all that is known.
    """
    row_id = row_id or await write.next_id(COMPANY_CHAIN)
    erased_rows, erased_digest = await erased_by(write, row_id)
    earlier = await write.row(TOMBSTONES, tombstone)
    edits = [] if earlier else [TOMBSTONES.insert(Tombstone(tombstone, write.now))]
    facts: Facts = {
        "tombstone": tombstone,
        "erased_rows": erased_rows,
        "erased_digest": erased_digest,
        **(about(write, user_id=person.user_id, project_id=person.project_id) if person else {}),
    }
    await write.append(COMPANY_CHAIN, FORGET, *edits, row_id=row_id, facts=facts)
    return earlier.forgotten_at if earlier else write.now


async def erased_by(reader: Reader, forget_id: str) -> tuple[int, str]:
    """How many ledger rows a forget erased, and the digest of their hashes in order of id."""
    count, digest = 0, hashlib.sha256()
    async for rows in reader.stream(_ERASED_HASHES, ERASED_ROWS.batch, forget_id=forget_id):
        count += len(rows)
        digest.update("".join(str(row_hash) for (row_hash,) in rows).encode())
    return count, digest.hexdigest()


async def _keep_hashes(write: Write, chains: Sequence[Chain], forget_id: str) -> None:
    """The erased rows stay in the sealing queue and the tree, where `verify` must explain them."""
    for chain_ids in id_batches(chains):
        async for rows in write.stream(_ROW_HASHES, LEDGER.batch, chains=chain_ids):
            await write.apply(ERASED_ROWS.inserts(ErasedRow(forget_id, *row) for row in rows))
