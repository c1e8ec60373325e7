"""Idle connections to PostgreSQL. The database's fair slots bound how many are in use.

asyncpg's own pool starts a task and a timer for each release, which costs as much as a statement.
"""

import logging
import time
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from app.core.errors import StorageUnavailable
from app.store.database.postgres_connection import translating
from app.store.database.postgres_hosts import Unreachable
from app.store.database.postgres_link import Link

if TYPE_CHECKING:
    from app.store.database.postgres_link import Driver

log = logging.getLogger(__name__)

# A firewall may drop an older connection without telling either end.
_IDLE_SECONDS = 300


class PostgresPool:
    def __init__(self, connect: Callable[[], Awaitable["Driver"]]) -> None:
        self._connect = connect
        self._idle: list[tuple[Link, float]] = []
        self._lent: set[Link] = set()
        self._closed = False

    async def acquire(self) -> Link:
        link = self._newest_idle() or await self._new()
        self._lent.add(link)
        if self._closed:
            self.release(link)
            raise StorageUnavailable("the service is shutting down")
        return link

    def release(self, link: Link) -> None:
        """Its transaction has been ended. Nothing outlives one, so it needs no reset."""
        self._lent.discard(link)
        if self._closed or not link.is_usable:
            link.driver.terminate()
        else:
            self._idle.append((link, time.monotonic()))

    def close(self) -> None:
        self._closed = True
        for link in (*self._lent, *(link for link, _ in self._idle)):
            link.driver.terminate()
        self._idle.clear()

    def _newest_idle(self) -> Link | None:
        while self._idle:
            link, since = self._idle.pop()
            if link.is_usable and time.monotonic() - since < _IDLE_SECONDS:
                return link
            link.driver.terminate()
        return None

    async def _new(self) -> Link:
        with translating():
            try:
                return Link(await self._connect())
            except Unreachable as failure:
                log.warning("No new connection: %s", failure.explanation)
                raise
