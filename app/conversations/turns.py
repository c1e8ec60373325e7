"""Who started a thread's last turn, and so owns the rows that do not say whose they are."""

import sqlalchemy as sa

from app.conversations.queries import AFTER, IN_THREAD
from app.conversations.tables import MESSAGES, THREADS, Thread
from app.core.errors import InvalidState
from app.store import Reader, Statement

# Without an end, each append to a thread in which nobody speaks would read all of it.
_LOOK_BACK = 100

_NEWEST = Statement(
    sa.select(MESSAGES.c.position, MESSAGES.c.who, MESSAGES.c.owner).where(
        IN_THREAD, MESSAGES.c.position > AFTER
    )
)


async def last_starter(reader: Reader, thread: Thread) -> str | None:
    """The owner of the newest row that has one, unless a `user` row of nobody's came since."""
    counter = await reader.row(THREADS, thread.id)
    last = counter.last_position if counter else 0
    after = max(last - _LOOK_BACK, 0)
    found = await reader.fetch(_NEWEST, of_thread=thread.id, after=after)
    rows: dict[int, tuple[str, str | None]] = {at: (who, owner) for at, who, owner in found}
    for position in range(last, after, -1):
        if position not in rows:
            # A late reply to someone who was forgotten must not pass to whoever spoke before.
            raise InvalidState(
                "started_by: is required, because rows of this thread's last turn were erased; "
                "send the user whose turn this is, or null if it is nobody's"
            )
        who, owner = rows[position]
        if owner is not None or who == "user":
            return owner
    return None
