from dataclasses import replace

from app.core.scope import Scope
from app.learners.access import Reach
from app.recall.schemas import RecallCompanyRequest, RecallRequest, RecallResponse
from app.recall.service import recall
from app.store import Learner
from app.web.examples import SCOPE
from app.web.looks import record_look
from app.web.permissions import COMPANY_READ, needs
from app.web.routing import Call, Router

router = Router("/api/v1", tag="Recall")

_QUESTION = {"user_id": "dana", "query": "Was the invoice paid?"}


@router.post("/recall", needs("memory_read"), retrieval=True, example={"scope": SCOPE, **_QUESTION})
async def memory_recall(call: Call, body: RecallRequest) -> RecallResponse:
    """Find what an agent remembers that answers a question.

    It searches one person's notes, lessons, values and messages, and the project's notes, as far
    as the key could read them. A private scope means the caller's own. A shared one needs
    `learner_host`, and `user_id` names the person.
    """
    learner = Reach.of(call.caller, body).learner
    return await recall(call.service, call.caller, body.scope, learner, body, body.session_id)


@router.post(
    "/company/recall",
    COMPANY_READ,
    retrieval=True,
    example={"project_id": SCOPE["project_id"], "agent_id": SCOPE["agent_id"], **_QUESTION},
)
async def memory_recall_as_agent(call: Call, body: RecallCompanyRequest) -> RecallResponse:
    """Ask what an agent would recall for a person.

    The answer is that of `/recall` to a host whose key covers every project.
    """
    host = replace(call.caller, covers=lambda _: True, covers_project=lambda _: True)
    scope = Scope(project_id=body.project_id, agent_id=body.agent_id, visibility="shared")
    learner = Learner(body.project_id, body.agent_id, body.user_id)
    answer = await recall(call.service, host, scope, learner, body)
    if answer.items:
        await record_look(call.caller, "memory.recall", **learner._asdict())
    return answer
