"""Fills the block from the shelves, reading only the notes whose sizes say that they may fit."""

import asyncio
from collections.abc import Mapping, Sequence
from itertools import islice

from app.notes import queries
from app.notes.block import Packing, least_bytes
from app.notes.schemas import NoteBlock
from app.notes.shelves import Shelf
from app.store import Reader, Values

_NOTES_AT_ONCE = 50


async def packed_block(reader: Reader, shelves: Sequence[Shelf], budget: int) -> NoteBlock:
    sizes = {shelf: await _served_sizes(reader, shelf) for shelf in shelves}
    if sum(least_bytes(*row) for rows in sizes.values() for row in rows) <= budget:
        packing = await _pack(reader, sizes, budget, expect_all=True)
        if not packing.omitted:
            return packing.block()
    return (await _pack(reader, sizes, budget, expect_all=False)).block()


async def _served_sizes(reader: Reader, shelf: Shelf) -> Sequence[Values]:
    return await queries.note_sizes(reader, shelf.chain) if await shelf.is_served(reader) else []


async def _pack(
    reader: Reader, sizes: Mapping[Shelf, Sequence[Values]], budget: int, *, expect_all: bool
) -> Packing:
    names = {shelf.name: [name for name, _ in rows] for shelf, rows in sizes.items()}
    packing = Packing(names, budget, expect_all=expect_all)
    for shelf, rows in sizes.items():
        hopeful = (name for name, size in rows if packing.may_fit(name, size))
        while batch := list(islice(hopeful, _NOTES_AT_ONCE)):
            notes = await queries.notes_named(reader, shelf.chain, batch)
            # Parsing Markdown is slow enough to hold up other requests.
            await asyncio.to_thread(packing.offer, map(shelf.present, notes))
    return packing
