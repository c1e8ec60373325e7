"""What search and the block derive from notes, which themselves lie in `documents`.

A `shelf` is the id of the shelf's chain. No total is kept for a word: one that fell to zero would
stay in its table, and give away a word that was later redacted.
"""

import hashlib
from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple, get_args

import orjson

from app.store import Derived, Totals
from app.store.documents import DOCUMENTS, Document

Measure = Literal["notes", "words", "sampled"]
MEASURES: tuple[Measure, ...] = get_args(Measure)

_ONE_SAMPLED_IN = 32


class Posting(NamedTuple):
    shelf: bytes
    term: str
    dilution: int
    """Sorts a term's postings as BM25 would if notes had about a hundred words, the best first."""
    name: str
    occurrences: int
    length: int
    """How many words the note has."""


class Sample(NamedTuple):
    """A posting of one of the few notes that show how common a word is on a large shelf."""

    shelf: bytes
    term: str
    name: str


class Size(NamedTuple):
    shelf: bytes
    name: str
    size: int
    """The bytes of its content and description."""


class Count(NamedTuple):
    shelf: bytes
    measure: Measure
    total: int


def _terms(note: Document) -> list[str]:
    return note.terms.split(" ")[1:] if note.terms else []


def _is_sampled(note: Document) -> bool:
    return hashlib.sha256(note.id.encode()).digest()[0] % _ONE_SAMPLED_IN == 0


def _postings(note: Document) -> Iterator[Posting]:
    terms = _terms(note)
    for term, occurrences in Counter(terms).items():
        dilution = 16 * (32 + len(terms)) // occurrences
        yield Posting(note.seal.chain, term, dilution, note.id, occurrences, len(terms))


def _samples(note: Document) -> Iterator[Sample]:
    if _is_sampled(note):
        yield from (Sample(note.seal.chain, term, note.id) for term in set(_terms(note)))


def _sizes(note: Document) -> Iterator[Size]:
    if note.table_name != "notes":
        return
    try:
        body = orjson.loads(note.body)
        size = len((body["content"] + body["meta"].get("description", "")).encode())
    except (ValueError, LookupError, TypeError, AttributeError):
        size = 0  # Damage must not stand in the way of an erasure.
    yield Size(note.seal.chain, note.id, size)


def _counts(note: Document) -> Iterator[Count]:
    if note.table_name == "notes":
        yield Count(note.seal.chain, "notes", 1)
        yield Count(note.seal.chain, "words", len(_terms(note)))
        if _is_sampled(note):
            yield Count(note.seal.chain, "sampled", 1)


# With every column in the key, PostgreSQL answers a search from the index alone.
NOTE_TERMS = Derived("note_terms", Posting, key=Posting._fields, source=DOCUMENTS, derive=_postings)
NOTE_SAMPLES = Derived(
    "note_samples", Sample, key=Sample._fields, source=DOCUMENTS, derive=_samples
)
NOTE_SIZES = Derived("note_sizes", Size, key=("shelf", "name"), source=DOCUMENTS, derive=_sizes)
NOTE_COUNTS = Totals("note_counts", Count, source=DOCUMENTS, derive=_counts)
