from typing import Annotated

from fastapi import Query

from app.core.errors import NearMatch, RevisionConflict, UserForgotten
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
    FreezeSetting,
    FreezeUnnamedTarget,
    StandingTarget,
    Target,
)
from app.learners.freeze_history import EarlierFreeze, FreezeHistory, history_of
from app.learners.freezing import (
    AnyTarget,
    FreezeTarget,
    UnnamedTarget,
    freeze,
    freeze_id,
    lift,
    preview_freeze,
)
from app.learners.names import check_names
from app.store.freezes import UNNAMED, freeze_rows
from app.store.tables.own import FreezeRow
from app.web.paging import Pager
from app.web.permissions import COMPANY_READ, COMPANY_REVIEW
from app.web.routing import Call, Router

router = Router("/api/v1/company/freezes", tag="Freezes")

_EXAMPLE = {"target": {"type": "agent", "agent_id": "night-auditor"}, "mode": "frozen"}


@router.get("", COMPANY_READ)
async def freeze_list(call: Call, query: Annotated[FreezeQuery, Query()]) -> FreezePageResponse:
    """List the freezes that are set."""
    pager = Pager(call, query, "freezes", query.user_id)
    async with call.caller.company.read() as reader:
        found = await freeze_rows(
            reader, user_id=query.user_id, after=pager.after, limit=pager.fetch_limit
        )
        rows, cursor = pager.cut(found, lambda row: (row.scope_key, row.mode))
        items = [_present(await history_of(reader, row)) for row in rows]
    return FreezePageResponse(page=FreezePage(items=items, next_cursor=cursor))


@router.post(
    "",
    COMPANY_REVIEW,
    refusals=[NearMatch, UserForgotten],
    example={**_EXAMPLE, "reason": "Its last lessons are under review."},
)
async def freeze_set(call: Call, body: FreezeSetRequest) -> FreezeResponse:
    """Freeze the company, an agent or a learner.

    From the answer on, no learning that it covers commits on any replica. A freeze that is set
    again gets a new id and this reason, and lists the reasons before it in `earlier`.
    """
    company, actor, target = call.caller.company, call.caller.actor, _stored(body.target)
    known = await check_names(company, **target._asdict(), exact=body.exact)
    if body.dry_run:
        history = await preview_freeze(company, actor, target, body.mode, body.reason)
    else:
        history = await freeze(company, actor.credential_id, target, body.mode, body.reason)
    return FreezeResponse(freeze=_present(history), known=known)


@router.post(
    "/lift", COMPANY_REVIEW, refusals=[NearMatch, RevisionConflict, UserForgotten], example=_EXAMPLE
)
async def freeze_lift(call: Call, body: FreezeLiftRequest) -> FreezeLiftResponse:
    """Lift a freeze, however often it was set.

    The other mode, and the freezes of other levels, stay.
    """
    company, actor = call.caller.company, call.caller.actor
    target: AnyTarget
    if isinstance(body.target, FreezeUnnamedTarget):
        target, known = UnnamedTarget(body.target.hash), False
    else:
        target = _stored(body.target)
        known = await check_names(company, **target._asdict(), exact=body.exact)
    lifted = await lift(company, actor.credential_id, target, body.mode, seen_id=body.freeze_id)
    return FreezeLiftResponse(lifted=lifted, known=known)


def _stored(target: Target) -> FreezeTarget:
    return FreezeTarget(**target.model_dump(exclude={"type"}))


def _present(history: FreezeHistory) -> Freeze:
    row = history.row
    target: StandingTarget
    if row.namespace and row.agent_key and row.user_id:
        target = FreezeLearnerTarget(
            type="learner", project_id=row.namespace, agent_id=row.agent_key, user_id=row.user_id
        )
    elif row.agent_key:
        target = FreezeAgentTarget(type="agent", agent_id=row.agent_key)
    elif row.scope_key.startswith(UNNAMED):
        target = FreezeUnnamedTarget(type="unnamed", hash=row.scope_key.removeprefix(UNNAMED))
    else:
        target = FreezeCompanyTarget(type="company")
    return Freeze(
        **dict(_setting(row, history.set_by_account)),
        id=freeze_id(row) or None,
        target=target,
        mode=row.mode,
        earlier=[_setting(each, each.set_by_account) for each in history.earlier],
    )


def _setting(row: FreezeRow | EarlierFreeze, account_id: str | None) -> FreezeSetting:
    return FreezeSetting(
        reason=row.reason.decode() if row.reason else None,
        set_by=row.set_by,
        set_by_account=account_id,
        created_at_millis=row.created_at,
    )
