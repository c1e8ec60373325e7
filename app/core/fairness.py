"""Slots shared among companies so that a busy one cannot starve a quiet one."""

import asyncio
import math
import time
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
        crowded_seconds: float = 0,
    ) -> None:
        """For `crowded_seconds` after two holders came within that time, each gets a quarter."""
        self.free = slots
        self._slots = slots
        self._crowded_seconds = crowded_seconds
        self._crowded_until = -math.inf
        self._last_arrival = ("", -math.inf)
        self._wait_seconds = wait_seconds
        self._refusal = refusal
        self._max_waiting = max_waiting
        self._held: dict[str, int] = {}
        self._queues: dict[str, deque[asyncio.Future[None]]] = {}

    @asynccontextmanager
    async def slot(self, holder: str) -> AsyncIterator[None]:
        self._note_arrival(holder)
        if holder not in self._queues and self._has_room(holder):
            self._take(holder)
        else:
            await self._wait(holder)
        try:
            yield
        finally:
            self._release(holder)

    def _note_arrival(self, holder: str) -> None:
        now, (previous, then) = time.monotonic(), self._last_arrival
        if holder != previous and now - then < self._crowded_seconds:
            self._crowded_until = now + self._crowded_seconds
        self._last_arrival = (holder, now)

    def _has_room(self, holder: str) -> bool:
        share = self._slots // (4 if time.monotonic() < self._crowded_until else 2)
        return self.free > 0 and self._held.get(holder, 0) < max(1, share)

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
        while (waiter := next(filter(self._has_room, self._queues), None)) is not None:
            queue = self._queues.pop(waiter)
            self._take(waiter)
            queue.popleft().set_result(None)
            if queue:
                self._queues[waiter] = queue  # Now last in line.
