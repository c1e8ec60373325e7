"""Redacting a resource whole, with its evidence."""

from collections.abc import AsyncIterator, Iterable, Sequence
from typing import Any

from app.core.scope import space_of
from app.records.kind import Address, kinds_of
from app.records.rewriting import place_of, places_under, records_type
from app.records.tables import BLANKED, RECORDS, Record
from app.store import Place, Reader, RecordType, Schema, Write
from app.store.batching import in_batches
from app.store.erasure.rewrite import Pass, Target, reference
from app.store.erasure.scanning import pages
from app.store.erasure.strings import blanked


class ResourceTarget(Target):
    name = "resource"

    def __init__(self, schema: Schema, address: Address[Any]) -> None:
        self._key = address.key
        self._evidence = tuple(
            kind.prefix(address.space, address.id)
            for kind in kinds_of(schema).values()
            if address.kind.name in kind.parents
        )

    async def places(self, reader: Reader) -> AsyncIterator[Sequence[Place]]:
        yield [place_of(self._key)]
        for prefix in self._evidence:
            for some in in_batches(await places_under(reader, prefix)):
                yield some

    def selects(self, record_type: RecordType[Any], row: Any) -> bool:
        if record_type.table is not RECORDS or row.is_blanked:
            return False
        return bool(row.key == self._key or row.key.startswith(self._evidence))

    def alter(self, record_type: RecordType[Record], row: Record) -> Record:
        return row if row.is_blanked else blanked(record_type, row)._replace(memo=BLANKED)


async def blank_resources_again(write: Write, entries: Iterable[str]) -> None:
    """Repeats, after a restore, the redactions whose entries these are."""
    references = {entry.split(":")[1] for entry in entries}
    record_type, kinds = records_type(write.schema), kinds_of(write.schema)
    resources = [
        row
        async for rows in pages(write, RECORDS)
        for row in rows
        if row.stamp and reference(write, record_type, row) in references
    ]
    for row in resources:
        space = space_of(row.namespace) if row.namespace else None
        target = ResourceTarget(write.schema, kinds[row.kind].at(space, row.id))
        async for places in target.places(write):
            await Pass(target).rewrite(write, places)
