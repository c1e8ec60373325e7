"""Giving each webhook a task of its own while it has work, so that a slow one delays no other."""

import asyncio
import time
from collections.abc import Iterable
from contextlib import suppress

from app.activity.indexer import Indexer
from app.core.errors import StorageUnavailable
from app.core.outbound.client import Outbound
from app.store import Company, Written
from app.web.background import for_each_company
from app.web.service import Service
from app.webhooks.delivery import deliver
from app.webhooks.subscriptions import Subscription, subscriptions_of

_NAME = "Webhooks"


class Dispatcher:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._tasks: dict[tuple[str, str], asyncio.Task[None]] = {}
        self._due: set[str] = set()
        """The companies to look at in the next round."""
        self._sweep_at = 0.0

    async def run(self) -> None:
        try:
            with self._service.store.watching(self._committed):
                while True:
                    await asyncio.sleep(self._service.settings.activity_seconds)
                    with suppress(StorageUnavailable):  # The next round makes up for it.
                        await self._round()
        finally:
            for task in (tasks := list(self._tasks.values())):
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    def _committed(self, company_id: str, _: Iterable[Written]) -> None:
        self._due.add(company_id)

    async def _round(self) -> None:
        if time.monotonic() >= self._sweep_at:  # No process hears of a restore or another's crash.
            self._due.update(id for id, _ in await self._service.store.companies())
            self._sweep_at = time.monotonic() + self._service.settings.heartbeat_seconds
        due, self._due = self._due, set()
        postponed = await for_each_company(self._service, _NAME, self._start, only=due)
        self._due.update(postponed)

    async def _start(self, company: Company) -> None:
        async with company.read(keyed=True) as reader:
            webhooks = await subscriptions_of(company, reader)
        for webhook in webhooks:
            key = (company.id, webhook.id)
            if key in self._tasks:  # It may have looked for the last time before the news.
                self._due.add(company.id)
            else:
                self._tasks[key] = asyncio.create_task(self._serve(company.id, webhook))

    async def _serve(self, company_id: str, webhook: Subscription) -> None:
        async def work(company: Company) -> None:
            await self._service.component(Indexer).caught_up(company)
            async with Outbound(self._service.settings) as outbound:
                if not await deliver(company, outbound, webhook):
                    self._due.add(company_id)

        try:
            postponed = await for_each_company(self._service, _NAME, work, only=[company_id])
            self._due.update(postponed)
        finally:
            del self._tasks[company_id, webhook.id]


async def keep_delivering(service: Service) -> None:
    await Dispatcher(service).run()
