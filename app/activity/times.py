"""From a range of times to the range of positions that holds all its events."""

from collections.abc import Sequence

import sqlalchemy as sa

from app.activity.tables import TIME_BOUNDS, EventRow, TimeBound
from app.store import INTEGER, LIMIT, Reader, Statement, Step, Transaction

# A range is too wide by less than this many events at each end.
_RUN = 64

_AT, _MOMENT = TIME_BOUNDS.c.at, sa.bindparam("at", type_=INTEGER)
_OF_SIDE = sa.and_(TIME_BOUNDS.of_company, TIME_BOUNDS.c.side == sa.bindparam("side"))
_POSITIONS = sa.select(TIME_BOUNDS.c.position).where(_OF_SIDE).limit(LIMIT)
_FIRST_FROM = Statement(_POSITIONS.where(_AT >= _MOMENT).order_by(_AT))
_LAST_BEFORE = Statement(_POSITIONS.where(_AT < _MOMENT).order_by(_AT.desc()))
_DROP_FROM = Statement(sa.delete(TIME_BOUNDS.sql).where(_OF_SIDE, _AT >= _MOMENT), bookkeeping=True)


async def positions_between(
    reader: Reader, positions: range, since: int | None, until: int | None
) -> range:
    start, stop = positions.start, positions.stop
    if since is not None:
        found = await reader.fetch(_FIRST_FROM, side="since", at=since, limit=1)
        start = max(start, found[0][0]) if found else stop
    if until is not None:
        found = await reader.fetch(_LAST_BEFORE, side="until", at=until, limit=1)
        stop = min(stop, found[0][0]) if found else start
    return range(start, stop)


async def note_times(transaction: Transaction, events: Sequence[EventRow], latest_at: int) -> int:
    """Takes in the next events, given the latest time so far, and gives the new one."""
    since: list[TimeBound] = []
    until: list[TimeBound] = []
    for start in range(0, len(events), _RUN):
        run = events[start : start + _RUN]
        times = [event.at for event in run]
        if max(times) > latest_at:
            latest_at = max(times)
            since.append(TimeBound("since", latest_at, run[0].position))
        # An event that comes late moves the end for every time after its own.
        while until and until[-1].at >= min(times):
            until.pop()
        until.append(TimeBound("until", min(times), run[-1].position + 1))
    if until:
        await transaction.apply(Step(_DROP_FROM, [{"side": "until", "at": until[0].at}]))
        await transaction.apply(TIME_BOUNDS.inserts([*since, *until]))
    return latest_at
