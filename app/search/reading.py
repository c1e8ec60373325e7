"""Reading one view's part of the index. A statement looks up a whole list of keys or ranges."""

from collections import Counter
from collections.abc import Callable, Collection, Coroutine, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import starmap
from typing import Any, TypeVar

import orjson
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import JSONB

from app.search.sources import View
from app.search.tables import ENTRIES, POSTINGS, SIZES, VOCABULARY, WITHDRAWN, slot_of
from app.store import INTEGER, LIMIT, Dialect, Reader, Statement, Table, Values

T = TypeVar("T")

# No word holds it, and it sorts after every character that one can.
_LAST_CHARACTER = "\U0010ffff"

Place = tuple[int, int, int]
"""The index of a view among those searched, a slot and a position."""
Hit = tuple[int, int, int, int, int]
HIT = ("slot", "position", "at", "occurrences", "length")
Key = tuple[str, str, str]
"""A key of the vocabulary, its word, and as text how many entries hold that."""


def begun_by(start: str) -> tuple[str, str]:
    """The first of the keys that it begins, and what lies beyond them."""
    return start, start + _LAST_CHARACTER


def in_part(table: Table[Any]) -> sa.ColumnElement[bool]:
    chain, source = (sa.bindparam(name, type_=table.c[name].type) for name in ("chain", "source"))
    return sa.and_(table.of_company, table.c.chain == chain, table.c.source == source)


def listed(dialect: Dialect, name: str, *columns: str, texts: int = 0) -> sa.Subquery:
    """The rows of a JSON parameter. The first columns are `texts`, and the others integers."""
    array = sa.bindparam(name, type_=sa.Text())
    if dialect == "postgresql":
        items = sa.func.jsonb_array_elements(sa.cast(array, JSONB))
        member = "value ->> {}"
    else:
        items, member = sa.func.json_each(array), "json_extract(value, '$[{}]')"
    members = (
        sa.cast(sa.literal_column(member.format(at)), sa.Text() if at < texts else INTEGER).label(
            column
        )
        for at, column in enumerate(columns)
    )
    rows = sa.select(*members).select_from(items.table_valued("value"))
    # Kept apart, so that they are plain values. Under row-level security, PostgreSQL 15.20 uses no
    # index to compare a column with an expression that could fail.
    return (rows.offset(sa.literal_column("0")) if dialect == "postgresql" else rows).subquery(name)


def joined(dialect: Dialect, rows: sa.Select[Any], each: sa.Subquery) -> sa.ScalarSelect[Any]:
    """The values of the rows with commas between, which is much quicker to fetch than rows are."""
    inner = rows.correlate(each).subquery()
    comma = sa.literal_column("','", sa.Text())
    first, *others = (sa.cast(column, sa.Text()) for column in inner.c)
    text: sa.ColumnElement[str] = first
    for column in others:
        text = text + comma + column
    join = sa.func.string_agg if dialect == "postgresql" else sa.func.group_concat
    return sa.select(join(text, comma)).scalar_subquery()


def _is_among(dialect: Dialect, name: str, slot: sa.ColumnElement[Any]) -> sa.ColumnElement[bool]:
    # As a truth value, so that the list is hashed once and no planner makes a join of it.
    return sa.func.coalesce(slot.in_(sa.select(listed(dialect, name, "slot").c.slot)), sa.false())


@cache
def _vocabulary(*, hiding: bool) -> Statement:
    def select(dialect: Dialect) -> sa.Select[Any]:
        each, c = listed(dialect, "wanted", "first", "beyond", texts=2), VOCABULARY.c
        rows = sa.select(c.key, c.word, c.entries).where(
            in_part(VOCABULARY), c.key >= each.c.first, c.key < each.c.beyond
        )
        if hiding:
            # Before the limit, or words that only hidden entries hold would crowd out the others.
            shown = sa.select(POSTINGS.c.slot).where(
                in_part(POSTINGS),
                POSTINGS.c.word == c.word,
                ~_is_among(dialect, "hidden", POSTINGS.c.slot),
            )
            rows = rows.where(shown.limit(1).scalar_subquery().is_not(None))
        rows = rows.order_by(c.key, c.word).limit(LIMIT)
        return sa.select(each.c.first, joined(dialect, rows, each))

    return Statement(select)


@cache
def _newest(*, hiding: bool, narrowing: bool, withdrawing: bool) -> Statement:
    def select(dialect: Dialect) -> sa.Select[Any]:
        each, c = listed(dialect, "wanted", "word", texts=1), POSTINGS.c
        rows = sa.select(*(c[name] for name in HIT)).where(
            in_part(POSTINGS),
            c.word == each.c.word,
            c.at.between(sa.bindparam("since"), sa.bindparam("until")),
        )
        if hiding:
            rows = rows.where(~_is_among(dialect, "hidden", c.slot))
        if narrowing:
            rows = rows.where(_is_among(dialect, "only_those", c.slot))
        if withdrawing:
            same = (WITHDRAWN.c.slot == c.slot, WITHDRAWN.c.position == c.position)
            mark = sa.select(WITHDRAWN.c.slot).where(in_part(WITHDRAWN), *same)
            rows = rows.where(mark.scalar_subquery().is_(None))
        rows = rows.order_by(c.at.desc(), c.slot.desc(), c.position.desc()).limit(LIMIT)
        return sa.select(each.c.word, joined(dialect, rows, each))

    return Statement(select)


