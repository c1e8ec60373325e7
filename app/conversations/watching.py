"""Waking the readers that wait on a thread.

One poller serves a whole process, with one statement for each company that has waiters. LISTEN
would be quicker, but neither SQLite nor a pooler in transaction mode has it.
"""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import sqlalchemy as sa

from app.conversations.tables import THREADS
from app.core.errors import StorageUnavailable
from app.core.fairness import FairSlots
from app.store import Company, OneOf, Statement
from app.web.service import Service

log = logging.getLogger(__name__)

POLL_SECONDS = 0.2

_THREADS_A_STATEMENT = 2000
_MOST_WOKEN = 100_000
_LAST_POSITIONS = Statement(
    sa.select(THREADS.c.id, THREADS.c.last_position).where(
        THREADS.of_company, OneOf(THREADS.c.id, "ids")
    )
)

_Waiters = dict[asyncio.Future[None], int]
"""Each with the last position that it has seen."""


@dataclass
class _Watched:
    company: Company
    threads: dict[bytes, _Waiters] = field(default_factory=dict)
    being_polled: bool = False


class Watch:
    def __init__(self, service: Service) -> None:
        settings = service.settings
        self._companies: dict[str, _Watched] = {}
        self._polls = asyncio.Semaphore(max(2, settings.pool_size // 4))
        self.turns = FairSlots(
            settings.pool_size // 2,
            wait_seconds=settings.pool_wait_millis / 1000,
            refusal=lambda: StorageUnavailable("no database connection came free in time"),
            max_waiting=_MOST_WOKEN,
        )
        """Woken readers take turns, or one message to a crowd would drain the pool."""

    @property
    def waiting(self) -> int:
        threads = (
            each for watched in self._companies.values() for each in watched.threads.values()
        )
        return sum(map(len, threads))

    @contextmanager
    def expecting(
        self, company: Company, thread_id: bytes, seen: int
    ) -> Iterator[asyncio.Future[None]]:
        """A future that is done once the thread has a row beyond the position `seen`."""
        watched = self._companies.setdefault(company.id, _Watched(company))
        waiters = watched.threads.setdefault(thread_id, {})
        arrival: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        waiters[arrival] = seen
        try:
            yield arrival
        finally:
            del waiters[arrival]
            if not waiters:
                del watched.threads[thread_id]
            if not watched.threads:
                del self._companies[company.id]

    def announce(self, company_id: str, thread_id: bytes, last_position: int) -> None:
        """Call it after the commit. It spares this process's own readers the wait for a poll."""
        if watched := self._companies.get(company_id):
            for arrival, seen in watched.threads.get(thread_id, {}).items():
                if seen < last_position and not arrival.done():
                    arrival.set_result(None)

    async def poll(self) -> None:
        # A task for each company, so that one whose connections are busy delays no other.
        async with asyncio.TaskGroup() as polls:
            while True:
                await asyncio.sleep(POLL_SECONDS)
                for watched in self._companies.values():
                    if not watched.being_polled:
                        watched.being_polled = True
                        polls.create_task(self._poll_company(watched))

    async def _poll_company(self, watched: _Watched) -> None:
        try:
            async with self._polls, watched.company.read() as reader:
                ids = list(watched.threads)
                for start in range(0, len(ids), _THREADS_A_STATEMENT):
                    some = ids[start : start + _THREADS_A_STATEMENT]
                    for thread_id, last_position in await reader.fetch(_LAST_POSITIONS, ids=some):
                        self.announce(watched.company.id, thread_id, last_position)
        except StorageUnavailable:
            pass  # The next poll tries again, and each reader's own last look reports it.
        except Exception:
            log.exception("Polling for new messages failed")
        finally:
            watched.being_polled = False


async def poll_threads(service: Service) -> None:
    await service.component(Watch).poll()
