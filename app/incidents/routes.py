from app.core.errors import InvalidState, RecordNotFound, RevisionConflict
from app.incidents.containing import contain, undo
from app.incidents.schemas import (
    IncidentContainRequest,
    IncidentContainResponse,
    IncidentSourceRequest,
    IncidentSourceResponse,
    IncidentTraceRequest,
    IncidentTraceResponse,
    IncidentUndoRequest,
)
from app.incidents.sources import source_of
from app.incidents.tracing import trace
from app.learners.routes import CHANGE_ID_EXAMPLE
from app.snapshots.schemas import SnapshotRollbackResponse
from app.web.permissions import COMPANY_READ, COMPANY_REVIEW
from app.web.responses import Encoded
from app.web.routing import Call, Router

router = Router("/api/v1/company", tag="Incidents")

_CHANGE = {"change_id": CHANGE_ID_EXAMPLE}


@router.post("/trace", COMPANY_READ, retrieval=True, refusals=[RecordNotFound], example=_CHANGE)
async def incident_trace(call: Call, body: IncidentTraceRequest) -> IncidentTraceResponse:
    """Find who was shown a change or a procedure, and what they proposed afterwards.

    It goes on through the readers of those changes, across agents and projects. Only reads and
    writes that named a session can be followed.
    """
    return IncidentTraceResponse(trace=await trace(call.caller, body))


@router.post(
    "/contain",
    COMPANY_REVIEW,
    refusals=[RecordNotFound, InvalidState, RevisionConflict],
    example={**_CHANGE, "dry_run": True},
)
async def incident_contain(call: Call, body: IncidentContainRequest) -> IncidentContainResponse:
    """Take back a change, and all the changes of its trace.

    In one transaction, each affected document returns to its body from before the first affected
    change, and affected changes that are pending are rejected. No freeze refuses it.
    """
    return await contain(call.caller, body)


@router.post(
    "/contain/undo",
    COMPANY_REVIEW,
    refusals=[RecordNotFound, RevisionConflict],
    example={"snapshot_id": "019b76da-b3c0-7a15-8f60-2d9e41c7ab58", "dry_run": True},
)
async def incident_undo(call: Call, body: IncidentUndoRequest) -> SnapshotRollbackResponse:
    """Undo a containment.

    It is a rollback of just those documents that the containment moved. What it rejected stays
    rejected.
    """
    return await undo(call.caller, body)


@router.post(
    "/changes/source",
    COMPANY_READ,
    refusals=[RecordNotFound],
    response=IncidentSourceResponse,
    example=_CHANGE,
)
async def incident_read_source(call: Call, body: IncidentSourceRequest) -> Encoded:
    """Read the session that a change came from, and its messages from around that time."""
    return Encoded(source=await source_of(call.caller, body.change_id))
