"""Fills the block from the shelves with what was rendered when each note was written."""

from collections.abc import Sequence

from app.core.errors import StorageInconsistency
from app.exposures.showing import Showing
from app.notes import queries
from app.notes.block import Packing
from app.notes.schemas import NoteBlock
from app.notes.shelves import Shelf
from app.notes.tables import Section
from app.store import Reader

_NOTES_AT_ONCE = 100


async def packed_block(shown: Showing, shelves: Sequence[Shelf], budget: int) -> NoteBlock:
    packing = Packing({shelf.name: await _sizes(shown.reader, shelf) for shelf in shelves}, budget)
    return packing.block(
        {each.name: await _sections(shown, each, packing.chosen[each.name]) for each in shelves}
    )


async def _sizes(reader: Reader, shelf: Shelf) -> dict[str, int]:
    if not await shelf.is_served(reader):
        return {}
    hidden = await shelf.hidden_notes(reader)
    sizes = await queries.section_sizes(reader, shelf.chain)
    return {name: size for name, size in sizes if name not in hidden}


async def _sections(shown: Showing, shelf: Shelf, names: list[str]) -> list[Section]:
    reader, sections = shown.reader, []
    for start in range(0, len(names), _NOTES_AT_ONCE):
        batch = names[start : start + _NOTES_AT_ONCE]
        found = await queries.sections_named(reader, shelf.chain, batch)
        # The notes themselves are read to be checked, as on every other route.
        notes = await queries.notes_named(reader, shelf.chain, batch)
        shown.documents(notes)
        for note in notes:
            section = found.get(note.id)
            if section is None or section.checksum != section.checksum_for(note):
                raise StorageInconsistency(
                    f"`note_sections` does not match the note `{note.id}`; run `verify`"
                )
            sections.append(section)
    return sections
