"""Listing and reading resources, whatever their kind."""

from functools import cache
from typing import Any

from app.catalog import presentation
from app.catalog.cursors import ScanCursors
from app.catalog.kinds import RESOURCE_KINDS
from app.catalog.presentation import Members
from app.catalog.scan import Choice, Glance, Scan
from app.catalog.schemas import CompanyLearningFilter, CompanyLearningQuery
from app.core.clock import now_millis
from app.core.scope import NAMESPACE_PREFIX, parse_space
from app.core.text import fold
from app.records.kind import Address
from app.records.reading import read_closure, stored
from app.records.tables import WITHDRAWN
from app.store import Company, Reader

_NO_FILTER = CompanyLearningFilter()


async def query(company: Company, cursor_key: bytes, asked: CompanyLearningQuery) -> Members:
    kind, wanted = RESOURCE_KINDS[asked.kind], asked.filter or _NO_FILTER
    cursors = ScanCursors(cursor_key, company.id, [kind.name, wanted])
    members = wanted.scope_members().items()
    text = None if wanted.text is None else fold(wanted.text)

    @cache
    def by_namespace(text: str | None) -> Choice:
        if not kind.scoped:
            return Choice.LIST
        if text is None or not text.startswith(NAMESPACE_PREFIX):
            return Choice.FOREIGN
        found = parse_space(text, company.id).members
        return Choice.LIST if members <= found.items() else Choice.PASS

    def choose(glance: Glance) -> Choice:
        choice = by_namespace(glance.namespace)
        if choice is not Choice.LIST or text is None:
            return choice
        return choice if text in fold(glance.title) or text in fold(glance.id) else Choice.PASS

    scan = Scan(asked.limit, asked.max_scanned_records, choose, cursors.position(asked.cursor))
    async with company.read(keyed=True) as reader:
        observed_at = now_millis()
        records = await scan.run(reader, kind.prefix(), selective=bool(members or text))
    return {
        "entries": [presentation.entry(record, company.id) for record in records],
        **presentation.scan_outcome(scan, cursors, observed_at),
        "skipped_non_platform_records": scan.foreign,
    }


async def read_details(reader: Reader, address: Address[Any], field: str) -> Members:
    """The `details` of an answer, and what a redaction did to the record."""
    closure = await read_closure(reader, [address.key])
    found = stored(closure.get(address.key), address.kind, field)
    marks = presentation.marks(found.record)
    if found.record.status == WITHDRAWN:
        marks["withdrawn"] = True
    return {"details": presentation.details(found, closure), **marks}
