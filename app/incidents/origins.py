"""Where a trace starts: a change, or a procedure."""

from typing import NamedTuple

from app.catalog.schemas import CompanyLearningResource
from app.core.errors import InvalidRequest
from app.exposures.showing import procedure_ref
from app.identity.tables import CREDENTIALS
from app.incidents.schemas import IncidentRequest, TraceActor, TraceOrigin
from app.memory.changes import require_change
from app.memory.tables import ChangeRow
from app.procedures.kinds import PROCEDURE, STRATEGY
from app.procedures.service import procedure_of
from app.store import Chain, Reader

_LONGEST_NAME = 200


class Origin(NamedTuple):
    ref: str
    """What exposures know it by."""
    shown: TraceOrigin
    change: ChangeRow | None

    @property
    def references(self) -> dict[str, str]:
        """For the ledger, where a procedure's own id could name somebody."""
        return {"change_id": self.ref} if self.change else {}


async def origin_of(reader: Reader, request: IncidentRequest) -> Origin:
    if request.resource:
        return await _procedure(reader, request.resource)
    assert request.change_id is not None
    change = await require_change(reader, request.change_id)
    content, reviewer = change.content, None
    for each in content.history:
        if each.verdict == "kept" and each.credential_id:
            reviewer = await _actor(reader, each.credential_id, each.account_id, each.at_millis)
    shown = TraceOrigin(
        change_id=change.id,
        resource=None,
        kind=change.kind,
        name=name_of(change),
        project_id=change.project_id,
        agent_id=change.agent_id,
        user_id=change.user_id or content.for_user_id,
        session_id=change.session_id,
        status=change.verdict,
        key=await _actor(
            reader, change.proposed_by, content.proposed_by_account, change.created_at
        ),
        reviewer=reviewer,
    )
    return Origin(change.id, shown, change)


def name_of(change: ChangeRow) -> str:
    if change.kind != "value":
        return change.subject
    content = change.content
    body = content.after or content.before
    return str(body["key"])[:_LONGEST_NAME] if body else change.subject


async def _procedure(reader: Reader, resource: CompanyLearningResource) -> Origin:
    if resource.kind not in (PROCEDURE.name, STRATEGY.name):
        raise InvalidRequest(
            "resource.kind: must be `procedure` or `strategy`, since no other resource is given "
            "to a session as memory"
        )
    found = await procedure_of(reader, resource.address(reader.company_id))
    receipt, (project_id, agent_id, user_id) = (
        found.value.receipt,
        Chain.of_space(found.space).learner,
    )
    credential_id = receipt.actor.partition(":")[0]
    shown = TraceOrigin(
        change_id=None,
        resource=resource,
        kind=resource.kind,
        name=resource.id,
        project_id=project_id,
        agent_id=agent_id,
        user_id=user_id,
        session_id=None,
        status=found.record.status,
        key=await _actor(reader, credential_id, receipt.actor_account, found.record.recorded_at),
        reviewer=None,
    )
    return Origin(procedure_ref(found.record), shown, None)


async def _actor(reader: Reader, credential_id: str, account_id: str | None, at: int) -> TraceActor:
    key = await reader.row(CREDENTIALS, credential_id)
    return TraceActor(
        credential_id=credential_id,
        subject_id=key.subject_id if key else None,
        account_id=account_id,
        at_millis=at,
    )
