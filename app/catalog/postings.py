"""Reads the search index: which resources may match, newest first.

The index is a plain btree of terms, since row-level security keeps PostgreSQL from using a GIN
index and SQLite's full-text index keeps deleted words.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import sqlalchemy as sa

from app.store import LIMIT, Reader, Statement
from app.store.records.tables import RECORD_TERMS, RECORDS

MOST_MERGED = 12

_TERM, _STAMP = RECORD_TERMS.c.term, RECORD_TERMS.c.stamp
_BEFORE = sa.bindparam("before", type_=_STAMP.type)
_ONE = sa.literal_column("1", sa.Integer())
_BELOW_END = sa.and_(RECORD_TERMS.of_company, sa.bindparam("end") > _TERM)
_HAS_PREFIX = sa.and_(_BELOW_END, sa.bindparam("prefix") <= _TERM)


def _first_term(condition: sa.ColumnElement[bool]) -> sa.ScalarSelect[Any]:
    first = sa.select(_TERM).where(condition).order_by(_TERM).limit(_ONE)
    return first.scalar_subquery()


def _skip_scan() -> sa.Select[Any]:
    """Jumps from each distinct term to the next, however many postings lie between."""
    start = sa.select(_first_term(_HAS_PREFIX).label("term"), _ONE.label("nth"))
    found = start.cte("found", recursive=True)
    following = _first_term(sa.and_(_BELOW_END, found.c.term < _TERM)).correlate(found)
    found = found.union_all(
        sa.select(following, found.c.nth + _ONE).where(
            found.c.term.is_not(None), found.c.nth <= sa.literal_column(str(MOST_MERGED))
        )
    )
    return sa.select(found.c.term).where(found.c.term.is_not(None))


_DISTINCT_TERMS = Statement(_skip_scan())
_COUNT = Statement(
    sa.select(sa.func.count()).select_from(
        sa.select(_TERM).where(_HAS_PREFIX).order_by(_TERM).limit(LIMIT).subquery()
    )
)
_SORTED = Statement(
    sa.select(_STAMP)
    .distinct()
    .where(_HAS_PREFIX, _STAMP < _BEFORE)
    .order_by(_STAMP.desc())
    .limit(LIMIT)
)
_BY_TIME = Statement(
    sa.select(RECORDS.c.stamp)
    .where(RECORDS.of_company, RECORDS.c.stamp < _BEFORE)
    .order_by(RECORDS.c.stamp.desc())
    .limit(LIMIT)
)


@cache
def _newest_of_each(count: int) -> Statement:
    newest = (
        sa.select(_STAMP)
        .where(RECORD_TERMS.of_company, sa.bindparam(f"term_{nth}") == _TERM, _STAMP < _BEFORE)
        .order_by(_STAMP.desc())
        .limit(LIMIT)
        for nth in range(count)
    )
    return Statement(sa.union_all(*(each.subquery().select() for each in newest)))


async def terms_with_prefix(reader: Reader, prefix: str) -> list[str] | None:
    """None if there are too many to merge."""
    terms = [term for (term,) in await reader.fetch(_DISTINCT_TERMS, **_range(prefix))]
    return terms if len(terms) <= MOST_MERGED else None


async def newest_with_terms(
    reader: Reader, terms: Sequence[str], before: bytes, limit: int
) -> list[bytes]:
    if not terms:
        return []
    named = {f"term_{nth}": term for nth, term in enumerate(terms)}
    rows = await reader.fetch(_newest_of_each(len(terms)), before=before, limit=limit, **named)
    return sorted({stamp for (stamp,) in rows}, reverse=True)[:limit]


async def newest_with_prefix(
    reader: Reader, prefix: str, before: bytes, limit: int, *, most_sorted: int
) -> list[bytes] | None:
    """None if that would mean sorting more than `most_sorted` postings."""
    ((postings,),) = await reader.fetch(_COUNT, limit=most_sorted + 1, **_range(prefix))
    if postings > most_sorted:
        return None
    rows = await reader.fetch(_SORTED, before=before, limit=limit, **_range(prefix))
    return [stamp for (stamp,) in rows]


async def newest(reader: Reader, before: bytes, limit: int) -> list[bytes]:
    return [stamp for (stamp,) in await reader.fetch(_BY_TIME, before=before, limit=limit)]


def _range(prefix: str) -> dict[str, str]:
    # The last code point is no letter, so no term holds it.
    return {"prefix": prefix, "end": prefix + "\U0010ffff"}
