"""What an engine gives the model next."""

from typing import NamedTuple

import sqlalchemy as sa

from app.conversations.calls import open_calls
from app.conversations.queries import (
    AFTER,
    IN_THREAD,
    IS_SUMMARY,
    LATEST_SUMMARY,
    STANDS,
    of_its_call,
    standing_after,
)
from app.conversations.reading import PAGE_BYTES, messages_at
from app.conversations.schemas import ConversationOpenCall
from app.conversations.tables import MESSAGES, MessageRow, Thread, covered_by
from app.conversations.window import Outline, choose, size_of, stretches
from app.core.digest import encode
from app.store import LIMIT, OneOf, Reader, Statement

MOST_OPEN_CALLS = 500

_OUTLINES = sa.select(*(MESSAGES.c[name] for name in Outline._fields))
# A result whose call was erased or withdrawn is left out.
_NEWEST = Statement(
    _OUTLINES.where(
        standing_after(AFTER),
        ~IS_SUMMARY,
        sa.or_(MESSAGES.c.call_position.is_(None), of_its_call("position").is_not(None)),
    )
    .order_by(MESSAGES.c.position.desc())
    .limit(LIMIT)
)
# AFTER adds nothing to the lists, but bounds a plan that takes them for a filter.
_CALLS_WITH_RESULTS = Statement(
    sa.union_all(
        *(
            _OUTLINES.where(IN_THREAD, column > AFTER, OneOf(column, "calls"), STANDS)
            for column in (MESSAGES.c.position, MESSAGES.c.call_position)
        )
    )
)


class Context(NamedTuple):
    summary: MessageRow | None
    rows: list[MessageRow]
    open_calls: list[ConversationOpenCall]
    more: bool


async def read_context(reader: Reader, thread: Thread, limit: int) -> Context:
    summary = next(iter(await reader.rows(MESSAGES, LATEST_SUMMARY, of_thread=thread.id)), None)
    unanswered = [
        ConversationOpenCall(id=call.call_id, tool=call.tool)
        for call in await open_calls(reader, thread.id, MOST_OPEN_CALLS)
    ]
    after = covered_by(summary) if summary else 0
    room = PAGE_BYTES - len(encode(unanswered)) - (summary.size if summary else 0)
    outlines = await _candidates(reader, thread, after, limit, room)
    rows = await messages_at(reader, thread, choose(outlines, limit=limit, room=room))
    return Context(summary, rows, unanswered, more=len(rows) < len(outlines))


async def _newest(
    reader: Reader, thread: Thread, after: int, limit: int, room: int
) -> set[Outline]:
    """At least one row more than the context can take, or all of them."""
    count = limit + 1
    while True:
        found = await reader.fetch(_NEWEST, of_thread=thread.id, after=after, limit=count)
        rows = set(map(Outline._make, found))
        if len(rows) < count or size_of(rows) > room or len(next(stretches(rows))) < count:
            return rows
        count *= 4  # They are all of the newest stretch, which may pass the limit.


async def _candidates(
    reader: Reader, thread: Thread, after: int, limit: int, room: int
) -> set[Outline]:
    """The newest rows, with the earlier calls that they answer and those calls' other results."""
    outlines = await _newest(reader, thread, after, limit, room)
    earlier = sorted({row.anchor for row in outlines} - {row.position for row in outlines})
    if earlier:
        found = await reader.fetch(
            _CALLS_WITH_RESULTS, of_thread=thread.id, after=earlier[0] - 1, calls=earlier
        )
        outlines.update(map(Outline._make, found))
    return outlines
