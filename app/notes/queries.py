"""Reading a shelf."""

from collections.abc import Sequence

import sqlalchemy as sa

from app.memory.documents import Document, documents_with_ids
from app.notes.tables import NOTE_FACTS, NOTE_SECTIONS, Section
from app.store import Chain, OneOf, Reader, Statement, Values

_SHELF = sa.bindparam("shelf", type_=NOTE_FACTS.c.shelf.type)
_ON_SHELF = (NOTE_FACTS.of_company, NOTE_FACTS.c.shelf == _SHELF)
_SIZES = Statement(
    sa.select(NOTE_FACTS.c.name, NOTE_FACTS.c.size).where(*_ON_SHELF).order_by(NOTE_FACTS.c.name)
)
_FINGERPRINTS = Statement(sa.select(NOTE_FACTS.c.name, NOTE_FACTS.c.fingerprint).where(*_ON_SHELF))
_SECTIONS = Statement(
    NOTE_SECTIONS.select().where(
        NOTE_SECTIONS.c.shelf == _SHELF, OneOf(NOTE_SECTIONS.c.name, "names")
    )
)


async def section_sizes(reader: Reader, shelf: Chain) -> Sequence[Values]:
    """Every note's name and size, by name."""
    return await reader.fetch(_SIZES, shelf=shelf.id)


async def fingerprints(reader: Reader, shelf: Chain) -> Sequence[Values]:
    """Every note's name and fingerprint."""
    return await reader.fetch(_FINGERPRINTS, shelf=shelf.id)


async def sections_named(reader: Reader, shelf: Chain, names: list[str]) -> dict[str, Section]:
    rows = await reader.rows(NOTE_SECTIONS, _SECTIONS, shelf=shelf.id, names=names)
    return {row.name: row for row in rows}


async def notes_named(reader: Reader, shelf: Chain, names: list[str]) -> list[Document]:
    """By name."""
    return await documents_with_ids(reader, "notes", shelf.learner, names) if names else []
