"""What `verify` checks of records beyond their digests: that each bond still holds."""

from collections.abc import AsyncIterator, Sequence

from app.records.kind import bonds
from app.records.tables import RECORDS, Record
from app.store import OneOf, Reader, Statement
from app.store.batching import in_batches

_BY_KEYS = Statement(RECORDS.select().where(OneOf(RECORDS.c.key, "keys")))


async def broken_bonds(
    reader: Reader, records: Sequence[Record]
) -> AsyncIterator[tuple[Record, str]]:
    wanted = {key for record in records for key, _ in bonds(record.bound)}
    hashes: dict[bytes, str | None] = {}
    for keys in in_batches(list(wanted)):
        for values in await reader.fetch(_BY_KEYS, keys=keys):
            # One that is damaged is reported as that.
            is_intact = RECORDS.is_intact(reader.company_id, values)
            hashes[values[0]] = RECORDS.load(values).first_body_hash if is_intact else None
    for record in records:
        if any(hashes.get(key, "") not in (None, held) for key, held in bonds(record.bound)):
            yield record, "rests on a record that is missing or was replaced"
