from collections.abc import AsyncGenerator, Iterable, Sequence

from app.erasure.redaction import redact_within
from app.erasure.retained import beyond_a_forget, beyond_a_redaction
from app.erasure.schemas import (
    ErasureExportCounts,
    ErasureExportRow,
    ErasureReceipt,
    ErasureRedactRequest,
    ErasureRetained,
)
from app.store import Chain, Company, Person, Store
from app.store.export import BriefReader, exported_rows
from app.store.forget import Retained, chains_of, erasing, forget
from app.store.user_rows import zero_counts
from app.web.caller import Caller

ExportLine = ErasureExportRow | ErasureExportCounts


async def forget_person(
    store: Store, caller: Caller, person: Person, *, dry_run: bool
) -> ErasureReceipt:
    done = await forget(caller.company, caller.actor.credential_id, person, dry_run=dry_run)
    return ErasureReceipt(
        tombstone=done.tombstone,
        dry_run=dry_run,
        deleted=dict(done.deleted),
        ledger_row_id=done.ledger_row_id,
        forgotten_at_millis=done.forgotten_at,
        retained=_shown([*done.retained, *beyond_a_forget(store, person.project_id)]),
    )


async def redact(store: Store, caller: Caller, asked: ErasureRedactRequest) -> ErasureReceipt:
    async with erasing(caller.company, caller.actor.credential_id, dry_run=asked.dry_run) as write:
        row_id, done = await redact_within(write, asked)
    return ErasureReceipt(
        tombstone=None,
        dry_run=asked.dry_run,
        deleted={**zero_counts(store.schema), **done.deleted},
        ledger_row_id=None if asked.dry_run else row_id,
        forgotten_at_millis=None if asked.dry_run else write.now,
        retained=_shown([*done.retained, *beyond_a_redaction(store)]),
    )


async def start_export(
    store: Store, company: Company, person: Person
) -> AsyncGenerator[ExportLine]:
    """Makes its first read at once, while a busy database can still be told by the status."""
    reader = BriefReader(company, store.schema)
    return _export_lines(reader, person, await chains_of(reader, person))


async def _export_lines(
    reader: BriefReader, person: Person, chains: Sequence[Chain]
) -> AsyncGenerator[ExportLine]:
    counts = zero_counts(reader.schema)
    async for label, row, erased in exported_rows(reader, person, chains):
        if erased:
            counts[label] += 1
        if row is not None:
            yield ErasureExportRow(table=label, row=row)
    yield ErasureExportCounts(counts=dict(counts))


def _shown(retained: Iterable[Retained]) -> list[ErasureRetained]:
    return [
        ErasureRetained(what=each.what, count=each.count, ids=list(each.ids), reason=each.reason)
        for each in retained
    ]
