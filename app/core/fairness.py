"""Slots shared among companies so that a busy one cannot starve a quiet one."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager


class FairSlots:
    """Each holder gets at most half of the slots, and waiting holders take turns."""

    def __init__(
        self,
        slots: int,
        *,
        wait_seconds: float,
        refusal: Callable[[], Exception],
        max_waiting: int = 1024,
    ) -> None:
        self.free = slots
        self._share = max(1, slots // 2)
        self._wait_seconds = wait_seconds
        self._refusal = refusal
        self._max_waiting = max_waiting
        self._held: dict[str, int] = {}
        self._queues: dict[str, deque[asyncio.Future[None]]] = {}

    @asynccontextmanager
    async def slot(self, holder: str) -> AsyncIterator[None]:
        if self._has_room(holder):
            self._take(holder)
        else:
            await self._wait(holder)
        try:
            yield
        finally:
            self._release(holder)

    def _has_room(self, holder: str) -> bool:
        return self.free > 0 and self._held.get(holder, 0) < self._share

    def _take(self, holder: str) -> None:
        self.free -= 1
        self._held[holder] = self._held.get(holder, 0) + 1

    async def _wait(self, holder: str) -> None:
        # The bound is per holder, or one flood would fill the queue for everyone.
        queue = self._queues.setdefault(holder, deque())
        if len(queue) >= self._max_waiting:
            raise self._refusal()
        turn: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        queue.append(turn)
        try:
            async with asyncio.timeout(self._wait_seconds):
                await asyncio.shield(turn)
        except BaseException as interruption:
            if turn.done():
                self._release(holder)
            else:
                queue.remove(turn)
                if not queue:
                    del self._queues[holder]
            if isinstance(interruption, TimeoutError):
                raise self._refusal() from None
            raise

    def _release(self, holder: str) -> None:
        self.free += 1
        self._held[holder] -= 1
        if not self._held[holder]:
            del self._held[holder]
        waiter = next((waiter for waiter in self._queues if self._has_room(waiter)), None)
        if waiter is not None:
            queue = self._queues.pop(waiter)
            self._take(waiter)
            queue.popleft().set_result(None)
            if queue:
                self._queues[waiter] = queue  # Now last in line.
