"""What a person's conversations leave on chains that are not theirs: summaries, above all."""

from collections.abc import AsyncIterator, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from app.conversations.calls import reopen_calls
from app.conversations.queries import (
    AFTER,
    IN_THREAD,
    IS_SUMMARY,
    STANDS,
    THREAD_ID,
    of_its_call,
)
from app.conversations.redaction import delete_messages, mark_erased
from app.conversations.tables import (
    ITEM_START,
    MESSAGES,
    WITHDRAWALS,
    MessageRow,
    Thread,
    covered_by,
    exported,
    exported_withdrawal,
)
from app.memory.sessions import sessions_involving
from app.store import (
    LIMIT,
    Chain,
    Exported,
    Forgetting,
    Learner,
    OneOf,
    Person,
    Reader,
    Retained,
    Statement,
    Write,
)
from app.store.batching import in_batches
from app.store.erasure.user_rows import id_batches

_MOST_NAMES = 100

_ON_CHAINS = sa.and_(MESSAGES.of_company, OneOf(MESSAGES.c.chain, "chains"))
_THREADS_ON_CHAINS = Statement(
    sa.select(MESSAGES.c.project_id, MESSAGES.c.agent_id, MESSAGES.c.thread)
    .where(_ON_CHAINS)
    .distinct()
)
_ANSWERS_TO_OTHERS = Statement(
    sa.select(MESSAGES.c.thread_id, MESSAGES.c.call_position, MESSAGES.c.call_index).where(
        _ON_CHAINS,
        MESSAGES.c.call_position.is_not(None),
        MESSAGES.c.chain != of_its_call("chain"),
        STANDS,
    )
)
_SUMMARISED = Statement(
    sa.select(MESSAGES.c.thread_id)
    .where(MESSAGES.of_company, OneOf(MESSAGES.c.thread_id, "ids"), IS_SUMMARY)
    .distinct()
)
# Null for the content, which a deletion does not need.
_NEXT_SUMMARIES = Statement(
    MESSAGES.select()
    .where(MESSAGES.c.thread_id == THREAD_ID, MESSAGES.c.position > AFTER, IS_SUMMARY)
    .order_by(MESSAGES.c.position)
    .limit(LIMIT)
)
_FIRST_OF_ANOTHER = Statement(
    sa.select(sa.func.min(MESSAGES.c.position)).where(
        IN_THREAD, MESSAGES.c.owner != sa.bindparam("person")
    )
)

_OWNERS_BEFORE = Statement(
    sa.select(MESSAGES.c.owner)
    .where(IN_THREAD, MESSAGES.c.position < sa.bindparam("before"), MESSAGES.c.owner.is_not(None))
    .distinct()
)


class _Involvement(NamedTuple):
    """The threads whose summaries may hold a person's words."""

    written_in: set[Thread]
    named: set[Thread]
    """By their own sessions."""
    visited: set[Thread]
    """By the learner of a session that they visited."""

    @property
    def threads(self) -> list[Thread]:
        return sorted(self.written_in | self.named | self.visited)


async def forget_summaries(write: Write, forgetting: Forgetting) -> None:
    """The person's own messages go afterwards, with their chains."""
    involvement = await _involvement(write, forgetting.person, forgetting.chains)
    thread_ids = [thread.id for thread in involvement.threads]
    for ids in in_batches(thread_ids):
        for (thread_id,) in await write.fetch(_SUMMARISED, ids=ids):
            async for summaries in summaries_after(write, thread_id, 0):
                await delete_messages(write, summaries, forgetting.deleted)
    await mark_erased(write, thread_ids, leaving=forgetting.person.user_id)
    await _reopen_calls(write, forgetting.chains)

    names = [thread.name for thread in sorted(involvement.written_in)]
    reason = (
        "The threads in which the user had messages keep their names, and the rows of others. "
        f"At most {_MOST_NAMES} are listed."
    )
    forgetting.retained.append(Retained("thread_names", reason, len(names), names[:_MOST_NAMES]))


async def export_summaries(
    reader: Reader, person: Person, chains: Sequence[Chain]
) -> AsyncIterator[Exported]:
    """Those that a forget would delete. One that also covers someone else is only counted."""
    involvement = await _involvement(reader, person, chains)
    someone_elses = involvement.visited - involvement.written_in
    for thread in involvement.threads:
        after = 0
        while summaries := await reader.page(
            MESSAGES, _NEXT_SUMMARIES, of_thread=thread.id, after=after
        ):
            ((first_of_another,),) = await reader.fetch(
                _FIRST_OF_ANOTHER, of_thread=thread.id, person=person.user_id
            )
            for row in summaries:
                covers_another = first_of_another and first_of_another <= covered_by(row)
                hidden = covers_another or thread in someone_elses
                yield Exported(MESSAGES.name, None if hidden else exported(row), True)
                if mark := await reader.row(WITHDRAWALS, thread.id, row.position):
                    shown = None if hidden else exported_withdrawal(mark)
                    yield Exported(WITHDRAWALS.name, shown, True)
            after = summaries[-1].position


async def summaries_after(
    reader: Reader, thread_id: bytes, position: int
) -> AsyncIterator[list[MessageRow]]:
    """By the page, and unchecked: damage must not stand in the way of an erasure."""
    wanted: dict[str, object] = {"of_thread": thread_id, "after": position}
    while limit := await reader.page_size(MESSAGES, _NEXT_SUMMARIES, **wanted):
        found = await reader.fetch(_NEXT_SUMMARIES, **wanted, limit=limit)
        if not (summaries := list(map(MESSAGES.load, found))):
            return
        yield summaries
        wanted["after"] = summaries[-1].position


async def people_summarised(reader: Reader, row: MessageRow) -> list[Learner]:
    """Those who spoke before a summary, and whose words it may therefore repeat."""
    if row.who != "summary" or (row.data or b"").startswith(ITEM_START):
        return []
    owners = await reader.fetch(_OWNERS_BEFORE, of_thread=row.thread_id, before=row.position)
    return [Learner(row.project_id, row.agent_id, owner) for (owner,) in owners]


async def _involvement(reader: Reader, person: Person, chains: Sequence[Chain]) -> _Involvement:
    involvement = _Involvement(set(), set(), set())
    for ids in id_batches(chains):
        found = await reader.fetch(_THREADS_ON_CHAINS, chains=ids)
        involvement.written_in.update(map(Thread._make, found))
    for session in await sessions_involving(reader, person.project_id, person.user_id):
        threads = involvement.named if session.user_id == person.user_id else involvement.visited
        threads.update(
            Thread(session.namespace, session.agent_key, name) for name in session.conversation_ids
        )
    return involvement


async def _reopen_calls(write: Write, chains: Sequence[Chain]) -> None:
    """A call of someone else's is unanswered again once the person's answer to it is gone."""
    for ids in id_batches(chains):
        for thread_id, *place in await write.fetch(_ANSWERS_TO_OTHERS, chains=ids):
            await reopen_calls(write, thread_id, [place])
