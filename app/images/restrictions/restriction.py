from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass

from app.images.schemas import TombstoneEntries
from app.store import Company, Reader, Statement, Values, Write
from app.store.ledger.rows import Entry

_BATCH = 2000

Sections = Mapping[str, object]
"""Some fields of `TombstoneEntries`, by name."""


@dataclass(frozen=True, kw_only=True)
class Restriction:
    """One sort of thing that the tombstone file holds."""

    gather: Callable[[Reader], Awaitable[Sections]]
    reapply: Callable[[Write, Company, TombstoneEntries], Awaitable[Mapping[str, int]]]
    """Does what the company lacks, and counts it. It never loosens anything."""
    changed_by: Callable[[Entry], bool]
    """Whether the file must be written before a write with this ledger row is answered."""
    carried: Sequence[str] = ()
    """The sections of which `reapply` keeps no trace if the company lacks what an entry names."""
    liftable: Sequence[str] = ()
    """The sections that an entry can leave again."""


async def unchecked(
    reader: Reader, statement: Statement, **params: object
) -> AsyncIterator[Values]:
    """Rows as they are stored: damage must not stand in the way of a restriction."""
    async for rows in reader.stream(statement, _BATCH, **params):
        for row in rows:
            yield row
