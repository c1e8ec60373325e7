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

if TYPE_CHECKING:
    from app.store.database.postgres_connection import Driver

log = logging.getLogger(__name__)

# A firewall may drop an older connection without telling either end.
_IDLE_SECONDS = 300


class PostgresPool:
    def __init__(self, connect: Callable[[], Awaitable["Driver"]]) -> None:
        self._connect = connect
        self._idle: list[tuple[Driver, float]] = []
        self._lent: set[Driver] = set()
        self._closed = False

    async def acquire(self) -> "Driver":
        driver = self._newest_idle() or await self._new()
        self._lent.add(driver)
        if self._closed:
            self.release(driver)
            raise StorageUnavailable("the service is shutting down")
        return driver

    def release(self, driver: "Driver") -> None:
        """Nothing outlives a transaction, so a connection outside one needs no reset."""
        self._lent.discard(driver)
        if self._closed or driver.is_closed() or driver.is_in_transaction():
            driver.terminate()
        else:
            self._idle.append((driver, time.monotonic()))

    def close(self) -> None:
        self._closed = True
        for driver in (*self._lent, *(driver for driver, _ in self._idle)):
            driver.terminate()
        self._idle.clear()

    def _newest_idle(self) -> "Driver | None":
        while self._idle:
            driver, since = self._idle.pop()
            if not driver.is_closed() and time.monotonic() - since < _IDLE_SECONDS:
                return driver
            driver.terminate()
        return None

    async def _new(self) -> "Driver":
        with translating():
            try:
                return await self._connect()
            except Unreachable as failure:
                log.warning("No new connection: %s", failure.explanation)
                raise
