"""Reading notes and their index. A word stands for the range of terms that it begins."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import orjson
import sqlalchemy as sa

from app.memory.documents import Document, documents_with_ids
from app.notes.tables import (
    NOTE_COUNTS,
    NOTE_FACTS,
    NOTE_SAMPLES,
    NOTE_SECTIONS,
    NOTE_TERMS,
    Measure,
    Section,
)
from app.store import LIMIT, Chain, Dialect, OneOf, Reader, Statement, Table, Values

_WORDS_AT_ONCE = 12
# No word holds it, and it sorts after every character that one can.
_LAST_CHARACTER = "\U0010ffff"
_SHELF = sa.bindparam("shelf", type_=NOTE_COUNTS.c.shelf.type)
_ONE: sa.Label[int] = sa.literal_column("1").label("postings")

_COUNTS = Statement(NOTE_COUNTS.select().where(NOTE_COUNTS.c.shelf == _SHELF))
_ON_SHELF = (NOTE_FACTS.of_company, NOTE_FACTS.c.shelf == _SHELF)
_SIZES = Statement(
    sa.select(NOTE_FACTS.c.name, NOTE_FACTS.c.size).where(*_ON_SHELF).order_by(NOTE_FACTS.c.name)
)
_FINGERPRINTS = Statement(
    sa.select(NOTE_FACTS.c.name, NOTE_FACTS.c.length, NOTE_FACTS.c.fingerprint).where(*_ON_SHELF)
)
_SECTIONS = Statement(
    NOTE_SECTIONS.select().where(
        NOTE_SECTIONS.c.shelf == _SHELF, OneOf(NOTE_SECTIONS.c.name, "names")
    )
)


class Index(NamedTuple):
    """A shelf's postings, less those of the notes that the caller does not see."""

    shelf: Chain
    hidden: Collection[str]

    @property
    def params(self) -> dict[str, object]:
        return {"shelf": self.shelf.id, "hidden": _as_json(self.hidden)}


class Spread(NamedTuple):
    """How common a word is."""

    postings: float
    notes: float


async def shelf_counts(reader: Reader, shelf: Chain) -> Counter[Measure]:
    rows = await reader.rows(NOTE_COUNTS, _COUNTS, shelf=shelf.id)
    return Counter({row.measure: row.total for row in rows})


async def section_sizes(reader: Reader, shelf: Chain) -> Sequence[Values]:
    """Every note's name and size, by name."""
    return await reader.fetch(_SIZES, shelf=shelf.id)


async def fingerprints(reader: Reader, shelf: Chain) -> Sequence[Values]:
    """Every note's name, length and fingerprint."""
    return await reader.fetch(_FINGERPRINTS, shelf=shelf.id)


async def sections_named(reader: Reader, shelf: Chain, names: list[str]) -> dict[str, Section]:
    rows = await reader.rows(NOTE_SECTIONS, _SECTIONS, shelf=shelf.id, names=names)
    return {row.name: row for row in rows}


async def notes_named(reader: Reader, shelf: Chain, names: list[str]) -> list[Document]:
    """By name."""
    return await documents_with_ids(reader, "notes", shelf.learner, names) if names else []


async def spreads(
    reader: Reader, index: Index, words: Sequence[str], *, sampled: bool
) -> dict[str, Spread]:
    """Among all the shelf's notes, or among those of its sample."""
    select = _count_samples if sampled else _count_postings
    found = await _for_each(reader, select, index, dict.fromkeys(words, 0))
    return {word: Spread(*row[1:]) for word, (row,) in found.items()}


async def postings(
    reader: Reader, index: Index, limits: Mapping[str, int], *, summed: bool
) -> dict[str, list[Values]]:
    """For each word, at most so many rows that end with a name, occurrences, a length and 1.

    Those of the word itself come before those of longer terms, and each term's best first. If
    they are `summed`, a note has one row, which ends with the number of rows that it stands for.
    """
    return await _for_each(reader, _summed_postings if summed else _best_postings, index, limits)


async def count_up_to(
    reader: Reader, index: Index, words: Sequence[str], most: int
) -> dict[str, int]:
    """How many postings each word has, in one statement however many words there are."""
    statement = _counts_up_to(hiding=bool(index.hidden))
    rows = await reader.fetch(statement, **index.params, words=_as_json(words), limit=most)
    return {row[0]: row[1] for row in rows}


