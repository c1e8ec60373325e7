"""`records` holds every kind of resource and its evidence; two tables derive from it."""

from collections.abc import Iterator
from itertools import repeat
from typing import NamedTuple

from orjson import Fragment

from app.store.declarations import UNSEALED, Chained, Derived, Seal, Totals, index

TERM_SEPARATOR = "\n"

# One row for each count would make all of a company's writers wait for one another.
_COUNT_SHARDS = 64


class Record(NamedTuple):
    key: bytes
    """The kind, the SHA-256 of the namespace and parent, and the id. Records sort by it."""
    kind: str
    namespace: str | None
    id: str
    title: str
    status: str
    revision: int | None
    recorded_at: int
    stamp: bytes | None
    """Orders resources by the time of their creation. Evidence has none."""
    terms: str | None
    """What a search finds it by. Stored, since a later Unicode could fold the title otherwise."""
    lookup: bytes | None
    """A second key, of the kind's choosing."""
    bound: str
    """The immutable records that this one rests on, each as its key and the hash of its body."""
    memo: bytes | None
    """Working state of the kind, which no route shows."""
    body: bytes
    seal: Seal = UNSEALED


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
        yield Count(record.kind, record.status, record.seal.chain[0] % _COUNT_SHARDS, 1)


def _exported(record: Record) -> object:
    return {
        "kind": record.kind,
        "namespace": record.namespace,
        "id": record.id,
        "status": record.status,
        "record": Fragment(record.body),
    }


RECORDS = Chained(
    "records",
    Record,
    index("records_by_stamp", "stamp", where="stamp IS NOT NULL"),
    index("records_by_lookup", "lookup", where="lookup IS NOT NULL"),
    key=("key",),
    labels=("resources", "evidence"),
    label_of=lambda record: "evidence" if record.stamp is None else "resources",
    exported=_exported,
)
RECORD_TERMS = Derived(
    "record_terms", Posting, key=("term", "stamp"), source=RECORDS, derive=_postings
)
RECORD_COUNTS = Totals("record_counts", Count, source=RECORDS, derive=_counts)
