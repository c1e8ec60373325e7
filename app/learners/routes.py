from app.core.errors import (
    IdempotencyConflict,
    InvalidState,
    LearningFrozen,
    QuotaExceeded,
    RecordNotFound,
    RevisionConflict,
    UserForgotten,
)
from app.learners import pages, service
from app.learners.access import Reach
from app.learners.queries import ChangeFilter
from app.learners.schemas import (
    LearnerChangePageResponse,
    LearnerChangeQueryRequest,
    LearnerChangeRequest,
    LearnerChangeResponse,
    LearnerDecideRequest,
    LearnerDocPageResponse,
    LearnerDocsRequest,
    LearnerJoinRequest,
    LearnerPendingRequest,
    LearnerProposeRequest,
    LearnerSessionResponse,
    LearnerStateRequest,
    LearnerStateResponse,
)
from app.memory.tables import present
from app.web.examples import SCOPE
from app.web.permissions import endpoint_requires, needs
from app.web.routing import Call, Router

router = Router("/api/v1/learners", tag="Learners")

LEARNER_EXAMPLE = {"scope": SCOPE | {"visibility": "private"}}
CHANGE_ID_EXAMPLE = "019b76da-a800-7c41-9d2e-5f3a8b6c1e07"
CHANGE_EXAMPLE = {
    "request_id": "turn-7",
    "kind": "lesson",
    "subject": "invoice-currency",
    "after": {"text": "Quote invoices in euros."},
    "evidence": {"message_seq": 14},
    "reason": "They corrected the currency twice.",
}
DECIDING_REFUSALS = [RecordNotFound, InvalidState, RevisionConflict, LearningFrozen, UserForgotten]


@router.post(
    "/sessions",
    needs("memory_write"),
    refusals=[InvalidState, UserForgotten, QuotaExceeded],
    example={**LEARNER_EXAMPLE, "session_id": "call-31", "conversation_ids": ["thread-9"]},
)
async def learner_join_session(call: Call, body: LearnerJoinRequest) -> LearnerSessionResponse:
    """Join a session.

    The first user is its learner, and every other a visitor. Joining again merges the ids, up to
    256 of each. On every learner route, a shared scope also needs `learner_host`.
    """
    user = Reach.of(call.caller, body).require_user()
    return LearnerSessionResponse(session=await service.join(call.caller, user, body))


@router.post(
    "/changes",
    needs("memory_write"),
    refusals=[
        IdempotencyConflict,
        InvalidState,
        RevisionConflict,
        LearningFrozen,
        UserForgotten,
        QuotaExceeded,
    ],
    example={**LEARNER_EXAMPLE, "session_id": "call-31", "change": CHANGE_EXAMPLE},
)
async def learner_propose_change(call: Call, body: LearnerProposeRequest) -> LearnerChangeResponse:
    """Propose a change.

    It takes effect once it is kept; `keep` needs `memory_review`, except for `external` changes.
    Those are the only kind open to the agent itself, and to anyone in a session with a visitor.
    """
    learner = Reach.of(call.caller, body).learner
    return LearnerChangeResponse(change=present(await service.propose(call.caller, learner, body)))


@router.post(
    "/changes/read",
    needs("memory_read"),
    refusals=[RecordNotFound],
    example={**LEARNER_EXAMPLE, "change_id": CHANGE_ID_EXAMPLE},
)
async def learner_read_change(call: Call, body: LearnerChangeRequest) -> LearnerChangeResponse:
    """Read a change, with its history."""
    change = await service.read(call.caller, Reach.of(call.caller, body), body.change_id)
    return LearnerChangeResponse(change=present(change))


@router.post(
    "/changes/decide",
    endpoint_requires("memory_review", "memory_write"),
    refusals=DECIDING_REFUSALS,
    example={**LEARNER_EXAMPLE, "change_id": CHANGE_ID_EXAMPLE, "verdict": "kept"},
)
async def learner_decide_change(call: Call, body: LearnerDecideRequest) -> LearnerChangeResponse:
    """Keep, reject or revert a change.

    Keeping needs the document to still equal `before`, and reverting `after`. Repeating the
    current verdict changes nothing. `memory_write` is enough only for `external` changes.
    """
    caller = call.caller
    caller.require(
        "memory_write" if caller.may("memory_write") else "memory_review", scope=body.scope
    )
    change = await service.decide(caller, Reach.of(caller, body), body)
    return LearnerChangeResponse(change=present(change))


@router.post(
    "/changes/query", needs("memory_review"), example={**LEARNER_EXAMPLE, "verdict": "pending"}
)
async def learner_query_changes(
    call: Call, body: LearnerChangeQueryRequest
) -> LearnerChangePageResponse:
    """List changes to review, newest first.

    Notes are included. With a shared scope and no `user_id`, so are every learner's changes.
    With a private scope, a key that also has the shared one sees the changes to the project's
    shelf too, and decides those at `/notes/decide`.
    A page can be short, since it leaves out the own notes of a user whom the project forgot, and
    those that hold text from a project which a host's key does not cover.
    """
    reach = Reach.of(call.caller, body)
    project_id, agent_id, user_id = reach.learner
    here = ChangeFilter(body.verdict, project_id=project_id, agent_id=agent_id)
    wanted = [here._replace(user_id=user_id, except_kind=None if reach.notes else "note")]
    # Reviewing the project's shelf takes no `learner_host`, so neither may listing it.
    project_shelf = body.scope.replace(visibility="shared", mission_id=None)
    if body.scope.visibility == "private" and call.caller.covers(project_shelf):
        wanted.append(here._replace(kind="note", ownerless=True))
    page = await pages.changes(call, body, *wanted, for_administrator=False)
    return LearnerChangePageResponse(page=page)


@router.post(
    "/changes/pending",
    needs("memory_read", "learner_host"),
    example={"scope": SCOPE, "created_before_millis": 1_767_225_600_000},
)
async def learner_list_pending(
    call: Call, body: LearnerPendingRequest
) -> LearnerChangePageResponse:
    """List what a crash left pending.

    These are the agent's own and its visitors' changes that have no verdict, chain by chain.
    """
    agent = Reach.of(call.caller, body).learner
    return LearnerChangePageResponse(page=await pages.pending(call, agent, body))


@router.post("/state", needs("memory_read"), example=LEARNER_EXAMPLE)
async def learner_read_state(call: Call, body: LearnerStateRequest) -> LearnerStateResponse:
    """Read what is known about a learner.

    Each list holds its oldest 100 documents, and its cursor continues at `/docs`.
    """
    learner = Reach.of(call.caller, body).require_user()
    return LearnerStateResponse(state=await pages.state(call, learner, body.session_id))


@router.post("/docs", needs("memory_read"), example={**LEARNER_EXAMPLE, "table": "lessons"})
async def learner_list_docs(call: Call, body: LearnerDocsRequest) -> LearnerDocPageResponse:
    """List a learner's lessons, skills or outcomes, oldest first."""
    learner = Reach.of(call.caller, body).require_user()
    return LearnerDocPageResponse(page=await pages.docs(call, learner, body))
