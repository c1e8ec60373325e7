"""Listing and reading the receipts that one resource has gathered."""

from typing import Any

from app.catalog import presentation
from app.catalog.cursors import ScanCursors
from app.catalog.evidence_schemas import CompanyLearningEvidenceQuery, CompanyLearningEvidenceRef
from app.catalog.kinds import EVIDENCE_KINDS
from app.catalog.presentation import Members
from app.catalog.scan import Choice, Glance, Scan
from app.catalog.service import read_details
from app.core.clock import now_millis
from app.core.text import fold
from app.records.kind import Address
from app.records.reading import exists, not_found, require_stored
from app.store import Company, Reader


async def query(
    company: Company, cursor_key: bytes, asked: CompanyLearningEvidenceQuery
) -> Members:
    parent = asked.resource.address(company.id)
    selection = ["learning-evidence-v1", asked.resource, asked.kind, asked.text]
    cursors = ScanCursors(cursor_key, company.id, selection)
    text = fold(asked.text or "")

    def choose(glance: Glance) -> Choice:
        searched = (glance.title, glance.id, glance.status)
        return Choice.LIST if any(text in fold(each) for each in searched) else Choice.PASS

    async with company.read(keyed=True) as reader:
        observed_at = now_millis()
        await _require_present(reader, parent, "query.resource")
        scan = Scan(asked.limit, asked.max_scanned_records, choose, cursors.position(asked.cursor))
        await require_stored(reader, parent, "query.resource")
        prefix = EVIDENCE_KINDS[asked.kind].prefix(parent.space, parent.id)
        records = await scan.run(reader, prefix, selective=bool(text))
    reference = {"resource": asked.resource.model_dump(), "kind": asked.kind}
    return {
        "entries": [
            {"evidence": reference | {"id": record.id}, **presentation.listed(record)}
            for record in records
        ],
        **presentation.scan_outcome(scan, cursors, observed_at),
    }


async def read(company: Company, asked: CompanyLearningEvidenceRef) -> Members:
    parent, address = asked.resource.address(company.id), asked.address(company.id)
    async with company.read(keyed=True) as reader:
        await _require_present(reader, parent, "evidence.resource")
        await _require_present(reader, address, "evidence.id")
        await require_stored(reader, parent, "evidence.resource")
        return await read_details(reader, address, "evidence.id")


async def _require_present(reader: Reader, address: Address[Any], field: str) -> None:
    """Only looks, because what is absent or invalid is reported ahead of what is damaged."""
    if not await exists(reader, address):
        raise not_found(address.kind, field)
