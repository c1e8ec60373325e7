"""Whether the process is alive, and whether it can serve."""

import asyncio
from typing import Literal

from app.core.errors import StorageUnavailable
from app.core.version import VERSION
from app.web.permissions import PUBLIC
from app.web.routing import Call, Router
from app.web.schemas import ApiResponse

router = Router("", tag="Service")

# Less than probes usually wait, so that a silent database gives a 503 and not a time-out.
_READY_SECONDS = 3


class HealthResponse(ApiResponse):
    status: Literal["healthy"] = "healthy"
    version: str


class ReadyResponse(ApiResponse):
    status: Literal["ready"] = "ready"


@router.get("/health", PUBLIC)
async def service_health(call: Call) -> HealthResponse:
    """Check that the process is alive.

    This does not touch the database.
    """
    return HealthResponse(version=VERSION)


@router.get("/ready", PUBLIC, refusals=[StorageUnavailable])
async def service_ready(call: Call) -> ReadyResponse:
    """Check that the database answers and has this release's schema."""
    if call.service.stopping.is_set():
        raise StorageUnavailable("the service is shutting down")
    try:
        async with asyncio.timeout(_READY_SECONDS):
            is_current = await call.service.store.schema_is_current()
    except TimeoutError:
        raise StorageUnavailable("the database did not answer in time") from None
    if not is_current:
        raise StorageUnavailable("the database's schema is not that of this release")
    return ReadyResponse()
