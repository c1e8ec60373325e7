"""Reading notes and their index. A word stands for the range of terms that it begins."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import sqlalchemy as sa

from app.notes.tables import NOTE_COUNTS, NOTE_SAMPLES, NOTE_SIZES, NOTE_TERMS, Measure
from app.store import LIMIT, Chain, Reader, Statement, Table, Values
from app.store.documents import Document, documents_with_ids

_WORDS_AT_ONCE = 12
# No word holds it, and it sorts after every character that one can.
_LAST_CHARACTER = "\U0010ffff"
_SHELF = sa.bindparam("shelf", type_=NOTE_COUNTS.c.shelf.type)

_COUNTS = Statement(NOTE_COUNTS.select().where(NOTE_COUNTS.c.shelf == _SHELF))
_SIZES = Statement(
    sa.select(NOTE_SIZES.c.name, NOTE_SIZES.c.size)
    .where(NOTE_SIZES.of_company, NOTE_SIZES.c.shelf == _SHELF)
    .order_by(NOTE_SIZES.c.name)
)


class Spread(NamedTuple):
    """How common a word is."""

    postings: float
    notes: float


async def shelf_counts(reader: Reader, shelf: Chain) -> Counter[Measure]:
    rows = await reader.rows(NOTE_COUNTS, _COUNTS, shelf=shelf.id)
    return Counter({row.measure: row.total for row in rows})


async def note_sizes(reader: Reader, shelf: Chain) -> Sequence[Values]:
    """Every note's name and size, by name."""
    return await reader.fetch(_SIZES, shelf=shelf.id)


async def notes_named(reader: Reader, shelf: Chain, names: list[str]) -> list[Document]:
    """By name."""
    return await documents_with_ids(reader, "notes", shelf.learner, names) if names else []


async def spreads(
    reader: Reader, shelf: Chain, words: Sequence[str], *, sampled: bool
) -> dict[str, Spread]:
    """Among all the shelf's notes, or among those of its sample."""
    select = _count_samples if sampled else _count_postings
    found = await _for_each(reader, select, shelf, dict.fromkeys(words, 0))
    return {word: Spread(*row[1:]) for word, (row,) in found.items()}


async def postings(
    reader: Reader, shelf: Chain, limits: Mapping[str, int]
) -> dict[str, list[Values]]:
    """For each word, at most so many rows that end with a name, occurrences and a length.

    Those of the word itself come before those of longer terms, and each term's best first.
    """
    return await _for_each(reader, _best_postings, shelf, limits)


_Select = Callable[[int], sa.Select[Any]]


async def _for_each(
    reader: Reader, select: _Select, shelf: Chain, limits: Mapping[str, int]
) -> dict[str, list[Values]]:
    """Runs the select for each word, several to a statement."""
    found: dict[str, list[Values]] = {word: [] for word in limits}
    words = list(limits)
    for start in range(0, len(words), _WORDS_AT_ONCE):
        batch = words[start : start + _WORDS_AT_ONCE]
        params: dict[str, object] = {"shelf": shelf.id}
        for number, word in enumerate(batch):
            params[f"from_{number}"] = word
            params[f"to_{number}"] = word + _LAST_CHARACTER
            params[f"limit_{number}"] = limits[word]
        lists = [found[word] for word in batch]
        for row in await reader.fetch(_union(select, len(batch)), **params):
            lists[row[0]].append(row)
    return found


@cache
def _union(select: _Select, count: int) -> Statement:
    return Statement(sa.union_all(*(select(number).subquery().select() for number in range(count))))


def _of_word(table: Table[Any], number: int, *columns: sa.ColumnElement[Any]) -> sa.Select[Any]:
    return sa.select(sa.literal_column(str(number)).label("word"), *columns).where(
        table.of_company,
        table.c.shelf == _SHELF,
        table.c.term >= sa.bindparam(f"from_{number}"),
        table.c.term < sa.bindparam(f"to_{number}"),
    )


def _count(table: Table[Any], number: int) -> sa.Select[Any]:
    return _of_word(table, number, sa.func.count(), sa.func.count(table.c.name.distinct()))


def _count_postings(number: int) -> sa.Select[Any]:
    return _count(NOTE_TERMS, number)


def _count_samples(number: int) -> sa.Select[Any]:
    return _count(NOTE_SAMPLES, number)


def _best_postings(number: int) -> sa.Select[Any]:
    c = NOTE_TERMS.c
    return (
        _of_word(NOTE_TERMS, number, c.name, c.occurrences, c.length)
        .order_by(c.term, c.dilution, c.name)
        .limit(sa.bindparam(f"limit_{number}", type_=LIMIT.type))
    )
