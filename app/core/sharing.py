"""Runs that callers share, with none given an answer from before it asked."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

T = TypeVar("T")


class SharedRuns(Generic[T]):
    """For each key, one run at a time. All who come during one share the next."""

    def __init__(self) -> None:
        self._latest: dict[str, asyncio.Task[T]] = {}
        self._not_begun: set[str] = set()

    async def join(self, key: str, work: Callable[[], Awaitable[T]]) -> T:
        """The result of a run that begins after this call. It goes on if its callers give up."""
        if key not in self._not_begun:
            self._not_begun.add(key)
            run = asyncio.create_task(self._run(key, work, self._latest.get(key)))
            self._latest[key] = run
            run.add_done_callback(lambda _: self._ended(key, run))
        return await asyncio.shield(self._latest[key])

    async def stop(self) -> None:
        for run in (runs := list(self._latest.values())):
            run.cancel()
        await asyncio.gather(*runs, return_exceptions=True)

    async def _run(
        self, key: str, work: Callable[[], Awaitable[T]], previous: asyncio.Task[T] | None
    ) -> T:
        try:
            if previous:
                await asyncio.gather(previous, return_exceptions=True)
        finally:
            self._not_begun.discard(key)
            del previous  # Or each run would keep all before it alive.
        return await work()

    def _ended(self, key: str, run: asyncio.Task[T]) -> None:
        if self._latest.get(key) is run:
            del self._latest[key]
        if not run.cancelled():
            run.exception()  # Those who still wait report it, and the next run meets it again.
