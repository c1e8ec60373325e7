"""Reads the search indexes: which resources may match, newest first.

Each is a plain btree of terms, since row-level security keeps PostgreSQL from using a GIN index and
SQLite's full-text index keeps deleted words. One statement reads both, to save round trips.
"""

from collections.abc import Collection, Sequence
from functools import cache
from typing import Any, NamedTuple

import sqlalchemy as sa

from app.procedures.instruction_terms import INSTRUCTION_TERMS, lasting_words
from app.records.tables import RECORD_TERMS, RECORDS
from app.store import LIMIT, Derived, OneOf, Reader, Statement

MOST_MERGED = 12

_INDEXES: tuple[Derived[Any], ...] = (RECORD_TERMS, INSTRUCTION_TERMS)
_BEFORE = sa.bindparam("before", type_=RECORDS.c.stamp.type)
_ONE = sa.literal_column("1", sa.Integer())


class Terms(NamedTuple):
    """Terms of which a resource must have one, by the index that holds them."""

    of_records: Sequence[str]
    of_instructions: Sequence[str] = ()


def _below_end(table: Derived[Any]) -> sa.ColumnElement[bool]:
    return sa.and_(table.of_company, sa.bindparam(f"{table.name}_end") > table.c.term)


def _has_prefix(table: Derived[Any]) -> sa.ColumnElement[bool]:
    return sa.and_(_below_end(table), sa.bindparam(f"{table.name}_prefix") <= table.c.term)


def _skip_scan(table: Derived[Any]) -> sa.Select[int, Any]:
    """Jumps from each distinct term to the next, however many postings lie between."""
    term = table.c.term

    def first_term(condition: sa.ColumnElement[bool]) -> sa.ScalarSelect[Any]:
        return sa.select(term).where(condition).order_by(term).limit(_ONE).scalar_subquery()

    start = sa.select(first_term(_has_prefix(table)).label("term"), _ONE.label("nth"))
    found = start.cte(f"found_{table.name}", recursive=True)
    following = first_term(sa.and_(_below_end(table), found.c.term < term)).correlate(found)
    found = found.union_all(
        sa.select(following, found.c.nth + _ONE).where(
            found.c.term.is_not(None), found.c.nth <= sa.literal_column(str(MOST_MERGED))
        )
    )
    which = sa.literal_column(str(_INDEXES.index(table)), sa.Integer())
    return sa.select(which, found.c.term).where(found.c.term.is_not(None))


def _count(table: Derived[Any]) -> sa.Select[Any]:
    first = sa.select(table.c.term).where(_has_prefix(table)).order_by(table.c.term).limit(LIMIT)
    return sa.select(sa.func.count()).select_from(first.subquery())


def _newest(table: Derived[Any], condition: sa.ColumnElement[bool]) -> sa.Select[Any]:
    stamp = table.c.stamp
    return sa.select(stamp).where(condition, stamp < _BEFORE).order_by(stamp.desc()).limit(LIMIT)


def _sorted(table: Derived[Any]) -> sa.Select[Any]:
    return _newest(table, _has_prefix(table)).distinct().subquery().select()


_DISTINCT_TERMS = Statement(sa.union_all(*map(_skip_scan, _INDEXES)))
_COUNTS = Statement(sa.union_all(*map(_count, _INDEXES)))
_SORTED = Statement(sa.union_all(*map(_sorted, _INDEXES)))
_BY_TIME = Statement(
    sa.select(RECORDS.c.stamp)
    .where(RECORDS.of_company, RECORDS.c.stamp < _BEFORE)
    .order_by(RECORDS.c.stamp.desc())
    .limit(LIMIT)
)
_INSTRUCTED = Statement(
    sa.select(RECORDS.c.stamp).where(
        RECORDS.of_company,
        RECORDS.c.stamp.is_not(None),
        OneOf(RECORDS.c.stamp, "stamps"),
        # A subquery with a limit, so that no planner reads all the postings of a broad prefix.
        sa.select(INSTRUCTION_TERMS.c.term)
        .where(_has_prefix(INSTRUCTION_TERMS), INSTRUCTION_TERMS.c.stamp == RECORDS.c.stamp)
        .limit(_ONE)
        .scalar_subquery()
        .is_not(None),
    )
)


@cache
def _newest_of_each(*counts: int) -> Statement:
    """For so many terms in each index."""
    tables = [table for table, count in zip(_INDEXES, counts, strict=True) for _ in range(count)]
    newest = (
        _newest(table, sa.and_(table.of_company, sa.bindparam(f"term_{nth}") == table.c.term))
        for nth, table in enumerate(tables)
    )
    return Statement(sa.union_all(*(each.subquery().select() for each in newest)))


async def terms_with_prefix(reader: Reader, prefix: str) -> Terms | None:
    """None if there are too many to merge."""
    rows = await reader.fetch(_DISTINCT_TERMS, **_ranges(prefix))
    if len(rows) > MOST_MERGED:
        return None
    return Terms(*([term for which, term in rows if which == nth] for nth in range(len(_INDEXES))))


async def newest_with_terms(reader: Reader, terms: Terms, before: bytes, limit: int) -> list[bytes]:
    every = [*terms.of_records, *terms.of_instructions]
    if not every:
        return []
    named = {f"term_{nth}": term for nth, term in enumerate(every)}
    statement = _newest_of_each(*map(len, terms))
    rows = await reader.fetch(statement, before=before, limit=limit, **named)
    return sorted({stamp for (stamp,) in rows}, reverse=True)[:limit]


async def newest_with_prefix(
    reader: Reader, prefix: str, before: bytes, limit: int, *, most_sorted: int
) -> list[bytes] | None:
    """None if that would mean sorting more than `most_sorted` postings."""
    ranges = _ranges(prefix)
    counts = await reader.fetch(_COUNTS, limit=most_sorted + 1, **ranges)
    if sum(count for (count,) in counts) > most_sorted:
        return None
    rows = await reader.fetch(_SORTED, before=before, limit=limit, **ranges)
    return sorted({stamp for (stamp,) in rows}, reverse=True)[:limit]


async def newest(reader: Reader, before: bytes, limit: int) -> list[bytes]:
    return [stamp for (stamp,) in await reader.fetch(_BY_TIME, before=before, limit=limit)]


async def instructed(reader: Reader, word: str, stamps: Collection[bytes]) -> set[bytes]:
    """Those of the resources whose instructions have a word that begins so."""
    for part in lasting_words(word):
        bounds = _range(INSTRUCTION_TERMS, part)
        stamps = [
            each for (each,) in await reader.fetch(_INSTRUCTED, stamps=list(stamps), **bounds)
        ]
    return set(stamps)


def is_word(prefix: str) -> bool:
    return not prefix.startswith("=")


def _ranges(prefix: str) -> dict[str, str]:
    # Any part of the word leaves out no match, and no instructions hold a facet.
    part = lasting_words(prefix)[0] if is_word(prefix) else prefix
    return _range(RECORD_TERMS, prefix) | _range(INSTRUCTION_TERMS, part)


def _range(table: Derived[Any], prefix: str) -> dict[str, str]:
    # The last code point is no letter, so no word goes on with it.
    return {f"{table.name}_prefix": prefix, f"{table.name}_end": prefix + "\U0010ffff"}
