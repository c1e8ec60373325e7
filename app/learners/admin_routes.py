from app.learners import listings, pages, service
from app.learners.admin_schemas import (
    MOST_COUNTED,
    LearnerAgentPage,
    LearnerAgentRequest,
    LearnerAgentResponse,
    LearnerListingPage,
    LearnerListingRequest,
    LearnerListingResponse,
    LearnerMemoryPage,
    LearnerMemoryRequest,
    LearnerMemoryResponse,
    LearnerQueuePage,
    LearnerQueueRequest,
    LearnerQueueResponse,
    LearnerVerdictRequest,
    LearnerVerdictResponse,
)
from app.learners.queries import ChangeFilter, count_pending
from app.learners.routes import CHANGE_ID_EXAMPLE, DECIDING_REFUSALS
from app.memory.tables import present
from app.web.looks import record_look
from app.web.paging import Pager
from app.web.permissions import COMPANY_READ, COMPANY_REVIEW
from app.web.routing import Call, Router

router = Router("/api/v1/company", tag="Review")

_WHOSE = {"user_id", "project_id", "agent_id"}


@router.post("/changes/query", COMPANY_READ, example={"verdict": "pending"})
async def review_query_changes(call: Call, body: LearnerQueueRequest) -> LearnerQueueResponse:
    """List the company's changes, newest first.

    Notes are included, under the project and agent that proposed them. A pending change says in
    `if_kept` what keeping it would do now.
    """
    wanted = ChangeFilter(**body.model_dump(include=set(ChangeFilter._fields)))
    page = await pages.changes(call, body, wanted, for_administrator=True)
    if page.items:
        asked = body.model_dump(include=_WHOSE)
        if body.change_id:
            (change,) = page.items
            asked = change.model_dump(include=_WHOSE) | {"change_id": change.id}
            asked["user_id"] = change.user_id or change.turn_user_id
        await record_look(call.caller, "changes.read", **asked)
    waiting = None
    if body.verdict == "pending" and body.cursor is None:
        async with call.caller.company.read() as reader:
            waiting = await count_pending(reader, wanted, limit=MOST_COUNTED)
    return LearnerQueueResponse(page=LearnerQueuePage(**dict(page), waiting=waiting))


@router.post(
    "/changes/decide",
    COMPANY_REVIEW,
    refusals=DECIDING_REFUSALS,
    example={"change_id": CHANGE_ID_EXAMPLE, "verdict": "rejected", "reason": "Said in jest."},
)
async def review_decide_change(call: Call, body: LearnerVerdictRequest) -> LearnerVerdictResponse:
    """Keep, reject or revert any change, or up to 100.

    A freeze refuses keeping to administrators too. With `change_ids`, one that is refused does not
    stop the others, and its result has the error.
    """
    if body.change_id is None:
        return LearnerVerdictResponse(results=await service.decide_each(call.caller, body))
    change = await service.decide_any(call.caller, body, body.change_id, body.plan)
    return LearnerVerdictResponse(change=present(change))


@router.post("/learners/query", COMPANY_READ, example={"project_id": "billing"})
async def review_query_learners(call: Call, body: LearnerListingRequest) -> LearnerListingResponse:
    """List the people about whom something is held, by user, project and agent."""
    pager = Pager(call, body, "learners", body.user_id, body.project_id)
    async with call.caller.company.read() as reader:
        found = await listings.learners(reader, body, after=pager.after, limit=pager.fetch_limit)
    items, cursor = pager.cut(
        found, lambda each: (each.user_id, each.project_id or "", each.agent_id or "")
    )
    return LearnerListingResponse(page=LearnerListingPage(items=items, next_cursor=cursor))


@router.post("/agents/query", COMPANY_READ, example={"project_id": "billing"})
async def review_query_agents(call: Call, body: LearnerAgentRequest) -> LearnerAgentResponse:
    """List every agent that has written, by project and agent."""
    pager = Pager(call, body, "agents", body.project_id)
    async with call.caller.company.read() as reader:
        found = await listings.agents(
            reader, body.project_id, after=pager.after, limit=pager.fetch_limit
        )
    items, cursor = pager.cut(found, lambda each: (each.project_id, each.agent_id))
    return LearnerAgentResponse(page=LearnerAgentPage(items=items, next_cursor=cursor))


@router.post("/memory/query", COMPANY_READ, example={"table": "lessons", "user_id": "dana"})
async def review_query_memory(call: Call, body: LearnerMemoryRequest) -> LearnerMemoryResponse:
    """List current documents with their owners, whatever the freezes."""
    pager = Pager(call, body, "memory", body.table, body.project_id, body.agent_id, body.user_id)
    async with call.caller.company.read() as reader:
        found = await listings.memory(reader, body, pager)
    items, cursor = pager.cut(
        found,
        lambda each: (each.project_id or "", each.agent_id or "", each.user_id or "", each.id),
    )
    if items:
        await record_look(call.caller, "memory.read", **body.model_dump(include=_WHOSE))
    return LearnerMemoryResponse(page=LearnerMemoryPage(items=items, next_cursor=cursor))
