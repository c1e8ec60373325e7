"""A page of a thread. Sizes are read first, so that nothing is fetched that will not be sent."""

from collections.abc import Iterable
from itertools import accumulate, takewhile
from typing import NamedTuple

import orjson
import sqlalchemy as sa

from app.conversations.queries import THREAD_ID, withdrawn_at
from app.conversations.tables import MESSAGES, MessageRow, Thread, shown
from app.conversations.views import ROWS_AFTER, View
from app.core.types import MAX_I64
from app.store import LIMIT, OneOf, Reader, Statement

# 4 MiB, less room for the envelope and the commas.
PAGE_BYTES = 4 * 2**20 - 1024
_MARK_BYTES = len(f',"withdrawn_at_millis":{MAX_I64}')

_WITHDRAWN_AT = withdrawn_at(MESSAGES.c.thread_id, MESSAGES.c.position, MESSAGES.c.chain)
_SIZES = {
    reach: Statement(
        sa.select(
            MESSAGES.c.position, MESSAGES.c.size, _WITHDRAWN_AT if reach == "record" else sa.null()
        )
        .where(rows)
        .order_by(MESSAGES.c.position)
        .limit(LIMIT)
    )
    for reach, rows in ROWS_AFTER.items()
}
_BEFORE_THE_LAST = {
    reach: Statement(
        sa.select(MESSAGES.c.position)
        .where(rows)
        .order_by(MESSAGES.c.position.desc())
        .limit(LIMIT)
        .offset(sa.bindparam("last", type_=sa.BigInteger()))
    )
    for reach, rows in ROWS_AFTER.items()
}
# With the list alone, a planner that expects a short thread would read all of a long one.
_AT = Statement(
    MESSAGES.select().where(
        MESSAGES.c.thread_id == THREAD_ID,
        MESSAGES.c.position.between(sa.bindparam("first"), sa.bindparam("last")),
        OneOf(MESSAGES.c.position, "positions"),
    )
)


class Page(NamedTuple):
    rows: list[MessageRow]
    more: bool
    withdrawn: dict[int, int]
    """When, by position."""

    def as_json(self) -> list[orjson.Fragment]:
        return [
            orjson.Fragment(
                shown(row, withdrawn_at_millis=self.withdrawn[row.position])
                if row.position in self.withdrawn
                else shown(row)
            )
            for row in self.rows
        ]


async def read_page(
    reader: Reader, view: View, *, after_seq: int, limit: int, last: int | None = None
) -> Page:
    """The view's rows after `after_seq`, or the `last` of them, as far as one page goes."""
    after = min(after_seq, MAX_I64)
    if last is not None:
        after = await before_the_last(reader, view, last, after)
    found = await reader.fetch(_SIZES[view.reach], **view.params, after=after, limit=limit + 1)
    withdrawn = {position: at for position, _, at in found if at is not None}
    totals = accumulate(size + (_MARK_BYTES if at else 0) for _, size, at in found[:limit])
    # Always one row, or a reader could never get past it.
    count = max(1, len(list(takewhile(lambda total: total <= PAGE_BYTES, totals))))
    rows = await messages_at(reader, view.thread, [position for position, *_ in found[:count]])
    return Page(rows, len(found) > count, withdrawn)


async def before_the_last(reader: Reader, view: View, last: int, after: int = 0) -> int:
    """A position, `after` at the least, beyond which the view has at most so many rows."""
    found = await reader.fetch(
        _BEFORE_THE_LAST[view.reach], **view.params, after=after, last=last, limit=1
    )
    return int(found[0][0]) if found else after


async def messages_at(reader: Reader, thread: Thread, positions: list[int]) -> list[MessageRow]:
    """The checked rows, in the order of `positions`. Those that were erased are left out."""
    if not positions:
        return []
    span = {"first": min(positions), "last": max(positions)}
    rows = await reader.rows(MESSAGES, _AT, of_thread=thread.id, positions=positions, **span)
    by_position = {row.position: row for row in rows}
    return [by_position[position] for position in positions if position in by_position]


def as_json(rows: Iterable[MessageRow]) -> list[orjson.Fragment]:
    return [orjson.Fragment(shown(row)) for row in rows]
