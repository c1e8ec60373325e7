"""The tasks that run beside the requests, for as long as the process serves."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from contextlib import asynccontextmanager
from typing import Any

from app.web.service import Service

Task = Callable[[Service], Coroutine[Any, Any, None]]

log = logging.getLogger(__name__)

_RESTART_SECONDS = 1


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


async def _keep_running(task: Task, service: Service) -> None:
    # Otherwise one fault would end the task for good, and nobody would hear of it.
    while not service.stopping.is_set():
        try:
            await task(service)
            return
        except Exception:
            log.exception("A background task failed, and starts again")
            await asyncio.sleep(_RESTART_SECONDS)
