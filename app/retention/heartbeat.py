"""Applying each company's rules at every beat."""

import asyncio
import logging
import time

from app.retention.running import Run
from app.store import Company
from app.web.background import Scrubs, for_each_company
from app.web.service import Service

log = logging.getLogger(__name__)

# A company with many old records that stay is searched for a twentieth of the time at most.
_PAUSES_PER_SEARCH = 20


async def keep_applying_rules(service: Service) -> None:
    scrubs = Scrubs("Records past their retention")
    not_before: dict[str, float] = {}

    async def apply(company: Company) -> None:
        if time.monotonic() < not_before.get(company.id, 0):
            return
        outcome = await Run(service.store, company, None).complete()
        not_before[company.id] = time.monotonic() + outcome.fruitless_seconds * _PAUSES_PER_SEARCH
        if outcome.receipt:
            scrubs.owe(company)
        if held := outcome.held.total():
            log.info("Retention passed over %d records of %r under legal holds", held, company.id)

    while True:
        await asyncio.sleep(service.settings.heartbeat_seconds)
        await for_each_company(service, "Retention", apply)
        await scrubs.catch_up()
