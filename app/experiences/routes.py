from app.core.errors import (
    IdempotencyConflict,
    QuotaExceeded,
    RecordNotFound,
    RevisionConflict,
    UserForgotten,
)
from app.experiences import service
from app.experiences.export import export_events
from app.experiences.history import read_history
from app.experiences.kinds import BINDING, EXPERIENCE, EXPERIENCE_EVENT
from app.experiences.lineage import read_lineage
from app.experiences.schemas import (
    ExperienceBindingReadRequest,
    ExperienceBindingResponse,
    ExperienceBindRequest,
    ExperienceEventReadRequest,
    ExperienceEventResponse,
    ExperienceExportRequest,
    ExperienceExportResponse,
    ExperienceHistoryRequest,
    ExperienceHistoryResponse,
    ExperienceLineageRequest,
    ExperienceLineageResponse,
    ExperienceReadRequest,
    ExperienceReceiptResponse,
    ExperienceRegisterRequest,
    ExperienceReportRequest,
    ExperienceResponse,
)
from app.records.reading import read
from app.web.examples import DIGEST, SCOPE
from app.web.permissions import needs
from app.web.routing import Call, Router

router = Router("/api/v1/experiences", tag="Experiences")

REQUEST_EXAMPLE = {
    "id": "run-9",
    "context_id": "invoices",
    "reporter_subject_id": "dana",
    "accounting_unit": "tokens",
    "input": {"reference": "s3://runs/9/input.json", "sha256": DIGEST},
}
COMMAND_EXAMPLE = {
    "event_id": "finished",
    "expected_revision": 1,
    "context_digest": DIGEST,
    "outcome": "succeeded",
    "evidence": {"reference": "s3://runs/9/trace.json", "sha256": DIGEST},
    "cost_units": 1840,
    "latency_ms": 5200,
}
LINK_EXAMPLE = {
    "id": "used-csv-fix",
    "event_id": "finished",
    "artifact_id": "csv-fix",
    "artifact_digest": DIGEST,
    "role": "candidate",
}
SELECTION_EXAMPLE = {
    "context_digest": DIGEST,
    "accounting_unit": "tokens",
    "events": [{"attempt_id": "run-9", "event_id": "finished", "event_digest": DIGEST}],
}
_ATTEMPT = {"scope": SCOPE, "attempt_id": "run-9"}


@router.post(
    "",
    needs("experience_write"),
    refusals=[RecordNotFound, IdempotencyConflict, UserForgotten, QuotaExceeded],
    example={"scope": SCOPE, "request": REQUEST_EXAMPLE},
)
async def experience_register(
    call: Call, body: ExperienceRegisterRequest
) -> ExperienceReceiptResponse:
    """Register an attempt at a task.

    The same id with an equal request, from the same subject, returns the first receipt.
    """
    receipt = await service.register(call.caller, call.caller.space(body.scope), body.request)
    return ExperienceReceiptResponse(receipt=receipt)


@router.post("/read", needs("experience_read"), refusals=[RecordNotFound], example=_ATTEMPT)
async def experience_read(call: Call, body: ExperienceReadRequest) -> ExperienceResponse:
    """Read an attempt as it is now."""
    address = EXPERIENCE.at(call.caller.space(body.scope), body.attempt_id)
    return ExperienceResponse(experience=await read(call.caller.company, address, "attempt_id"))


@router.post(
    "/events",
    needs("experience_report"),
    refusals=[RecordNotFound, IdempotencyConflict, RevisionConflict, UserForgotten, QuotaExceeded],
    example=_ATTEMPT | {"command": COMMAND_EXAMPLE},
)
async def experience_report(call: Call, body: ExperienceReportRequest) -> ExperienceEventResponse:
    """Report an attempt's outcome and what it has consumed.

    Only the attempt's reporter may. Once it has succeeded, failed or been cancelled, later events
    must repeat that outcome. The same `event_id` with an equal command returns the first event.
    """
    space = call.caller.space(body.scope)
    event = await service.report(call.caller, space, body.attempt_id, body.command)
    return ExperienceEventResponse(event=event)


@router.post(
    "/events/read",
    needs("experience_read"),
    refusals=[RecordNotFound],
    example=_ATTEMPT | {"event_id": "finished"},
)
async def experience_read_event(
    call: Call, body: ExperienceEventReadRequest
) -> ExperienceEventResponse:
    """Read an event, with the attempt as it was just after it."""
    space = call.caller.space(body.scope)
    address = EXPERIENCE_EVENT.at(space, body.event_id, of=body.attempt_id)
    return ExperienceEventResponse(event=await read(call.caller.company, address, "event_id"))


@router.post(
    "/history",
    needs("experience_read"),
    refusals=[RecordNotFound, IdempotencyConflict],
    example=_ATTEMPT | {"query": {"limit": 25}},
)
async def experience_history(
    call: Call, body: ExperienceHistoryRequest
) -> ExperienceHistoryResponse:
    """List an attempt's events in order.

    The first page pins the last event, and its cursors leave out whatever is reported later.
    """
    space = call.caller.space(body.scope)
    async with call.caller.company.read() as reader:
        page = await read_history(reader, space, body.attempt_id, body.query)
    return ExperienceHistoryResponse(page=page)


@router.post(
    "/lineage",
    needs("experience_read"),
    refusals=[RecordNotFound],
    example=_ATTEMPT | {"max_depth": 8},
)
async def experience_lineage(
    call: Call, body: ExperienceLineageRequest
) -> ExperienceLineageResponse:
    """Follow an attempt's parents, nearest first.

    If the answer is not `complete`, continue from the attempt of its last ancestor.
    """
    space = call.caller.space(body.scope)
    async with call.caller.company.read() as reader:
        lineage = await read_lineage(reader, space, body.attempt_id, body.max_depth)
    return ExperienceLineageResponse(lineage=lineage)


@router.post(
    "/export",
    needs("experience_read"),
    refusals=[RecordNotFound, IdempotencyConflict],
    example={"scope": SCOPE, "selection": SELECTION_EXAMPLE},
)
async def experience_export(call: Call, body: ExperienceExportRequest) -> ExperienceExportResponse:
    """Export chosen events with their totals.

    Nothing is stored, and the same events always give the same `export_digest`.
    """
    space = call.caller.space(body.scope)
    async with call.caller.company.read() as reader:
        export, _ = await export_events(reader, space, body.selection, "selection")
    return ExperienceExportResponse(export=export)


@router.post(
    "/artifacts",
    needs("experience_report", "tool_read"),
    refusals=[RecordNotFound, IdempotencyConflict, UserForgotten, QuotaExceeded],
    example=_ATTEMPT | {"binding": LINK_EXAMPLE},
)
async def experience_bind_artifact(
    call: Call, body: ExperienceBindRequest
) -> ExperienceBindingResponse:
    """Tie an event to a tool artifact of the same scope.

    Only the attempt's reporter may. The same id with an equal link returns the first binding.
    """
    space = call.caller.space(body.scope)
    binding = await service.bind(call.caller, space, body.attempt_id, body.binding)
    return ExperienceBindingResponse(binding=binding)


@router.post(
    "/artifacts/read",
    needs("experience_read", "tool_read"),
    refusals=[RecordNotFound],
    example=_ATTEMPT | {"binding_id": "used-csv-fix"},
)
async def experience_read_binding(
    call: Call, body: ExperienceBindingReadRequest
) -> ExperienceBindingResponse:
    """Read an artifact binding."""
    address = BINDING.at(call.caller.space(body.scope), body.binding_id, of=body.attempt_id)
    return ExperienceBindingResponse(binding=await read(call.caller.company, address, "binding_id"))
