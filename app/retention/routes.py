from app.core.errors import NearMatch, RevisionConflict
from app.retention import rules
from app.retention.running import Outcome, Run, preview
from app.retention.schemas import (
    RetentionCounts,
    RetentionResponse,
    RetentionRunRequest,
    RetentionRunResponse,
    RetentionSetRequest,
    RetentionSetResponse,
)
from app.retention.tables import RulesRow
from app.store import Company
from app.store.erasure.ageing import rule_types
from app.values.expiring import count_held
from app.web.permissions import COMPANY_ERASE, COMPANY_READ
from app.web.routing import Call, Router

router = Router("/api/v1/company/retention", tag="Retention and holds")

_EXAMPLE = [
    {"type": "messages", "days": 90},
    {"type": "messages", "days": 2555, "project_id": "billing"},
]


@router.get("", COMPANY_READ)
async def retention_read(call: Call) -> RetentionResponse:
    """Show the retention rules. With none, everything is kept."""
    company = call.caller.company
    return _shown(company, await _standing(company))


@router.post("", COMPANY_ERASE, refusals=[NearMatch, RevisionConflict], example={"rules": _EXAMPLE})
async def retention_set(call: Call, body: RetentionSetRequest) -> RetentionSetResponse:
    """Replace all the retention rules.

    This erases nothing itself: the next heartbeat or run does. A dry run stores nothing, and counts
    what these rules would take now.
    """
    company = call.caller.company
    row = await _standing(company)
    known = await rules.check(company, body.rules, row, exact=body.exact)
    if body.dry_run:
        rules.require_revision(rules.revision_of(row), body.expected_revision)
        shown = _shown(company, row).replace(rules=body.rules)
        counts = await _counts(company, await preview(company, body.rules))
        return RetentionSetResponse(**dict(shown), known=known, preview=counts)
    credential_id = call.caller.actor.credential_id
    row = await rules.replace(company, credential_id, body.rules, body.expected_revision)
    return RetentionSetResponse(**dict(_shown(company, row)), known=known, preview=None)


@router.post("/run", COMPANY_ERASE, refusals=[RevisionConflict], example={"dry_run": True})
async def retention_run(call: Call, body: RetentionRunRequest) -> RetentionRunResponse:
    """Apply the retention rules now, for good.

    It works in short transactions and lets writers go on between them, so a large run takes long.
    If it is cut off, what it erased stays erased, and the next run's receipt counts that too.
    """
    company = call.caller.company
    if body.dry_run:
        row = await _standing(company)
        rules.require_revision(rules.revision_of(row), body.expected_revision)
        outcome = await preview(company, rules.rules_of(row))
        outcome.revision = rules.revision_of(row)
    else:
        credential_id = call.caller.actor.credential_id
        run = Run(call.service.store, company, credential_id, body.expected_revision)
        outcome = await run.complete()
        await company.scrub()  # Whatever went, so that a repeat finishes a scrub that failed.
    return RetentionRunResponse(
        **dict(await _counts(company, outcome)),
        dry_run=body.dry_run,
        revision=outcome.revision,
        receipt=outcome.receipt,
    )


async def _standing(company: Company) -> RulesRow | None:
    async with company.read() as reader:
        return await rules.in_force(reader)


def _shown(company: Company, row: RulesRow | None) -> RetentionResponse:
    return RetentionResponse(
        rules=rules.rules_of(row),
        revision=rules.revision_of(row),
        changed_at_millis=row.set_at if row else None,
        types=rule_types(company.schema),
    )


async def _counts(company: Company, outcome: Outcome) -> RetentionCounts:
    held = {**outcome.held, "expired_values": await count_held(company)}
    return RetentionCounts(erased=dict(outcome.erased), held=held)
