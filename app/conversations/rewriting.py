"""Redacting a text within messages."""

from collections.abc import Sequence

import sqlalchemy as sa

from app.conversations.queries import AFTER, IN_THREAD, IS_SUMMARY
from app.conversations.redaction import mark_erased
from app.conversations.tables import MESSAGES, MessageRow, shown
from app.store import Place, Reader, Rewriting, Statement, Write

_LATER_SUMMARIES = Statement(
    sa.select(MESSAGES.c.position).where(IN_THREAD, MESSAGES.c.position > AFTER, IS_SUMMARY)
)


async def _later_summaries(reader: Reader, rows: Sequence[MessageRow]) -> list[Place]:
    """They are nobody's, so a redaction of one person's words would pass them over."""
    places: list[Place] = []
    for thread_id in dict.fromkeys(row.thread_id for row in rows):
        after = min(row.position for row in rows if row.thread_id == thread_id)
        found = await reader.fetch(_LATER_SUMMARIES, of_thread=thread_id, after=after)
        places += (Place(MESSAGES, (thread_id, position)) for (position,) in found)
    return places


async def _bar_summaries(write: Write, places: Sequence[Place]) -> None:
    """One that is being written now was made from the rows as they were."""
    await mark_erased(write, sorted({place.key[0] for place in places}))


MESSAGE_REWRITING = Rewriting[MessageRow](
    mended=lambda old, new, _: new._replace(size=len(shown(new))),
    kin=_later_summaries,
    afterwards=_bar_summaries,
)
