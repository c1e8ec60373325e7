"""A person's export, as lines."""

from collections.abc import AsyncGenerator, Sequence

from app.erasure.people import check_person
from app.erasure.schemas import ErasureExportCounts, ErasureExportRequest, ErasureExportRow
from app.store import Chain, Company, Person
from app.store.erasure.export import BriefReader, exported_rows
from app.store.erasure.user_rows import user_chains, zero_counts

ExportLine = ErasureExportRow | ErasureExportCounts


async def start_export(company: Company, asked: ErasureExportRequest) -> AsyncGenerator[ExportLine]:
    """Makes its first reads at once, while a refusal can still be told by the status."""
    known = await check_person(company, asked.person, exact=asked.exact)
    reader = BriefReader(company)
    chains = await user_chains(reader, asked.project_id, asked.user_id)
    return _lines(reader, asked.person, chains, known=known)


async def _lines(
    reader: BriefReader, person: Person, chains: Sequence[Chain], *, known: bool
) -> AsyncGenerator[ExportLine]:
    counts = zero_counts(reader.schema)
    async for label, row, erased in exported_rows(reader, person, chains):
        if erased:
            counts[label] += 1
        if row is not None:
            yield ErasureExportRow(table=label, row=row)
    yield ErasureExportCounts(counts=dict(counts), known=known)
