from typing import Annotated

from fastapi import Query

from app.companies.schemas import UsageQuery, UsageResponse
from app.companies.usage import usage_of
from app.web.permissions import COMPANY_AUDIT
from app.web.routing import Call, Router

router = Router("/api/v1/company", tag="Usage")


@router.get("/usage", COMPANY_AUDIT)
async def usage_read(call: Call, query: Annotated[UsageQuery, Query()]) -> UsageResponse:
    """Read how much the company stores and may store, by project and agent.

    Each stored row counts with its length and 1,024 bytes more. Forgets, redactions and retention
    free what they erase.
    """
    return await usage_of(call.caller.company, query.limit)
