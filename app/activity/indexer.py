"""Keeping the index up with the ledger: at once for a reader, and otherwise in the background.

A write does nothing for the feed. A reader's own run makes sure that it misses nothing, and the
background's that such a run is short.
"""

import asyncio
import time
from collections.abc import Iterable
from contextlib import suppress

from app.activity.indexing import catch_up
from app.core.errors import StorageUnavailable
from app.core.sharing import SharedRuns
from app.store import Company, Written
from app.web.background import for_each_company
from app.web.service import Service

POLL_SECONDS = 0.2
CATCH_UP_SECONDS = 20


class Indexer:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._runs = SharedRuns[int]()
        self._written: set[str] = set()
        self._sweep_at = 0.0

    async def caught_up(self, company: Company) -> int:
        """Indexes all that was acknowledged before the call, and gives the feed's end position."""
        return await self._runs.join(company.id, lambda: catch_up(company))

    async def caught_up_soon(self, company: Company) -> None:
        """For a request, which must not wait for as long as a whole ledger takes."""
        try:
            async with asyncio.timeout(CATCH_UP_SECONDS):
                await self.caught_up(company)
        except TimeoutError:
            raise StorageUnavailable(
                "the feed is still being indexed, as after an upgrade, a restore or a long "
                "erasure; try again shortly"
            ) from None

    async def grown_beyond(self, company: Company, position: int) -> None:
        """Waits until the feed ends after this position, whichever process writes."""
        while True:
            # By the clock, so that all who wait wake together and share one run.
            await asyncio.sleep(POLL_SECONDS - time.monotonic() % POLL_SECONDS)
            if await self.caught_up(company) > position:
                return

    async def keep_up(self) -> None:
        try:
            with self._service.store.watching(self._committed):
                while True:
                    await asyncio.sleep(self._service.settings.activity_seconds)
                    with suppress(StorageUnavailable):  # The next round makes up for it.
                        await self._round()
        except asyncio.CancelledError:
            await self._runs.stop()
            raise

    async def _round(self) -> None:
        written, self._written = self._written, set()
        if time.monotonic() < self._sweep_at:
            await for_each_company(self._service, "The feed", self.caught_up, only=written)
        else:  # No process hears of an upgrade, a loaded image or another's crash.
            await for_each_company(self._service, "The feed", self.caught_up)
            self._sweep_at = time.monotonic() + self._service.settings.heartbeat_seconds

    def _committed(self, company_id: str, written: Iterable[Written]) -> None:
        if written:
            self._written.add(company_id)


async def keep_indexing(service: Service) -> None:
    await service.component(Indexer).keep_up()
