"""Redacting a thread. Its counter and its spent request ids stay."""

from collections.abc import Sequence

import sqlalchemy as sa

from app.conversations.erasing import (
    AT_ONCE,
    delete_messages,
    find,
    in_batches,
    mark_erased,
    without_content,
)
from app.conversations.queries import AFTER, THREAD_ID
from app.conversations.tables import (
    MESSAGES,
    OPEN_CALLS,
    THREAD_OWNERS,
    THREADS,
    MessageRow,
    Thread,
)
from app.core.errors import RecordNotFound
from app.store import LIMIT, OneOf, Statement, Step, Write
from app.store.forget import Redacted, Retained

_NEXT_IN_THREAD = Statement(
    without_content()
    .where(MESSAGES.c.thread_id == THREAD_ID, MESSAGES.c.position > AFTER)
    .order_by(MESSAGES.c.position)
    .limit(LIMIT)
)
_WITH_IDS = Statement(without_content().where(OneOf(MESSAGES.c.id, "ids")))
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


async def redact_thread(write: Write, project_id: str, agent_id: str, thread: str) -> Redacted:
    """Erases all its messages, in a write that holds the exclusive gate. A repeat erases none."""
    thread_id = Thread(project_id, agent_id, thread).id
    if await write.row(THREADS, thread_id) is None:
        raise RecordNotFound("thread: this project and agent have no thread of that name")
    reason = "The thread keeps its name and its counter, and sessions may name it."
    redacted = Redacted(retained=[Retained("thread_names", reason, 1, [thread])])
    after = 0
    while rows := await find(
        write, _NEXT_IN_THREAD, of_thread=thread_id, after=after, limit=AT_ONCE
    ):
        await _erase(write, rows, redacted)
        after = rows[-1].position
    await mark_erased(write, [thread_id])
    return redacted


async def redact_messages(write: Write, ids: Sequence[str]) -> Redacted:
    """Repeats a redaction on a restored company: erases those of its `ids` that are there."""
    redacted, thread_ids = Redacted(), set()
    for batch in in_batches(ids):
        rows = await find(write, _WITH_IDS, ids=batch)
        await _erase(write, rows, redacted)
        thread_ids |= {row.thread_id for row in rows}
    await mark_erased(write, sorted(thread_ids))
    return redacted


async def _erase(write: Write, rows: Sequence[MessageRow], redacted: Redacted) -> None:
    await delete_messages(write, rows)
    for thread_id in {row.thread_id for row in rows}:
        own = [row for row in rows if row.thread_id == thread_id]
        places = {
            "of_thread": thread_id,
            "positions": [row.position for row in own],
            "chains": list({row.seal.chain for row in own}),
        }
        await write.apply(Step(_DROP_CALLS, [places]), Step(_DROP_OWNERS, [places]))
    redacted.deleted[MESSAGES.name] += len(rows)
    redacted.ids += [row.id for row in rows]
