"""`records` holds every kind of resource and its evidence; two tables derive from it."""

from collections.abc import Iterator
from itertools import repeat
from typing import Annotated, NamedTuple

from app.core.digest import sha256_hex
from app.core.marks import Copied, Holds, Ref, RefBytes
from app.core.types import Model
from app.store import UNANCHORED, Anchor, Chained, Derived, Totals, index

TERM_SEPARATOR = "\n"
WITHDRAWN = "withdrawn"
"""The status of a resource that agents are no longer given."""
BLANKED, REWRITTEN = b"blanked:", b"rewritten:"
"""How the `memo` begins after a redaction of the whole record, or of a text in it."""

# One row for each count would make all of a company's writers wait for one another.
_COUNT_SHARDS = 64


class Record(NamedTuple):
    key: RefBytes
    """The kind, the SHA-256 of the namespace and parent, and the id. Records sort by it."""
    kind: Ref
    namespace: Ref | None
    id: Ref
    title: Copied
    status: Ref
    revision: int | None
    recorded_at: int
    stamp: RefBytes | None
    """Orders resources by the time of their creation. Evidence has none."""
    terms: Copied | None
    """What a search finds it by. Stored, since a later Unicode could fold the title otherwise."""
    lookup: RefBytes | None
    """A second key, of the kind's choosing."""
    bound: Ref
    """The immutable records that this one rests on, each as its key and the hash of its body."""
    memo: RefBytes | None
    """Working state of the kind, which no route shows, or what a redaction had to remember."""
    body: Annotated[bytes, Holds(Model)]
    """The `model` of its kind."""
    anchor: Anchor = UNANCHORED

    @property
    def is_blanked(self) -> bool:
        return isinstance(self.memo, bytes) and self.memo.startswith(BLANKED)

    @property
    def first_body_hash(self) -> str:
        """What a bond to it holds. A redaction keeps that in the `memo`, under the row's digest."""
        if self.memo and self.memo.startswith((BLANKED, REWRITTEN)):
            return self.memo.partition(b":")[2].decode()
        return sha256_hex(self.body)


class Posting(NamedTuple):
    term: str
    stamp: bytes


class Count(NamedTuple):
    kind: str
    status: str
    shard: int
    total: int


def _postings(record: Record) -> Iterator[Posting]:
    terms = record.terms.split(TERM_SEPARATOR) if record.terms else ()
    return map(Posting._make, zip(terms, repeat(record.stamp)))


def _counts(record: Record) -> Iterator[Count]:
    if record.stamp is not None:
        yield Count(record.kind, record.status, record.anchor.chain[0] % _COUNT_SHARDS, 1)


RECORDS = Chained(
    "records",
    Record,
    index("records_by_stamp", "stamp", where="stamp IS NOT NULL"),
    index("records_by_lookup", "lookup", where="lookup IS NOT NULL"),
    key=("key",),
)
RECORD_TERMS = Derived(
    "record_terms", Posting, key=("term", "stamp"), source=RECORDS, derive=_postings
)
RECORD_COUNTS = Totals("record_counts", Count, source=RECORDS, derive=_counts)
