from typing import Annotated

from fastapi import Query

from app.core.errors import (
    InvalidState,
    LearningFrozen,
    NearMatch,
    QuotaExceeded,
    RecordNotFound,
    RevisionConflict,
    UserForgotten,
)
from app.snapshots import queries
from app.snapshots.parts import AgentPart, Part
from app.snapshots.rollback import roll_back
from app.snapshots.schemas import (
    Snapshot,
    SnapshotAgentRollbackRequest,
    SnapshotAgentTakeRequest,
    SnapshotPage,
    SnapshotPageResponse,
    SnapshotQuery,
    SnapshotResponse,
    SnapshotRollbackRequest,
    SnapshotRollbackResponse,
    SnapshotTakeRequest,
)
from app.snapshots.service import take
from app.web.examples import SCOPE
from app.web.paging import Pager
from app.web.permissions import COMPANY_READ, COMPANY_REVIEW, needs
from app.web.routing import Call, Router

company_router = Router("/api/v1/company/snapshots", tag="Snapshots")
agent_router = Router("/api/v1/learners/snapshots", tag="Snapshots")

_LABEL = {"label": "Before the new prompt"}
_PREVIEW = {"index": 0, "dry_run": True}
_ROLLBACK_REFUSALS = [RecordNotFound, NearMatch, RevisionConflict, UserForgotten]


@company_router.post("", COMPANY_REVIEW, refusals=[InvalidState], example=_LABEL)
async def snapshot_take(call: Call, body: SnapshotTakeRequest) -> SnapshotResponse:
    """Take a snapshot.

    It copies nothing, and every write that was acknowledged before the request lies inside it.
    """
    return SnapshotResponse(snapshot=Snapshot.of(await take(call.service, call.caller, body)))


@company_router.get("", COMPANY_READ)
async def snapshot_list(
    call: Call, query: Annotated[SnapshotQuery, Query()]
) -> SnapshotPageResponse:
    """List snapshots, newest first."""
    pager = Pager(call, query, "snapshots")
    async with call.caller.company.read() as reader:
        found = await queries.newest(reader, after=pager.after, limit=pager.fetch_limit)
    rows, cursor = pager.cut(found, lambda row: row.id)
    page = SnapshotPage(items=[Snapshot.of(row) for row in rows], next_cursor=cursor)
    return SnapshotPageResponse(page=page)


@company_router.post("/rollback", COMPANY_REVIEW, refusals=_ROLLBACK_REFUSALS, example=_PREVIEW)
async def snapshot_roll_back(call: Call, body: SnapshotRollbackRequest) -> SnapshotRollbackResponse:
    """Return learned memory, or a part of it, to what it was at a snapshot.

    Each document moves by a new kept change, all in one transaction, after a snapshot by which
    it can be undone. Nothing forgotten or redacted comes back. No freeze refuses it.
    """
    part = Part(call.caller.company, body.project_id, body.agent_id, body.user_id)
    return await roll_back(call.caller, body, part)


@agent_router.post(
    "", needs("memory_checkpoint"), refusals=[InvalidState], example={"scope": SCOPE, **_LABEL}
)
async def snapshot_take_as_agent(call: Call, body: SnapshotAgentTakeRequest) -> SnapshotResponse:
    """Take a snapshot with an agent's key.

    It is a snapshot of the company like any other.
    """
    return SnapshotResponse(snapshot=Snapshot.of(await take(call.service, call.caller, body)))


@agent_router.post(
    "/rollback",
    needs("memory_checkpoint", "memory_review"),
    refusals=[*_ROLLBACK_REFUSALS, LearningFrozen, QuotaExceeded],
    example={"scope": SCOPE, **_PREVIEW},
)
async def snapshot_roll_back_as_agent(
    call: Call, body: SnapshotAgentRollbackRequest
) -> SnapshotRollbackResponse:
    """Roll back what one project and agent changed.

    It covers the caller's own memory and the project's notes, each if the key's scopes allow.
    With a shared scope and `learner_host` it covers every learner, or only the one in `user_id`.
    A freeze on any of them refuses it.
    """
    part = AgentPart.of(call.caller, body)
    return await roll_back(call.caller, body, part)
