from typing import Annotated

from fastapi import Query

from app.core.errors import NearMatch, RecordNotFound, UserForgotten
from app.learners.names import check_names
from app.retention import holding
from app.retention.hold_schemas import (
    Hold,
    HoldPage,
    HoldPageResponse,
    HoldPlaceRequest,
    HoldQuery,
    HoldReleaseRequest,
    HoldReleaseResponse,
    HoldResponse,
)
from app.web.paging import Pager
from app.web.permissions import COMPANY_ERASE, COMPANY_READ
from app.web.routing import Call, Router

router = Router("/api/v1/company/holds", tag="Retention and holds")


@router.get("", COMPANY_READ)
async def hold_list(call: Call, query: Annotated[HoldQuery, Query()]) -> HoldPageResponse:
    """List the legal holds that are in force, newest first."""
    pager = Pager(call, query, "holds")
    async with call.caller.company.read() as reader:
        found = await holding.newest_holds(reader, before=pager.after, limit=pager.fetch_limit)
    rows, cursor = pager.cut(found, lambda row: row.id)
    return HoldPageResponse(page=HoldPage(items=list(map(Hold.of, rows)), next_cursor=cursor))


@router.post(
    "",
    COMPANY_ERASE,
    refusals=[NearMatch, UserForgotten],
    example={"target": {"type": "user", "user_id": "customer-2210"}, "reason": "Claim 2031-17."},
)
async def hold_place(call: Call, body: HoldPlaceRequest) -> HoldResponse:
    """Place a legal hold on the company, a project or a user.

    From the answer on, nothing that it covers is erased, whenever it was written: a forget, a
    redaction or the company's deletion is refused, and retention and expiry pass over it. Agents go
    on working. The same target with the same reason gives the hold that stands.
    """
    company, names = call.caller.company, body.target.model_dump(exclude={"type"})
    known = await check_names(company, **names, exact=body.exact)
    name = next(iter(names.values()), None)
    credential_id = call.caller.actor.credential_id
    row = await holding.place(company, credential_id, body.target.type, name, body.reason)
    return HoldResponse(hold=Hold.of(row), known=known)


@router.post(
    "/release",
    COMPANY_ERASE,
    refusals=[RecordNotFound],
    example={"hold_id": "01920c5e-7a3b-7c41-9d2e-5f6a7b8c9d0e"},
)
async def hold_release(call: Call, body: HoldReleaseRequest) -> HoldReleaseResponse:
    """Release a legal hold.

    What retention and expiry passed over goes at the next heartbeat, unless another hold covers it.
    """
    caller = call.caller
    released = await holding.release(caller.company, caller.actor.credential_id, body.hold_id)
    return HoldReleaseResponse(released=released)
