"""The index. Each source has a part of it on each chain, and no row or count spans two parts."""

import hashlib
from typing import Literal, NamedTuple

from app.store import Derived, Totals, index

Measure = Literal["entries", "words", "withdrawn"]


class EntryRow(NamedTuple):
    chain: bytes
    source: str
    slot: int
    position: int
    key: bytes
    at: int
    length: int
    """How many words it has."""
    seq: int
    digest: str
    """Those of the row which it was made of."""


class Posting(NamedTuple):
    chain: bytes
    source: str
    word: str
    at: int
    slot: int
    position: int
    occurrences: int
    length: int


class Spread(NamedTuple):
    chain: bytes
    source: str
    key: str
    """The word without its accents, or a tail of that."""
    word: str
    entries: int


class Size(NamedTuple):
    chain: bytes
    source: str
    measure: Measure
    total: int


class Withdrawn(NamedTuple):
    chain: bytes
    source: str
    slot: int
    position: int


def slot_of(key: bytes) -> int:
    """What postings hold in place of an entry's key, which may be long."""
    return int.from_bytes(hashlib.sha256(key).digest()[:8], signed=True)


_PLACE = ("chain", "source", "slot", "position")
# Always true. Only statements that say it get the index, which a look-up by key would walk.
IN_ORDER = "digest != ''"

ENTRIES = Derived(
    "search_entries",
    EntryRow,
    index("search_entries_in_order", "chain", "seq", "digest", where=IN_ORDER),
    key=_PLACE,
    per_chain="chain",
)
# With every column in the key, PostgreSQL answers from the index alone.
POSTINGS = Derived("search_postings", Posting, key=Posting._fields, per_chain="chain")
VOCABULARY = Totals("search_vocabulary", Spread, per_chain="chain")
SIZES = Totals("search_sizes", Size, per_chain="chain")
WITHDRAWN = Derived("search_withdrawn", Withdrawn, key=_PLACE, per_chain="chain")

INDEX = (ENTRIES, POSTINGS, VOCABULARY, SIZES, WITHDRAWN)
