"""What the block derives from notes, which themselves lie in `documents`.

A `shelf` is the id of the shelf's chain.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import orjson

from app.core.digest import sha256_hex
from app.memory.documents import DOCUMENTS, Document
from app.memory.note_steps import fingerprint
from app.notes.schemas import content_hash
from app.notes.sections import section
from app.store import Derived


class Facts(NamedTuple):
    """What is asked of all a shelf's notes at once, and so is kept small."""

    shelf: bytes
    name: str
    size: int
    """The bytes of its section."""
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
        yield Facts(note.anchor.chain, note.id, len(text), fingerprint(note.id, body))


def _sections(note: Document) -> Iterator[Section]:
    for body, text in _rendered(note):
        row = Section(note.anchor.chain, note.id, content_hash(body["content"]), text, "")
        yield row._replace(checksum=row.checksum_for(note))


NOTE_FACTS = Derived("note_facts", Facts, key=("shelf", "name"), source=DOCUMENTS, derive=_facts)
NOTE_SECTIONS = Derived(
    "note_sections", Section, key=("shelf", "name"), source=DOCUMENTS, derive=_sections, batch=500
)
