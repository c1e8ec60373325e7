"""Finding the events that match, with a bounded amount of work for each page."""

from collections.abc import Collection, Mapping
from itertools import product
from typing import Any, NamedTuple

import sqlalchemy as sa

from app.activity.tables import EVENTS, FILTERED, EventRow
from app.activity.times import positions_between
from app.store import LIMIT, OneOf, Reader, Statement

STRIDE = 200
MOST_STRIDES = 10

_POSITION = EVENTS.c.position
_WITHIN = sa.and_(
    EVENTS.of_company, sa.bindparam("start") <= _POSITION, sa.bindparam("stop") > _POSITION
)
_NEXT = {
    (column, step): Statement(
        sa.select(_POSITION)
        .where(_WITHIN, *([EVENTS.c[column] == sa.bindparam("value")] if column else []))
        .order_by(_POSITION if step > 0 else _POSITION.desc())
        .limit(LIMIT)
    )
    for column, step in product((None, *FILTERED), (1, -1))
}
_AT = Statement(EVENTS.select().where(OneOf(_POSITION, "positions")))


class Sieve(NamedTuple):
    columns: Mapping[str, Collection[Any]]
    """An event has one of these values in each of these columns."""
    since: int | None = None
    until: int | None = None

    def passes(self, event: EventRow) -> bool:
        return (
            all(getattr(event, column) in values for column, values in self.columns.items())
            and (self.since is None or event.at >= self.since)
            and (self.until is None or event.at < self.until)
        )


class Scanned(NamedTuple):
    events: list[EventRow]
    rest: range
    """The positions that may hold more, in the same direction."""


async def scan(
    reader: Reader, sieve: Sieve, positions: range, *, newest_first: bool, limit: int
) -> Scanned:
    """The page is short only if filters that each match much have little in common."""
    rest = await positions_between(reader, positions, sieve.since, sieve.until)
    rest = rest[::-1] if newest_first else rest
    events: list[EventRow] = []
    stride = limit + 1  # With one filter, the first stride is the page and the proof of another.
    for _ in range(MOST_STRIDES):
        if not rest:
            break
        candidates = await _candidates(reader, sieve, rest, stride)
        found = await reader.rows(EVENTS, _AT, positions=candidates) if candidates else []
        for event in sorted(filter(sieve.passes, found), reverse=newest_first):
            if len(events) == limit:
                return Scanned(events, rest[rest.index(event.position) :])
            events.append(event)
        rest = rest[rest.index(candidates[-1]) + 1 :] if len(candidates) == stride else rest[:0]
        stride = STRIDE
    return Scanned(events, rest)


async def _candidates(reader: Reader, sieve: Sieve, rest: range, stride: int) -> list[int]:
    """The next positions of whichever filter gets farthest with so many."""
    if not sieve.columns or len(rest) <= stride:
        return await _next(reader, None, [None], rest, stride)
    offers = []
    for column, values in sieve.columns.items():
        offers.append(offer := await _next(reader, column, values, rest, stride))
        if len(offer) < stride:
            return offer
    return max(offers, key=lambda offer: rest.index(offer[-1]))


async def _next(
    reader: Reader, column: str | None, values: Collection[Any], rest: range, count: int
) -> list[int]:
    positions: list[int] = []
    for value in values:
        first, last = sorted((rest[0], rest[-1]))
        found = await reader.fetch(
            _NEXT[column, rest.step], value=value, start=first, stop=last + 1, limit=count
        )
        positions = sorted([*positions, *(at for (at,) in found)], key=lambda at: at * rest.step)
        del positions[count:]
    return positions
