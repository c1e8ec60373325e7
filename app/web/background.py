"""The tasks that run beside the requests, for as long as the process serves."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable, Sequence
from contextlib import asynccontextmanager
from typing import Any

from app.core.errors import LedgerError, RecordNotFound, StorageUnavailable, Unauthorized
from app.store import Company
from app.web.service import Service

Task = Callable[[Service], Coroutine[Any, Any, None]]

log = logging.getLogger(__name__)

_RESTART_SECONDS = 1
# SQLite's scrub rewrites the file while all writers wait, so it gets a twentieth of the time.
_PAUSES_PER_SCRUB = 20


class Scrubs:
    """Those that a task owes the database for what it has erased. One covers all companies."""

    def __init__(self, what: str) -> None:
        """`what` is for the log."""
        self._what = what
        self._owed: Company | None = None
        self._not_before = 0.0

    def owe(self, company: Company) -> None:
        self._owed = company

    async def catch_up(self) -> None:
        if self._owed and (began := time.monotonic()) >= self._not_before:
            try:
                await self._owed.scrub()
                self._owed = None
            except StorageUnavailable as failure:
                log.warning("%s are not yet scrubbed: %s", self._what, failure.message)
            self._not_before = began + (time.monotonic() - began) * _PAUSES_PER_SCRUB


@asynccontextmanager
async def running_in_background(tasks: Sequence[Task], service: Service) -> AsyncIterator[None]:
    running = [asyncio.create_task(_keep_running(task, service)) for task in tasks]
    try:
        yield
    finally:
        service.stopping.set()
        for each in running:
            each.cancel()
        await asyncio.gather(*running, return_exceptions=True)


async def for_each_company(
    service: Service,
    name: str,
    work: Callable[[Company], Awaitable[object]],
    *,
    only: Iterable[str] | None = None,
) -> list[str]:
    """One at a time, so that it never holds more than one connection. `name` is for the log.

    Gives those that it passed over because the database was away.
    """
    passed_over = []
    for company_id in [id for id, _ in await service.store.companies()] if only is None else only:
        try:
            await work(await service.store.company(company_id))
        except (RecordNotFound, Unauthorized):
            continue  # It was deleted meanwhile.
        except StorageUnavailable as failure:
            # As for a request: nothing is lost, and the next round makes up for it.
            log.warning("%s passed over the company %r: %s", name, company_id, failure.message)
            passed_over.append(company_id)
        except LedgerError as failure:
            log.error("%s failed for the company %r: %s", name, company_id, failure.message)
        except Exception:
            log.exception("%s failed for the company %r", name, company_id)
    return passed_over


async def _keep_running(task: Task, service: Service) -> None:
    # Otherwise one fault would end the task for good, and nobody would hear of it.
    while not service.stopping.is_set():
        try:
            await task(service)
            return
        except StorageUnavailable as failure:
            log.warning(
                "A background task lost the database, and starts again: %s", failure.message
            )
        except Exception:
            log.exception("A background task failed, and starts again")
        await asyncio.sleep(_RESTART_SECONDS)
