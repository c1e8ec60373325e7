"""A page of a thread. Sizes are read first, so that nothing is fetched that will not be sent."""

from collections.abc import Iterable
from itertools import accumulate, takewhile
from typing import NamedTuple

import orjson
import sqlalchemy as sa

from app.conversations.queries import AFTER, IN_THREAD, THREAD_ID
from app.conversations.tables import MESSAGES, MessageRow, Thread, shown
from app.core.types import MAX_I64
from app.store import LIMIT, OneOf, Reader, Statement

# 4 MiB, less room for the envelope and the commas.
PAGE_BYTES = 4 * 2**20 - 1024

_SIZES = (
    sa.select(MESSAGES.c.position, MESSAGES.c.size)
    .where(IN_THREAD, MESSAGES.c.position > AFTER)
    .order_by(MESSAGES.c.position)
    .limit(LIMIT)
)
_EVERYONES_SIZES = Statement(_SIZES)
_ONE_OWNERS_SIZES = Statement(_SIZES.where(MESSAGES.c.chain == sa.bindparam("chain_id")))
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


async def read_page(
    reader: Reader, thread: Thread, *, owner: str | None, after_seq: int, limit: int
) -> Page:
    """The rows after `after_seq`: those of one `owner`, or with None all of them."""
    found = await reader.fetch(
        _EVERYONES_SIZES if owner is None else _ONE_OWNERS_SIZES,
        of_thread=thread.id,
        chain_id=thread.chain_of(owner).id,
        after=min(after_seq, MAX_I64),
        limit=limit + 1,
    )
    totals = accumulate(size for _, size in found[:limit])
    # Always one row, or a reader could never get past it.
    count = max(1, len(list(takewhile(lambda total: total <= PAGE_BYTES, totals))))
    rows = await messages_at(reader, thread, [position for position, _ in found[:count]])
    return Page(rows, more=len(found) > count)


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
