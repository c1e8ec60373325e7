"""Taking a thread's newest rows back. Each stays as it is, and gains a mark on its own chain."""

import hmac
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from typing import NamedTuple

import sqlalchemy as sa

from app.conversations.calls import drop_calls, reopen_calls
from app.conversations.queries import (
    AFTER,
    IN_THREAD,
    IS_SUMMARY,
    STANDS,
    THREAD_ID,
    of_its_call,
)
from app.conversations.reading import before_the_last, messages_at
from app.conversations.schemas import ConversationWithdrawRequest
from app.conversations.tables import (
    MESSAGES,
    THREADS,
    WITHDRAWAL_REQUESTS,
    WITHDRAWALS,
    Clears,
    MessageRow,
    Withdrawal,
    WithdrawalRequest,
    covered_by,
)
from app.conversations.views import ROWS_AFTER, View, refuse_unless_served
from app.core.digest import encode
from app.core.errors import IdempotencyConflict, UserForgotten
from app.store import LIMIT, Reader, Statement, Write
from app.store.batching import in_batches
from app.web.caller import Caller

WITHDRAWN = "messages_withdrawn"

_AT_ONCE = 500
# PostgreSQL's table of locks is small, and shared by all companies.
_MOST_CHAIN_LOCKS = 64

_OWNERS = {
    reach: Statement(sa.select(MESSAGES.c.owner).where(rows).distinct())
    for reach, rows in ROWS_AFTER.items()
}
_NEXT = {
    reach: Statement(
        sa.select(MESSAGES.c.position, MESSAGES.c.owner)
        .where(rows)
        .order_by(MESSAGES.c.position)
        .limit(LIMIT)
    )
    for reach, rows in ROWS_AFTER.items()
}
_ID_AT = Statement(
    sa.select(MESSAGES.c.id).where(IN_THREAD, MESSAGES.c.position == sa.bindparam("at"))
)
_NEXT_SUMMARIES = Statement(
    MESSAGES.select()
    .where(MESSAGES.c.thread_id == THREAD_ID, MESSAGES.c.position > AFTER, IS_SUMMARY, STANDS)
    .order_by(MESSAGES.c.position)
    .limit(LIMIT)
)
_ANSWERS_TO_STANDING_CALLS = {
    reach: Statement(
        sa.select(MESSAGES.c.call_position, MESSAGES.c.call_index).where(
            rows,
            MESSAGES.c.position <= sa.bindparam("through"),
            MESSAGES.c.call_position.is_not(None),
            of_its_call("position").is_not(None),
        )
    )
    for reach, rows in ROWS_AFTER.items()
}


class Withdrawn(NamedTuple):
    rows: int
    newest: MessageRow | None


class _Plan(NamedTuple):
    after: int
    """The view's rows beyond this position go."""
    summaries: list[int]
    """Those outside the view that cover one of them."""
    owners: frozenset[str | None]


async def withdraw(caller: Caller, view: View, request: ConversationWithdrawRequest) -> Withdrawn:
    company, thread = caller.company, view.thread
    key = company.derive_key("conversation withdrawals")
    spent_id = hmac.digest(key, encode([thread, request.request_id]), "sha256")
    origin = hmac.digest(key, encode([view, request.request_id, request.last]), "sha256")

    async def expected_owners() -> frozenset[str | None]:
        async with company.read(keyed=True) as reader:
            return (await _plan(reader, view, request.last)).owners

    # The owners' chains are locked together with the thread, so they have to be known beforehand.
    owners = await expected_owners()
    while True:
        try:
            async with _writing(caller, view, owners) as write:
                spent = await write.row(WITHDRAWAL_REQUESTS, spent_id)
                if spent and spent.origin != origin:
                    raise IdempotencyConflict(
                        "request_id: was used in this thread for another withdrawal; "
                        "give this one a new id"
                    )
                if not spent:
                    if request.names_starter:
                        await refuse_unless_served(company, write, view)
                    plan = await _plan(write, view, request.last)
                    if not plan.owners <= owners:
                        owners = plan.owners
                        continue
                    taken = await _carry_out(write, view, plan, everything=request.all)
                    spent = WithdrawalRequest(spent_id, origin, *taken)
                    await write.apply(WITHDRAWAL_REQUESTS.inserts([spent]))
                newest = await messages_at(write, thread, [spent.newest_position or 0])
                return Withdrawn(spent.withdrawn, next(iter(newest), None))
        except UserForgotten:
            # Someone who was forgotten since the first look has no rows left to withdraw.
            stale, owners = owners, await expected_owners()
            if owners == stale:
                raise


