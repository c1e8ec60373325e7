"""Erasing messages, under the exclusive gate. A thread's counter and spent request ids stay."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import sqlalchemy as sa

from app.conversations.calls import drop_calls
from app.conversations.queries import IN_THREAD, THREAD_ID
from app.conversations.tables import (
    MESSAGES,
    THREAD_OWNERS,
    THREADS,
    WITHDRAWALS,
    MessageRow,
    Thread,
)
from app.core.errors import RecordNotFound
from app.store import OneOf, Reader, Redacted, Retained, Statement, Step, Write
from app.store.batching import in_batches
from app.store.erasure.redact import delete_rows

ERASED = "messages_erased"

_SURVIVOR = (
    sa.select(MESSAGES.c.position)
    .where(
        MESSAGES.of_company,
        MESSAGES.c.thread_id == THREADS.c.id,
        sa.or_(
            MESSAGES.c.owner.is_(None),
            MESSAGES.c.owner.is_distinct_from(sa.bindparam("leaving", type_=sa.Text())),
        ),
    )
    .limit(sa.literal_column("1"))
    .scalar_subquery()
)
_UPDATE = sa.update(THREADS.sql).where(THREADS.of_company, OneOf(THREADS.c.id, "ids"))
# Two statements, since under row-level security Citus refuses a subquery in an UPDATE's CASE.
_BAR_SUMMARIES = Statement(_UPDATE.values(erased_through=THREADS.c.last_position))
_UNLIST_EMPTY = Statement(_UPDATE.where(_SURVIVOR.is_(None)).values(updated_at=sa.null()))
_MARKS_AT = Statement(
    WITHDRAWALS.select().where(
        WITHDRAWALS.c.thread_id == THREAD_ID, OneOf(WITHDRAWALS.c.position, "positions")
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
    await delete_messages(write, rows, redacted.deleted)
    thread_ids = sorted({row.thread_id for row in rows})
    for thread_id in thread_ids:
        own = [row for row in rows if row.thread_id == thread_id]
        positions = [row.position for row in own]
        places = {
            "of_thread": thread_id,
            "positions": positions,
            "chains": list({row.anchor.chain for row in own}),
        }
        await write.apply(drop_calls(thread_id, positions), Step(_DROP_OWNERS, [places]))
    await mark_erased(write, thread_ids)
    redacted.ids += [row.id for row in rows]


async def delete_messages(write: Write, rows: Sequence[MessageRow], deleted: Counter[str]) -> None:
    """With the marks of those that were withdrawn. Adds both to the counts in `deleted`."""
    positions_in: defaultdict[bytes, list[int]] = defaultdict(list)
    for row in rows:
        positions_in[row.thread_id].append(row.position)
    for thread_id, positions in positions_in.items():
        for some in in_batches(positions):
            if found := await write.fetch(_MARKS_AT, of_thread=thread_id, positions=some):
                await delete_rows(write, ERASED, WITHDRAWALS, map(WITHDRAWALS.load, found))
                deleted[WITHDRAWALS.name] += len(found)
    await delete_rows(write, ERASED, MESSAGES, rows)
    deleted[MESSAGES.name] += len(rows)


async def mark_erased(
    write: Write, thread_ids: Sequence[bytes], leaving: str | None = None
) -> None:
    """Bars summaries of the rows so far, and unlists the threads that are left empty.

    The rows of the user who is `leaving` count as gone already.
    """
    for ids in in_batches(thread_ids):
        await write.apply(Step(_BAR_SUMMARIES, [{"ids": ids}]))
        await write.apply(Step(_UNLIST_EMPTY, [{"ids": ids, "leaving": leaving}]))
