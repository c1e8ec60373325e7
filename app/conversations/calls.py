"""Pairing each tool row with the call that it answers."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import sqlalchemy as sa

from app.conversations.queries import THREAD_ID
from app.conversations.schemas import ConversationCall, ConversationCalls, ToolAnswer
from app.conversations.tables import MESSAGES, OPEN_CALLS, OpenCall
from app.core.digest import encode
from app.core.errors import InvalidState
from app.store import LIMIT, Chain, OneOf, Reader, Statement, Step, Values, Write

_NAMED_IN_A_REFUSAL = 5

_OLDEST_FIRST = (
    OPEN_CALLS.select()
    .where(OPEN_CALLS.c.thread_id == THREAD_ID)
    .order_by(OPEN_CALLS.c.position, OPEN_CALLS.c.call_index)
    .limit(LIMIT)
)
_OPEN = Statement(_OLDEST_FIRST)
_OPEN_WITH_ID = Statement(
    _OLDEST_FIRST.where(
        OPEN_CALLS.c.call_id == sa.bindparam("call_id"), OPEN_CALLS.c.tool == sa.bindparam("tool")
    )
)
_DROP = Statement(
    sa.delete(OPEN_CALLS.sql).where(
        OPEN_CALLS.of_company,
        OPEN_CALLS.c.thread_id == THREAD_ID,
        OneOf(OPEN_CALLS.c.position, "positions"),
    )
)


async def open_calls(reader: Reader, thread_id: bytes, limit: int) -> list[OpenCall]:
    """The thread's unanswered calls, oldest first."""
    return await reader.rows(OPEN_CALLS, _OPEN, of_thread=thread_id, limit=limit)


def drop_calls(thread_id: bytes, positions: list[int]) -> Step:
    """The calls of those rows wait for no answer any more."""
    return Step(_DROP, [{"of_thread": thread_id, "positions": positions}])


async def reopen_calls(write: Write, thread_id: bytes, places: Iterable[Values]) -> None:
    """Their answers are going. Each place is a row's position and the index of a call in it."""
    numbers_at: defaultdict[int, list[int]] = defaultdict(list)
    for position, number in places:
        numbers_at[position].append(number)
    for position, numbers in numbers_at.items():
        (values,) = await write.fetch(MESSAGES.one_row, **MESSAGES.key_params(thread_id, position))
        # Damage must not stand in the way of an erasure.
        if not MESSAGES.is_intact(write.company_id, values):
            continue
        row = MESSAGES.load(values)
        made = ConversationCalls.from_stored(row.data or b"").calls
        reopened = (
            OpenCall(thread_id, position, at, made[at].id, made[at].tool, row.anchor.chain)
            for at in numbers
        )
        await write.apply(OPEN_CALLS.inserts(reopened, if_absent=True))


class Calls:
    """A thread's open calls as one batch changes them, row by row."""

    def __init__(self, reader: Reader, thread_id: bytes) -> None:
        self._reader = reader
        self._thread_id = thread_id
        self._opened: list[OpenCall] = []
        self._closed: set[OpenCall] = set()

    def open(self, calls: Sequence[ConversationCall], position: int, chain: Chain) -> None:
        self._opened += [
            OpenCall(self._thread_id, position, number, call.id, call.tool, chain.id)
            for number, call in enumerate(calls)
        ]

    async def answer(self, answer: ToolAnswer, *, at: str) -> OpenCall:
        """Closes the oldest open call with this id and tool, since ids may repeat."""
        stored = await self._reader.rows(
            OPEN_CALLS,
            _OPEN_WITH_ID,
            of_thread=self._thread_id,
            call_id=answer.id,
            tool=answer.tool,
            limit=len(self._closed) + 1,
        )
        for call in stored:
            if call not in self._closed:
                self._closed.add(call)
                return call
        for call in self._opened:
            if (call.call_id, call.tool) == (answer.id, answer.tool):
                self._opened.remove(call)
                return call
        raise InvalidState(
            f"{at}: no unanswered call in this thread is {_named(answer.id, answer.tool)}; "
            + await self._advice()
        )

    def steps(self) -> list[Step]:
        return [OPEN_CALLS.deletes(self._closed), OPEN_CALLS.inserts(self._opened)]

    async def _advice(self) -> str:
        limit = len(self._closed) + _NAMED_IN_A_REFUSAL
        stored = await open_calls(self._reader, self._thread_id, limit)
        waiting = [call for call in (*stored, *self._opened) if call not in self._closed]
        if not waiting:
            return "none is open, so first append the assistant row that makes this call"
        names = (_named(call.call_id, call.tool) for call in waiting[:_NAMED_IN_A_REFUSAL])
        return f"copy the id and tool of an open one, oldest first: {', '.join(names)}"


def _named(call_id: str, tool: str) -> str:
    return encode({"id": call_id, "tool": tool}).decode()
