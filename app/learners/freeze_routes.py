from typing import Annotated

from fastapi import Query

from app.core.errors import UserForgotten
from app.learners.admin_schemas import (
    Freeze,
    FreezeAgentTarget,
    FreezeCompanyTarget,
    FreezeLearnerTarget,
    FreezeLiftRequest,
    FreezeLiftResponse,
    FreezePage,
    FreezePageResponse,
    FreezeQuery,
    FreezeResponse,
    FreezeSetRequest,
    Target,
)
from app.store.freezes import freeze_rows
from app.store.freezing import FreezeTarget, freeze, lift
from app.store.tables import FreezeRow
from app.web.paging import Pager
from app.web.permissions import ADMINISTRATOR
from app.web.routing import Call, Router

router = Router("/api/v1/company/freezes", tag="Freezes")

_EXAMPLE = {"target": {"type": "agent", "agent_id": "night-auditor"}, "mode": "frozen"}


@router.get("", ADMINISTRATOR)
async def freeze_list(call: Call, query: Annotated[FreezeQuery, Query()]) -> FreezePageResponse:
    """List the freezes that are set."""
    pager = Pager(call, query, "freezes")
    async with call.caller.company.read() as reader:
        found = await freeze_rows(reader, after=pager.after, limit=pager.fetch_limit)
    rows, cursor = pager.cut(found, lambda row: (row.scope_key, row.mode))
    page = FreezePage(items=[_present(row) for row in rows], next_cursor=cursor)
    return FreezePageResponse(page=page)


@router.post(
    "",
    ADMINISTRATOR,
    refusals=[UserForgotten],
    example={**_EXAMPLE, "reason": "Its last lessons are under review."},
)
async def freeze_set(call: Call, body: FreezeSetRequest) -> FreezeResponse:
    """Freeze the company, an agent or a learner.

    From the answer on, no learning that it covers commits on any replica. Setting a freeze that
    is already set returns the first record.
    """
    caller, target = call.caller, _stored(body.target)
    row = await freeze(caller.company, caller.actor.credential_id, target, body.mode, body.reason)
    return FreezeResponse(freeze=_present(row))


@router.post("/lift", ADMINISTRATOR, refusals=[UserForgotten], example=_EXAMPLE)
async def freeze_lift(call: Call, body: FreezeLiftRequest) -> FreezeLiftResponse:
    """Lift a freeze.

    The other mode, and the freezes of other levels, stay.
    """
    caller, target = call.caller, _stored(body.target)
    lifted = await lift(caller.company, caller.actor.credential_id, target, body.mode)
    return FreezeLiftResponse(lifted=lifted)


def _stored(target: Target) -> FreezeTarget:
    return FreezeTarget(**target.model_dump(exclude={"type"}))


def _present(row: FreezeRow) -> Freeze:
    target: Target
    if row.namespace and row.agent_key and row.user_id:
        target = FreezeLearnerTarget(
            type="learner", project_id=row.namespace, agent_id=row.agent_key, user_id=row.user_id
        )
    elif row.agent_key:
        target = FreezeAgentTarget(type="agent", agent_id=row.agent_key)
    else:
        target = FreezeCompanyTarget(type="company")
    return Freeze(
        target=target,
        mode=row.mode,
        reason=row.reason.decode() if row.reason else None,
        set_by=row.set_by,
        created_at_millis=row.created_at,
    )
