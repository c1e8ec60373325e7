from app.core.errors import (
    IdempotencyConflict,
    LearningFrozen,
    QuotaExceeded,
    RecordNotFound,
    RevisionConflict,
    UserForgotten,
)
from app.records.reading import read
from app.tools.development import service
from app.tools.development.kinds import DEVELOPMENT, DEVELOPMENT_EVENT
from app.tools.development.schemas import (
    ToolCommandRequest,
    ToolDevelopmentEventReadRequest,
    ToolDevelopmentEventResponse,
    ToolDevelopmentOpenRequest,
    ToolDevelopmentQueryRequest,
    ToolDevelopmentQueryResponse,
    ToolDevelopmentReadRequest,
    ToolDevelopmentReceiptResponse,
    ToolDevelopmentResponse,
)
from app.web.examples import DIGEST, SCOPE
from app.web.paging import Pager
from app.web.permissions import endpoint_requires, needs
from app.web.routing import Call, Router

router = Router("/api/v1/tools/development", tag="Tools")

REQUEST_EXAMPLE = {
    "id": "build-7",
    "executor_id": "sandbox",
    "objective": "Read CSV exports that use semicolons",
}
REPORT_EXAMPLE = {
    "executor_profile_digest": DIGEST,
    "outcome": "pending_or_unknown",
    "evidence_ref": "ci://builds/7",
    "cost_units": 40,
    "latency_ms": 900,
}
_COMMAND_EXAMPLE = {
    "event_id": "started",
    "expected_revision": 1,
    "action": {"type": "report", "report": REPORT_EXAMPLE},
}
_REQUEST = {"scope": SCOPE, "request_id": "build-7"}


@router.post(
    "/requests",
    needs("tool_develop"),
    refusals=[RecordNotFound, IdempotencyConflict, UserForgotten, QuotaExceeded],
    example={"scope": SCOPE, "request": REQUEST_EXAMPLE},
)
async def tool_open_development(
    call: Call, body: ToolDevelopmentOpenRequest
) -> ToolDevelopmentReceiptResponse:
    """Ask an executor to build or repair a tool.

    The same id with an equal request, from the same subject, returns the first receipt. A worker
    with another subject can reach the request only in a shared scope.
    """
    space = call.caller.space(body.scope)
    receipt = await service.open_request(call.caller, space, body.request)
    return ToolDevelopmentReceiptResponse(receipt=receipt)


@router.post("/read", needs("tool_read"), refusals=[RecordNotFound], example=_REQUEST)
async def tool_read_development(
    call: Call, body: ToolDevelopmentReadRequest
) -> ToolDevelopmentResponse:
    """Read a development request as it is now."""
    address = DEVELOPMENT.at(call.caller.space(body.scope), body.request_id)
    development = await read(call.caller.company, address, "request_id")
    return ToolDevelopmentResponse(development=development)


@router.post("/query", needs("tool_read"), example={"scope": SCOPE, "state": "requested"})
async def tool_query_development(
    call: Call, body: ToolDevelopmentQueryRequest
) -> ToolDevelopmentQueryResponse:
    """List a scope's development requests by id.

    This is how a worker finds its work.
    """
    space = call.caller.space(body.scope)
    pager = Pager(call, body, "development", space.text, body.state)
    async with call.caller.company.read() as reader:
        page = await service.list_requests(reader, space, body.state, pager)
    return ToolDevelopmentQueryResponse(page=page)


@router.post(
    "/commands",
    endpoint_requires("tool_report", "tool_develop"),
    refusals=[
        RecordNotFound,
        IdempotencyConflict,
        RevisionConflict,
        LearningFrozen,
        UserForgotten,
        QuotaExceeded,
    ],
    example=_REQUEST | {"command": _COMMAND_EXAMPLE},
)
async def tool_command_development(
    call: Call, body: ToolCommandRequest
) -> ToolDevelopmentEventResponse:
    """Report on a development request, or ask to cancel it.

    The executor's subject reports, with `tool_report`. The requester asks to cancel, with
    `tool_develop`. A success within the executor's limits registers its artifact in the same
    transaction. The same `event_id` with an equal command returns the first event.
    """
    call.caller.require("tool_report" if body.command.report else "tool_develop", scope=body.scope)
    space = call.caller.space(body.scope)
    event = await service.apply_command(call.caller, space, body.request_id, body.command)
    return ToolDevelopmentEventResponse(event=event)


@router.post(
    "/events/read",
    needs("tool_read"),
    refusals=[RecordNotFound],
    example=_REQUEST | {"event_id": "started"},
)
async def tool_read_development_event(
    call: Call, body: ToolDevelopmentEventReadRequest
) -> ToolDevelopmentEventResponse:
    """Read an event, with the request as it was just after it."""
    space = call.caller.space(body.scope)
    address = DEVELOPMENT_EVENT.at(space, body.event_id, of=body.request_id)
    return ToolDevelopmentEventResponse(event=await read(call.caller.company, address, "event_id"))
