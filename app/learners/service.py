"""The writes that requests make: joining, proposing and deciding."""

from app.core.digest import digest
from app.core.errors import ApiError, InvalidState
from app.learners.access import Reach, shown_to
from app.learners.admin_schemas import LearnerVerdictRequest, LearnerVerdictResult
from app.learners.review import require_as_previewed
from app.learners.schemas import (
    LearnerDecideRequest,
    LearnerJoinRequest,
    LearnerProposeRequest,
    LearnerSession,
)
from app.learners.sight import require_in_sight
from app.memory import changes
from app.memory.joining import Seat, Standing
from app.memory.sessions import chain_as, session_members
from app.memory.tables import CHANGES, ChangeRow
from app.store import Chain, Learner, Reader
from app.web.caller import Caller
from app.web.schemas import ErrorDetail

_OUTSIDE_SESSIONS = Standing("learner", visited=False)


async def join(caller: Caller, user: Learner, request: LearnerJoinRequest) -> LearnerSession:
    seat = Seat(user, request.session_id)
    async with caller.company.write(
        caller.actor.credential_id, *seat.chains, locks=[seat.lock]
    ) as write:
        row = await seat.join(
            write,
            persona_id=request.persona_id,
            conversation_ids=request.conversation_ids,
            brain_ids=request.brain_ids,
        )
        if write.written:
            write.refuse_if_full()
    return LearnerSession.model_validate(session_members(row))


async def propose(caller: Caller, learner: Learner, request: LearnerProposeRequest) -> ChangeRow:
    proposed, session_id = request.change, request.session_id
    if request.keep and proposed.kind != "external":
        caller.require("memory_review")
    seat = Seat(learner, session_id) if session_id and learner.user_id else None
    chains, locks = (seat.chains, [seat.lock]) if seat else ([Chain.of_learner(learner)], [])
    request_digest = digest([session_id, proposed])

    async with caller.company.write(caller.actor.credential_id, *chains, locks=locks) as write:
        standing = await seat.standing(write) if seat else _OUTSIDE_SESSIONS
        chain = chain_as(standing.kind, learner)
        if known := await changes.replayed(write, chain, proposed.request_id, request_digest):
            return known
        await write.refuse_if_frozen()
        if proposed.kind != "external":
            _require_learner_alone(learner, standing)
        if not request.keep:
            write.refuse_if_full()
        if seat:
            await seat.join(write)
        proposal = changes.Proposal(
            chain=chain,
            project_id=learner.project_id,
            agent_id=learner.agent_id,
            session_id=session_id,
            request_digest=request_digest,
            **dict(proposed),
        )
        change = await changes.propose(write, proposal)
        return await changes.decide(write, change, "kept") if request.keep else change


async def read(caller: Caller, reach: Reach, change_id: str) -> ChangeRow:
    async with caller.company.read() as reader:
        change = await _find(reader, reach, change_id)
        if change is None or not await shown_to(caller, reader, [change]):
            raise changes.no_such_change()
        await changes.check_against_ledger(reader, change)
    return change


async def decide(caller: Caller, reach: Reach, request: LearnerDecideRequest) -> ChangeRow:
    # Its chain must be known before the write takes its locks. A change never moves.
    async with caller.company.read() as reader:
        found = await _find(reader, reach, request.change_id)
    if found and found.kind != "external":
        caller.require("memory_review")
    chains = [found.home] if found else []
    async with caller.company.write(
        caller.actor.credential_id, *chains, learner=reach.learner
    ) as write:
        # Only now, so that a forgotten user's change is 410 rather than 404.
        if found is None:
            raise changes.no_such_change()
        change = await changes.require_change(write, found.id)
        await require_in_sight(write, caller, change.learner, change, request.verdict)
        return await changes.decide(write, change, request.verdict, request.reason)


async def decide_each(caller: Caller, request: LearnerVerdictRequest) -> list[LearnerVerdictResult]:
    """A fault of the service ends the request, which is safe to repeat."""
    ids, results = request.change_ids or [], []
    for id, plan in zip(ids, request.plans or [None] * len(ids), strict=True):
        verdict, error = None, None
        try:
            verdict = (await decide_any(caller, request, id, plan)).verdict
        except ApiError as refusal:
            if refusal.status not in (404, 409, 410):
                raise
            error = ErrorDetail(code=refusal.code, message=refusal.message)
        results.append(LearnerVerdictResult(change_id=id, verdict=verdict, error=error))
    return results


async def decide_any(
    caller: Caller, request: LearnerVerdictRequest, change_id: str, plan: str | None
) -> ChangeRow:
    """An administrator's verdict, on any change in the company."""
    async with caller.company.read() as reader:
        found = await changes.require_change(reader, change_id)
    async with caller.company.write(caller.actor.credential_id, found.home) as write:
        change = await changes.require_change(write, change_id)
        decided = await changes.decide(write, change, request.verdict, request.reason)
        if plan and (change.verdict, decided.verdict) == ("pending", "kept"):
            require_as_previewed(decided, plan)
        return decided


async def _find(reader: Reader, reach: Reach, change_id: str) -> ChangeRow | None:
    change = await reader.row(CHANGES, change_id)
    return change if change and reach.includes(change) else None


def _require_learner_alone(learner: Learner, standing: Standing) -> None:
    if learner.user_id is None:
        raise InvalidState(
            "change.kind: the agent itself can propose only `external` changes; "
            "name a learner in user_id"
        )
    if standing.visited:
        raise InvalidState(
            "change.kind: a session with a visitor takes only `external` changes, "
            "so that one person's words never enter another's memory"
        )
