"""Which of one company's writes of one sort, in this process, go together.

A write that finds no other under way goes at once, alone. Those that come meanwhile wait for it to
end, and then share a transaction. So the busier the company, the less each write costs.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractAsyncContextManager, contextmanager

from app.core.errors import StorageUnavailable
from app.store.together import Done, Member, Outcome, run_together
from app.store.transaction import Transaction

# More would save little, and the process would stand idle while the database works on them.
MOST_TOGETHER = 8
# What is under way may be waiting for a lock.
LONGEST_WAIT_SECONDS = 0.01

_Waiting = tuple[Member, "asyncio.Future[Outcome]"]


class Convoy:
    def __init__(self, begin: Callable[[], AbstractAsyncContextManager[Transaction]]) -> None:
        self._begin = begin
        self._claimed: set[str] = set()
        self._under_way = 0
        self._waiting: list[_Waiting] = []
        self._timer: asyncio.TimerHandle | None = None
        self._tasks: set[asyncio.Task[None]] = set()

    async def write(self, member: Member, alone: Callable[[], Awaitable[Done]]) -> Done:
        """Returns once it is committed. `alone` runs it in a transaction of its own."""
        locks = member.intent.locks
        if not self._claimed.isdisjoint(locks):
            return await alone()
        self._claimed.update(locks)
        try:
            if not self._under_way:
                self._under_way += 1
                with self._ending():
                    return await alone()
            outcome = await self._wait(member)
            if isinstance(outcome, Exception):
                raise outcome
            return outcome or await alone()
        finally:
            self._claimed.difference_update(locks)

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
            self._under_way += 1
            task = asyncio.create_task(self._travel(leaving))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    async def _travel(self, leaving: list[_Waiting]) -> None:
        outcomes: list[Outcome]
        with self._ending():
            try:
                async with self._begin() as transaction:
                    outcomes = await run_together(transaction, [each for each, _ in leaving])
            except StorageUnavailable as failure:
                outcomes = [failure] * len(leaving)
            except Exception:  # Alone, only the write that is at fault fails.
                outcomes = [None] * len(leaving)
        for (_, waiter), outcome in zip(leaving, outcomes, strict=True):
            if not waiter.done():
                waiter.set_result(outcome)

    @contextmanager
    def _ending(self) -> Iterator[None]:
        try:
            yield
        finally:
            self._under_way -= 1
            self._depart()
