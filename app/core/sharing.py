"""Runs that callers share, with none given an answer from before it asked."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

T = TypeVar("T")


class SharedRuns(Generic[T]):
    """All who come with one key during a run share the next."""

    def __init__(self, longest_wait_seconds: float | None = None) -> None:
        """The next begins when that run has ended, or has kept it waiting for so long."""
        self._longest_wait_seconds = longest_wait_seconds
        self._runs: set[asyncio.Task[T]] = set()
        self._latest: dict[str, asyncio.Task[T]] = {}
        self._not_begun: set[str] = set()

    async def join(self, key: str, work: Callable[[], Awaitable[T]]) -> T:
        """The result of a run that begins after this call. It goes on if its callers give up."""
        if key not in self._not_begun:
            self._not_begun.add(key)
            run = asyncio.create_task(self._run(key, work, self._latest.get(key)))
            self._runs.add(run)
            self._latest[key] = run
            run.add_done_callback(lambda _: self._ended(key, run))
        return await asyncio.shield(self._latest[key])

    async def stop(self) -> None:
        for run in self._runs:
            run.cancel()
        await asyncio.gather(*self._runs, return_exceptions=True)

    async def _run(
        self, key: str, work: Callable[[], Awaitable[T]], previous: asyncio.Task[T] | None
    ) -> T:
        try:
            if previous:
                await asyncio.wait([previous], timeout=self._longest_wait_seconds)
        finally:
            self._not_begun.discard(key)
            del previous  # Or each run would keep all before it alive.
        return await work()

    def _ended(self, key: str, run: asyncio.Task[T]) -> None:
        self._runs.discard(run)
        if self._latest.get(key) is run:
            del self._latest[key]
        if not run.cancelled():
            run.exception()  # Those who still wait report it, and the next run meets it again.
