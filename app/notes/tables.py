"""What search and the block derive from notes, which themselves lie in `documents`.

A `shelf` is the id of the shelf's chain. No total is kept for a word: one that fell to zero would
stay in its table, and give away a word that was later redacted.
"""

import hashlib
from collections import Counter
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple, get_args

import orjson

from app.core.digest import sha256_hex
from app.learners.sight import fingerprint
from app.memory.documents import DOCUMENTS, Document
from app.notes.schemas import content_hash
from app.notes.sections import section
from app.store import Derived, Totals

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


class Facts(NamedTuple):
    """What is asked of all a shelf's notes at once, and so is kept small."""

    shelf: bytes
    name: str
    size: int
    """The bytes of its section."""
    length: int
    fingerprint: bytes


class Section(NamedTuple):
    """A note as the block shows it, rendered when the note is written."""

    shelf: bytes
    name: str
    hash: str
    text: bytes
    checksum: str

    def checksum_for(self, note: Document) -> str:
        """Ties it to its note, so that one which was altered or left behind is not served."""
        return sha256_hex(f"{note.anchor.digest}{self.hash}".encode() + self.text)


class Count(NamedTuple):
    shelf: bytes
    measure: Measure
    total: int


def _terms(note: Document) -> list[str]:
    return note.terms.split(" ")[1:] if note.terms else []


def is_sampled(name: str) -> bool:
    return hashlib.sha256(name.encode()).digest()[0] % _ONE_SAMPLED_IN == 0


def _postings(note: Document) -> Iterator[Posting]:
    terms = _terms(note)
    for term, occurrences in Counter(terms).items():
        dilution = 16 * (32 + len(terms)) // occurrences
        yield Posting(note.anchor.chain, term, dilution, note.id, occurrences, len(terms))


def _samples(note: Document) -> Iterator[Sample]:
    if is_sampled(note.id):
        yield from (Sample(note.anchor.chain, term, note.id) for term in set(_terms(note)))


def _rendered(note: Document) -> Iterator[tuple[Any, bytes]]:
    """The body and the section, if it is a note."""
    if note.table_name != "notes":
        return
    try:
        body = orjson.loads(note.body)
        text = section(note.id, body["content"], body["meta"].get("description", ""))
    except (ValueError, LookupError, TypeError, AttributeError):
        body, text = {"content": ""}, ""  # Damage must not stand in the way of an erasure.
    yield body, text.encode()


def _facts(note: Document) -> Iterator[Facts]:
    for body, text in _rendered(note):
        length = len(_terms(note))
        yield Facts(note.anchor.chain, note.id, len(text), length, fingerprint(note.id, body))


def _sections(note: Document) -> Iterator[Section]:
    for body, text in _rendered(note):
        row = Section(note.anchor.chain, note.id, content_hash(body["content"]), text, "")
        yield row._replace(checksum=row.checksum_for(note))


def _counts(note: Document) -> Iterator[Count]:
    if note.table_name == "notes":
        yield Count(note.anchor.chain, "notes", 1)
        yield Count(note.anchor.chain, "words", len(_terms(note)))
        if is_sampled(note.id):
            yield Count(note.anchor.chain, "sampled", 1)


# With every column in the key, PostgreSQL answers a search from the index alone.
NOTE_TERMS = Derived("note_terms", Posting, key=Posting._fields, source=DOCUMENTS, derive=_postings)
NOTE_SAMPLES = Derived(
    "note_samples", Sample, key=Sample._fields, source=DOCUMENTS, derive=_samples
)
NOTE_FACTS = Derived("note_facts", Facts, key=("shelf", "name"), source=DOCUMENTS, derive=_facts)
NOTE_SECTIONS = Derived(
    "note_sections", Section, key=("shelf", "name"), source=DOCUMENTS, derive=_sections, batch=500
)
NOTE_COUNTS = Totals("note_counts", Count, source=DOCUMENTS, derive=_counts, per_chain="shelf")