def _probed(dialect: Dialect) -> sa.Select[Any]:
    names = ("word", "at", "slot", "position")
    each, c = listed(dialect, "wanted", *names, texts=1), POSTINGS.c
    rows = sa.select(*(c[name] for name in HIT)).where(
        in_part(POSTINGS), *(c[name] == each.c[name] for name in names)
    )
    return sa.select(each.c.word, joined(dialect, rows, each))


def _hidden_entries(dialect: Dialect) -> sa.Select[Any]:
    each = listed(dialect, "wanted", "word", texts=1)
    count = sa.select(sa.func.count()).where(
        in_part(POSTINGS),
        POSTINGS.c.word == each.c.word,
        _is_among(dialect, "hidden", POSTINGS.c.slot),
    )
    return sa.select(each.c.word, count.correlate(each).scalar_subquery())


def _hidden_size(dialect: Dialect) -> sa.Select[int, int]:
    words = sa.cast(sa.func.coalesce(sa.func.sum(ENTRIES.c.length), 0), INTEGER)
    hidden = _is_among(dialect, "hidden", ENTRIES.c.slot)
    return sa.select(sa.func.count(), words).where(in_part(ENTRIES), hidden)


def _entries(dialect: Dialect) -> sa.Select[Any]:
    each, c = listed(dialect, "wanted", "slot", "position"), ENTRIES.c
    same = (in_part(ENTRIES), c.slot == each.c.slot, c.position == each.c.position)
    # A subquery for one value is always a look-up by key, where a join might be planned as a scan.
    found = (sa.select(column).where(*same).scalar_subquery() for column in (c.key, c.at))
    return sa.select(each.c.slot, each.c.position, *found)


_SIZES = Statement(sa.select(SIZES.c.measure, SIZES.c.total).where(in_part(SIZES)))
_PROBED = Statement(_probed)
_HIDDEN_ENTRIES = Statement(_hidden_entries)
_HIDDEN_SIZE = Statement(_hidden_size)
_ENTRIES = Statement(_entries)


@dataclass(frozen=True)
class Part:
    """A view, opened. What is hidden from it is in none of its answers and counts."""

    reader: Reader
    view: View
    entries: int = 0
    words: int = 0
    withdrawn: int = 0

    @staticmethod
    async def open(reader: Reader, view: View) -> "Part":
        unsized = Part(reader, view)
        sizes = Counter({row[0]: row[1] for row in await unsized.fetch(_SIZES)})
        if view.hidden:
            ((entries, words),) = await unsized.fetch(_HIDDEN_SIZE)
            sizes.subtract({"entries": entries, "words": words})
        return Part(reader, view, sizes["entries"], sizes["words"], sizes["withdrawn"])

    @cached_property
    def _params(self) -> dict[str, object]:
        return {
            "chain": self.view.chain.id,
            "source": self.view.source.name,
            "hidden": _as_json([slot_of(key)] for key in self.view.hidden),
            "only_those": _as_json([slot_of(key)] for key in self.view.only or ()),
        }

    async def vocabulary(self, starts: Collection[str], limit: int) -> dict[str, list[Key]]:
        """For each start, the first keys that it begins."""
        statement = _vocabulary(hiding=bool(self.view.hidden))
        found = await self.each(statement, map(begun_by, starts), limit=limit)
        return {start: grouped(text.split(","), 3) for start, text in found}

    async def hidden_entries(self, words: Collection[str]) -> dict[str, int]:
        return dict(await self.each(_HIDDEN_ENTRIES, zip(words))) if self.view.hidden else {}

    async def newest(
        self, words: Collection[str], limit: int, since: int, until: int
    ) -> list[tuple[str, list[Hit]]]:
        statement = _newest(
            hiding=bool(self.view.hidden),
            narrowing=self.view.only is not None,
            withdrawing=bool(self.withdrawn),
        )
        return _hits(await self.each(statement, zip(words), limit=limit, since=since, until=until))

    async def probe(
        self, wanted: Iterable[tuple[str, int, int, int]]
    ) -> list[tuple[str, list[Hit]]]:
        """Those that exist of the postings with these words, times, slots and positions."""
        return _hits(await self.each(_PROBED, wanted))

    async def keys_and_times(
        self, places: Iterable[Place]
    ) -> dict[tuple[int, int], tuple[bytes, int]]:
        """By slot and position, of the entries that exist."""
        found = await self.each(_ENTRIES, (place[1:] for place in places))
        return {(slot, position): (key, at) for slot, position, key, at in found}

    async def fetch(self, statement: Statement, **params: object) -> Sequence[Values]:
        return await self.reader.fetch(statement, **self._params, **params)

    async def each(
        self, statement: Statement, wanted: Iterable[Sequence[object]], **params: object
    ) -> list[Any]:
        if (rows := _as_json(wanted)) == "[]":
            return []
        found = await self.fetch(statement, wanted=rows, **params)
        return [tuple(row) for row in found if row[-1] is not None]


async def in_each(
    parts: Sequence[Part], read: Callable[[int, Part], Coroutine[Any, Any, T]]
) -> list[T]:
    """Given each part with its number. They share their round trips."""
    return await parts[0].reader.each_at_once(starmap(read, enumerate(parts))) if parts else []


def _as_json(rows: Iterable[Sequence[object]]) -> str:
    return orjson.dumps(list(rows)).decode()


def _hits(found: Iterable[tuple[str, str]]) -> list[tuple[str, list[Hit]]]:
    return [(word, grouped(orjson.loads(f"[{text}]"), len(HIT))) for word, text in found]


def grouped(values: list[Any], size: int) -> list[Any]:
    return list(zip(*[iter(values)] * size, strict=True))
