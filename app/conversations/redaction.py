"""Redacting a thread. Its counter and its spent request ids stay."""

from collections.abc import Sequence

import sqlalchemy as sa

from app.conversations.erasing import (
    ERASED,
    mark_erased,
)
from app.conversations.queries import IN_THREAD, THREAD_ID
from app.conversations.tables import (
    MESSAGES,
    OPEN_CALLS,
    THREAD_OWNERS,
    THREADS,
    MessageRow,
    Thread,
)
from app.core.errors import RecordNotFound
from app.store import OneOf, Reader, Redacted, Retained, Statement, Step, Write
from app.store.erasure.redact import delete_rows

_DROP_CALLS = Statement(
    sa.delete(OPEN_CALLS.sql).where(
        OPEN_CALLS.of_company,
        OPEN_CALLS.c.thread_id == THREAD_ID,
        OneOf(OPEN_CALLS.c.position, "positions"),
    )
)
# A redaction takes a thread from its start, so with a person's last row go all of theirs.
_DROP_OWNERS = Statement(
    sa.delete(THREAD_OWNERS.sql).where(
        THREAD_OWNERS.of_company,
        OneOf(THREAD_OWNERS.c.chain, "chains"),
        THREAD_OWNERS.c.thread_id == THREAD_ID,
        OneOf(THREAD_OWNERS.c.last_position, "positions"),
    )
)


_IDS_IN_THREAD = Statement(sa.select(MESSAGES.c.id).where(IN_THREAD).order_by(MESSAGES.c.position))


async def thread_reach(reader: Reader, thread: Thread) -> tuple[list[str], list[Retained]]:
    """The ids of the messages that a redaction of the thread takes, and what it leaves."""
    if await reader.row(THREADS, thread.id) is None:
        raise RecordNotFound("thread: this project and agent have no thread of that name")
    reason = "The thread keeps its name and its counter, and sessions may name it."
    ids = [id for (id,) in await reader.fetch(_IDS_IN_THREAD, of_thread=thread.id)]
    return ids, [Retained("thread_names", reason, 1, [thread.name])]


async def erase_messages(write: Write, rows: Sequence[MessageRow], redacted: Redacted) -> None:
    await delete_rows(write, ERASED, MESSAGES, rows)
    thread_ids = sorted({row.thread_id for row in rows})
    for thread_id in thread_ids:
        own = [row for row in rows if row.thread_id == thread_id]
        places = {
            "of_thread": thread_id,
            "positions": [row.position for row in own],
            "chains": list({row.anchor.chain for row in own}),
        }
        await write.apply(Step(_DROP_CALLS, [places]), Step(_DROP_OWNERS, [places]))
    await mark_erased(write, thread_ids)
    redacted.deleted[MESSAGES.name] += len(rows)
    redacted.ids += [row.id for row in rows]