def _writing(
    caller: Caller, view: View, owners: frozenset[str | None]
) -> AbstractAsyncContextManager[Write]:
    if len(owners) > _MOST_CHAIN_LOCKS:
        return caller.company.write_alone(caller.actor.credential_id)
    chains = map(view.thread.chain_of, owners)
    return caller.company.write(caller.actor.credential_id, *chains, locks=[view.thread.lock])


async def _plan(reader: Reader, view: View, last: int | None) -> _Plan:
    after = await before_the_last(reader, view, last) if last else 0
    if view.reach == "everyones":
        # A summary follows all that it covers, so it is among the newest rows if any of those is.
        found = await reader.fetch(_OWNERS[view.reach], **view.params, after=after)
        return _Plan(after, [], frozenset(owner for (owner,) in found))
    found = await reader.fetch(_NEXT[view.reach], **view.params, after=after, limit=1)
    summaries = await _summaries_covering(reader, view, found[0][0]) if found else []
    return _Plan(after, summaries, frozenset([view.owner, None] if summaries else [view.owner]))


async def _summaries_covering(reader: Reader, view: View, position: int) -> list[int]:
    covering, after = [], position
    while rows := await reader.page(MESSAGES, _NEXT_SUMMARIES, **view.params, after=after):
        covering += [row.position for row in rows if covered_by(row) >= position]
        after = rows[-1].position
    return covering


async def _carry_out(
    write: Write, view: View, plan: _Plan, *, everything: bool
) -> tuple[int, int | None]:
    """Gives the number of the view's rows that went, and the position of the newest."""
    thread = view.thread
    counter = await write.row(THREADS, thread.id)
    thread_end = counter.last_position if counter else 0
    whole: Clears = "chain" if view.reach == "own" else "thread"

    async def mark(owner: str | None, positions: Sequence[int], clears: Clears | None) -> None:
        marks = (
            Withdrawal(thread.id, position, *thread, owner, clears, thread_end, write.now)
            for position in positions
        )
        # The activity feed finds the thread's name by a message, since no ledger row may hold it.
        ((id,),) = await write.fetch(_ID_AT, of_thread=thread.id, at=positions[0])
        edits = map(WITHDRAWALS.insert, marks)
        await write.append(thread.chain_of(owner), WITHDRAWN, *edits, facts={"message_id": id})

    count, after = 0, plan.after
    while rows := await write.fetch(_NEXT[view.reach], **view.params, after=after, limit=_AT_ONCE):
        positions = [position for position, _ in rows]
        answers = await write.fetch(
            _ANSWERS_TO_STANDING_CALLS[view.reach],
            **view.params,
            after=after,
            through=positions[-1],
        )
        going = set(positions)
        await reopen_calls(write, thread.id, [each for each in answers if each[0] not in going])
        await write.apply(drop_calls(thread.id, positions))
        for owner in dict.fromkeys(owner for _, owner in rows):
            own = [position for position, whose in rows if whose == owner]
            await mark(owner, own, whole if everything else None)
        count, after = count + len(rows), positions[-1]
    for some in in_batches(plan.summaries):
        await mark(None, some, None)
    return count, after if count else None
