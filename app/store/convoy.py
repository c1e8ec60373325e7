"""Which of one company's writes of one sort, in this process, go together.

A write that finds no other under way goes at once, alone. Those that come meanwhile wait for it to
end, and then share a transaction. So the busier the company, the less each write costs.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from contextvars import Context

from app.core.errors import ApiError, StorageUnavailable
from app.store.together import Done, Member, Outcome, run_together
from app.store.transaction import Transaction

log = logging.getLogger(__name__)

# More would save little, and the process would stand idle while the database works on them.
MOST_TOGETHER = 8
# What is under way may be waiting for a lock.
LONGEST_WAIT_SECONDS = 0.01

_Waiting = tuple[Member, "asyncio.Future[Outcome]"]


class Convoy:
    def __init__(self, begin: Callable[[], AbstractAsyncContextManager[Transaction]]) -> None:
        self._begin = begin
        self._claimed: set[str] = set()
        self._one_is_alone = False
        self._groups: dict[asyncio.Task[list[Outcome]], list[_Waiting]] = {}
        self._waiting: list[_Waiting] = []
        self._timer: asyncio.TimerHandle | None = None

    async def write(self, member: Member, alone: Callable[[], Awaitable[Done]]) -> Done:
        """Returns once it is committed. `alone` runs it in a transaction of its own."""
        locks = member.intent.locks
        if not self._claimed.isdisjoint(locks):
            return await alone()
        self._claimed.update(locks)
        try:
            if not (self._one_is_alone or self._groups):
                return await self._lead(alone)
            outcome = await self._wait(member)
            if isinstance(outcome, Exception):
                raise outcome
            return await alone() if outcome is None else outcome
        finally:
            self._claimed.difference_update(locks)

    async def _lead(self, alone: Callable[[], Awaitable[Done]]) -> Done:
        self._one_is_alone = True
        try:
            return await alone()
        finally:
            self._one_is_alone = False
            self._depart()

    def _wait(self, member: Member) -> "asyncio.Future[Outcome]":
        loop = asyncio.get_running_loop()
        self._waiting.append((member, outcome := loop.create_future()))
        if len(self._waiting) == MOST_TOGETHER:
            self._depart()
        elif self._timer is None:
            self._timer = loop.call_later(LONGEST_WAIT_SECONDS, self._depart)
        return outcome

    def _depart(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
        # One that was cancelled has given up its claim.
        leaving = [each for each in self._waiting if not each[1].done()]
        self._waiting, self._timer = [], None
        if leaving:
            members = [member for member, _ in leaving]
            # In a context of its own, since it belongs to no one request.
            group = Context().run(asyncio.create_task, self._run(members))
            self._groups[group] = leaving
            group.add_done_callback(self._arrived)

    async def _run(self, members: list[Member]) -> list[Outcome]:
        try:
            async with self._begin() as transaction:
                return await run_together(transaction, members)
        except StorageUnavailable as failure:
            return [failure] * len(members)
        except Exception as failure:
            if not isinstance(failure, ApiError):
                log.exception("Writes failed together, and run again one by one")
            return [None] * len(members)  # Then only the one that is at fault fails.

    def _arrived(self, group: asyncio.Task[list[Outcome]]) -> None:
        for number, (_, waiter) in enumerate(self._groups.pop(group)):
            if group.cancelled():
                waiter.cancel()
            elif not waiter.done():
                waiter.set_result(group.result()[number])
        self._depart()