_Hidden = sa.CTE | None
_Select = Callable[[int, _Hidden], sa.Select[Any]]


async def _for_each(
    reader: Reader, select: _Select, index: Index, limits: Mapping[str, int]
) -> dict[str, list[Values]]:
    """Runs the select for each word, several to a statement."""
    found: dict[str, list[Values]] = {word: [] for word in limits}
    words, params = list(limits), index.params
    for start in range(0, len(words), _WORDS_AT_ONCE):
        batch = words[start : start + _WORDS_AT_ONCE]
        for number, word in enumerate(batch):
            params[f"from_{number}"] = word
            params[f"to_{number}"] = word + _LAST_CHARACTER
            params[f"limit_{number}"] = limits[word]
        lists = [found[word] for word in batch]
        statement = _union(select, len(batch), hiding=bool(index.hidden))
        for row in await reader.fetch(statement, **params):
            lists[row[0]].append(row)
    return found


@cache
def _union(select: _Select, count: int, *, hiding: bool) -> Statement:
    def union(dialect: Dialect) -> sa.CompoundSelect[Any]:
        hidden = _listed(dialect, "hidden") if hiding else None
        return sa.union_all(*(select(each, hidden).subquery().select() for each in range(count)))

    return Statement(union)


@cache
def _counts_up_to(*, hiding: bool) -> Statement:
    def counts(dialect: Dialect) -> sa.Select[Any]:
        words = _listed(dialect, "words")
        word, hidden = words.c.value, _listed(dialect, "hidden") if hiding else None
        found = _between(NOTE_TERMS, word, word.concat(_LAST_CHARACTER), hidden)
        first = sa.select(NOTE_TERMS.c.name).where(found).limit(LIMIT).correlate(words).subquery()
        return sa.select(word, sa.select(sa.func.count()).select_from(first).scalar_subquery())

    return Statement(counts)


def _as_json(texts: Collection[str]) -> str:
    return orjson.dumps(list(texts)).decode()


def _listed(dialect: Dialect, name: str) -> sa.CTE:
    """The texts of a parameter, which is JSON since SQLite takes only so many parameters."""
    array = sa.bindparam(name, type_=sa.Text())
    if dialect == "postgresql":
        items = sa.func.json_array_elements_text(sa.cast(array, sa.JSON))
    else:
        items = sa.func.json_each(array)
    return sa.select(items.table_valued(sa.column("value", sa.Text())).c.value).cte(name)


def _between(
    table: Table[Any], first: sa.ColumnElement[Any], end: sa.ColumnElement[Any], hidden: _Hidden
) -> sa.ColumnElement[bool]:
    c = table.c
    shown = [] if hidden is None else [c.name.not_in(hidden.select())]
    return sa.and_(table.of_company, c.shelf == _SHELF, c.term >= first, c.term < end, *shown)


def _of_word(
    table: Table[Any], number: int, hidden: _Hidden, *columns: sa.ColumnElement[Any]
) -> sa.Select[Any]:
    first, end = (sa.bindparam(f"{at}_{number}", type_=table.c.term.type) for at in ("from", "to"))
    word: sa.Label[Any] = sa.literal_column(str(number)).label("word")
    return sa.select(word, *columns).where(_between(table, first, end, hidden))


def _count(table: Table[Any], number: int, hidden: _Hidden) -> sa.Select[Any]:
    return _of_word(table, number, hidden, sa.func.count(), sa.func.count(table.c.name.distinct()))


_count_postings = partial(_count, NOTE_TERMS)
_count_samples = partial(_count, NOTE_SAMPLES)


def _best_postings(number: int, hidden: _Hidden) -> sa.Select[Any]:
    c = NOTE_TERMS.c
    return (
        _of_word(NOTE_TERMS, number, hidden, c.name, c.occurrences, c.length, _ONE)
        .order_by(c.term, c.dilution, c.name)
        .limit(sa.bindparam(f"limit_{number}", type_=LIMIT.type))
    )


def _summed_postings(number: int, hidden: _Hidden) -> sa.Select[Any]:
    best = _best_postings(number, hidden).subquery().c
    occurrences = sa.cast(sa.func.sum(best.occurrences), best.occurrences.type).label("occurrences")
    columns = [best.word, best.name, occurrences, best.length, sa.func.count()]
    return sa.select(*columns).group_by(best.word, best.name, best.length)
