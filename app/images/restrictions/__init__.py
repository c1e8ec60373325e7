"""What a restore must not undo, sort by sort.

A new sort is a field of `TombstoneEntries` with a default, and a `Restriction` in the list below.
The file's format and signature stay as they are.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from app.images.restrictions.erasures import FORGETS, RECEIPTS, REDACTIONS, REWRITES
from app.images.restrictions.freezes import FREEZES
from app.images.restrictions.holds import HOLDS, RELEASES
from app.images.restrictions.identities import IDENTITIES
from app.images.restrictions.procedures import STOPS
from app.images.restrictions.restriction import Restriction, unchecked
from app.images.restrictions.retention import RETENTION
from app.images.restrictions.sign_on import SIGN_ON
from app.images.restrictions.webhooks import DELETED_WEBHOOKS
from app.images.schemas import TombstoneEntries
from app.images.tombstones import NO_ENTRIES, merged
from app.store import Company, Reader, Write
from app.store.erasure.carried import CARRIED, Carried, carry
from app.store.ledger.rows import Entry

# In the order of applying. Freezes and stops go on chains that a forget may then delete, a
# redacted text is read off rows that any later erasure may take, and
# forgets find summaries through messages that a redaction may then delete. Receipts follow,
# since they mask whoever is forgotten by then. Holds enclose all, for the reason in `holds.py`.
_ALL: Sequence[Restriction] = (
    RELEASES,
    IDENTITIES,
    SIGN_ON,
    DELETED_WEBHOOKS,
    FREEZES,
    STOPS,
    REWRITES,
    FORGETS,
    REDACTIONS,
    RETENTION,
    RECEIPTS,
    HOLDS,
)


def changes_a_restriction(entry: Entry) -> bool:
    return any(each.changed_by(entry) for each in _ALL)


async def gather(reader: Reader) -> TombstoneEntries:
    """All that the database holds."""
    parts = [NO_ENTRIES.replace(**await each.gather(reader)) for each in _ALL]
    carried = defaultdict[str, dict[str, int]](dict)
    async for section, entry, number, *_ in unchecked(reader, CARRIED.all_rows):
        if isinstance(entry, str) and isinstance(number, int):
            carried[section][entry] = max(number, carried[section].get(entry, 0))
    sections = {name: carried[name] for each in _ALL for name in each.carried}
    return merged(*parts, NO_ENTRIES.replace(**sections))


def updated(recorded: TombstoneEntries, stored: TombstoneEntries) -> TombstoneEntries:
    """A file's next entries. It only grows, except that what is lifted leaves it."""
    liftable = {name: getattr(NO_ENTRIES, name) for each in _ALL for name in each.liftable}
    return merged(recorded.replace(**liftable), stored)


async def reapply(write: Write, company: Company, entries: TombstoneEntries) -> dict[str, int]:
    """Makes ordinary writes under the exclusive gate, and counts what the company lacked."""
    counts: dict[str, int] = {}
    for each in _ALL:
        counts |= await each.reapply(write, company, entries)
    await carry(write, _lacking(await gather(write), entries))
    return counts


def _lacking(stored: TombstoneEntries, entries: TombstoneEntries) -> Iterator[Carried]:
    for name in (name for each in _ALL for name in each.carried):
        held = _numbered(getattr(stored, name))
        for entry, number in _numbered(getattr(entries, name)).items():
            if held.get(entry, -1) < number:
                yield Carried(name, entry, number)


def _numbered(section: Mapping[str, int] | Sequence[str]) -> Mapping[str, int]:
    return section if isinstance(section, Mapping) else dict.fromkeys(section, 0)
