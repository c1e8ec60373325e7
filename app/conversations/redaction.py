"""Erasing messages, under the exclusive gate. A thread's counter and spent request ids stay."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import dropwhile

import sqlalchemy as sa

from app.conversations.calls import drop_calls, reopen_calls
from app.conversations.queries import IN_THREAD, IS_SUMMARY, ONE, STANDS, THREAD_ID, of_its_call
from app.conversations.tables import (
    MESSAGES,
    THREAD_OWNERS,
    THREADS,
    WITHDRAWALS,
    MessageRow,
    Thread,
    covered_by,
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
_LAST_OF_OWNER = Statement(
    sa.select(MESSAGES.c.position, MESSAGES.c.recorded_at)
    .where(IN_THREAD, MESSAGES.c.chain == sa.bindparam("chain"))
    .order_by(MESSAGES.c.position.desc())
    .limit(ONE)
)
_ANSWERED_CALLS = Statement(
    sa.select(MESSAGES.c.call_position, MESSAGES.c.call_index).where(
        IN_THREAD,
        OneOf(MESSAGES.c.position, "positions"),
        of_its_call("position").is_not(None),
        STANDS,
    )
)
# Null for the text, which `covered_by` does not need.
_SUMMARIES_FROM = Statement(
    sa.select(*(sa.null() if name == "text" else MESSAGES.c[name] for name in MESSAGES.columns))
    .where(IN_THREAD, MESSAGES.c.position >= sa.bindparam("first"), IS_SUMMARY)
    .order_by(MESSAGES.c.position)
)
_ID_AT = Statement(sa.select(MESSAGES.c.id).where(MESSAGES.has_key))
_IDS_IN_THREAD = Statement(sa.select(MESSAGES.c.id).where(IN_THREAD).order_by(MESSAGES.c.position))


async def thread_reach(reader: Reader, thread: Thread) -> tuple[list[str], list[Retained]]:
    """The ids of the messages that a redaction of the thread takes, and what it leaves."""
    if await reader.row(THREADS, thread.id) is None:
        raise RecordNotFound("thread: this project and agent have no thread of that name")
    reason = "The thread keeps its name and its counter, and sessions may name it."
    ids = [id for (id,) in await reader.fetch(_IDS_IN_THREAD, of_thread=thread.id)]
    return ids, [Retained("thread_names", reason, 1, [thread.name])]


async def message_reach(reader: Reader, thread: Thread, position: int) -> list[str]:
    """The ids of the message and of the summaries that may repeat it. Empty if it is gone."""
    counter = await reader.row(THREADS, thread.id)
    if counter is None or position > counter.last_position:
        lack = "that thread has no such seq" if counter else "there is no thread of that name"
        raise RecordNotFound(f"message: in this project and agent, {lack}")
    ids = [id for (id,) in await reader.fetch(_ID_AT, **MESSAGES.key_params(thread.id, position))]
    found = await reader.fetch(_SUMMARIES_FROM, of_thread=thread.id, first=position) if ids else ()
    # A summary is made from the one before it, so after one that is affected, all are.
    affected = dropwhile(lambda row: not _may_cover(row, position), map(MESSAGES.load, found))
    return list(dict.fromkeys([*ids, *(row.id for row in affected)]))


def _may_cover(summary: MessageRow, position: int) -> bool:
    try:
        return summary.position == position or covered_by(summary) >= position
    except ValueError:  # It is damaged.
        return True


async def erase_messages(write: Write, rows: Sequence[MessageRow], redacted: Redacted) -> None:
    """Any of a thread's rows. The caller sees to the summaries that cover them."""
    in_thread: defaultdict[bytes, list[MessageRow]] = defaultdict(list)
    for row in rows:
        in_thread[row.thread_id].append(row)
    for thread_id, own in in_thread.items():
        await _leave_calls(write, thread_id, own)
    await delete_messages(write, rows, redacted.deleted)
    for thread_id, own in in_thread.items():
        await _follow_owners(write, thread_id, own)
    await mark_erased(write, sorted(in_thread))
    redacted.ids += [row.id for row in rows]


async def _leave_calls(write: Write, thread_id: bytes, rows: Sequence[MessageRow]) -> None:
    """Their own calls wait no longer, and a call that one of them answered is open again."""
    going = {row.position for row in rows}
    if answers := [row.position for row in rows if row.call_position not in (None, *going)]:
        answered = await write.fetch(_ANSWERED_CALLS, of_thread=thread_id, positions=answers)
        await reopen_calls(write, thread_id, answered)
    await write.apply(drop_calls(thread_id, list(going)))


async def _follow_owners(write: Write, thread_id: bytes, erased: Sequence[MessageRow]) -> None:
    """A person's listing shows the thread as of their last row, and not at all without one."""
    positions = {row.position for row in erased}
    for chain in dict.fromkeys(row.anchor.chain for row in erased if row.owner is not None):
        listed = await write.row(THREAD_OWNERS, chain, thread_id)
        if listed and listed.last_position in positions:
            await write.apply(THREAD_OWNERS.deletes([listed]))
            for position, at in await write.fetch(_LAST_OF_OWNER, of_thread=thread_id, chain=chain):
                earlier = listed._replace(last_position=position, updated_at=at)
                await write.apply(THREAD_OWNERS.inserts([earlier]))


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
