from app.core.errors import (
    IdempotencyConflict,
    LearningFrozen,
    QuotaExceeded,
    RecordNotFound,
    UserForgotten,
)
from app.experiences.routes import SELECTION_EXAMPLE
from app.procedures import evaluations, queries, selection, service, strategies
from app.procedures.kinds import PROCEDURE, STRATEGY
from app.procedures.schemas import (
    EvaluationReadRequest,
    EvaluationResponse,
    EvaluationSubmitRequest,
    ProcedurePage,
    ProcedureProposeRequest,
    ProcedureProposeResponse,
    ProcedureQueryRequest,
    ProcedureQueryResponse,
    ProcedureReadRequest,
    ProcedureResponse,
    ProcedureSelectRequest,
    ProcedureSelectResponse,
)
from app.procedures.strategy_schemas import (
    StrategyProposeRequest,
    StrategyReadRequest,
    StrategyResponse,
)
from app.records.reading import read
from app.web.examples import SCOPE
from app.web.paging import Pager
from app.web.permissions import needs
from app.web.routing import Call, Router

router = Router("/api/v1/learning", tag="Procedures")

_WRITE_REFUSALS = [
    RecordNotFound,
    IdempotencyConflict,
    LearningFrozen,
    UserForgotten,
    QuotaExceeded,
]

CONTRACT_EXAMPLE = {"policy_id": "standard", "context_id": "invoices"}
PROPOSAL_EXAMPLE = {
    "id": "match-by-order",
    **CONTRACT_EXAMPLE,
    "instructions": "Match on the order number first, and on the amount only to break ties.",
    "source_refs": ["ticket:482"],
}
SUBMISSION_EXAMPLE = {
    "case_id": "case-1",
    "phase": "Qualification",
    **CONTRACT_EXAMPLE,
    "baseline_revision": "prompt-12",
    "evidence_ref": "runs/case-1",
    "status": "complete",
    "baseline_utility": 0.5,
    "candidate_utility": 0.9,
    "candidate_cost_units": 120,
    "candidate_latency_ms": 800,
    "detail": None,
}
STRATEGY_EXAMPLE = {
    "id": "split-deliveries",
    **CONTRACT_EXAMPLE,
    "instructions": "Add up the lines of one order before comparing amounts.",
    "preconditions": ["The invoice names an order number."],
    "counterexamples": ["A credit note."],
    "extractor": {
        "provider": "local",
        "model": "reflector",
        "model_revision": "model-3",
        "prompt_revision": "reflect-2",
        "evidence_ref": "reflections/17",
    },
    "selection": SELECTION_EXAMPLE,
}


@router.post(
    "/proposals",
    needs("procedure_propose"),
    refusals=_WRITE_REFUSALS,
    example={"scope": SCOPE, "proposal": PROPOSAL_EXAMPLE},
)
async def procedure_propose(call: Call, body: ProcedureProposeRequest) -> ProcedureProposeResponse:
    """Propose a procedure.

    It starts as a candidate, and is not selected until its trials qualify it. The same id with an
    equal proposal returns the first receipt.
    """
    receipt = await service.propose(call.caller, call.caller.space(body.scope), body.proposal)
    return ProcedureProposeResponse(receipt=receipt)


@router.post(
    "/procedures/read",
    needs("memory_read"),
    refusals=[RecordNotFound],
    example={"scope": SCOPE, "procedure_id": "match-by-order"},
)
async def procedure_read(call: Call, body: ProcedureReadRequest) -> ProcedureResponse:
    """Read a procedure, with its figures and the reason for each change of state."""
    address = PROCEDURE.at(call.caller.space(body.scope), body.procedure_id)
    return ProcedureResponse(procedure=await read(call.caller.company, address, "procedure_id"))


@router.post(
    "/procedures/query", needs("memory_read"), example={"scope": SCOPE, "state": "Candidate"}
)
async def procedure_query(call: Call, body: ProcedureQueryRequest) -> ProcedureQueryResponse:
    """List a scope's procedures by id.

    An evaluator finds its work here: candidates to qualify, and active procedures to monitor.
    """
    space = call.caller.space(body.scope)
    pager = Pager(call, body, "procedures", space.text, body.state)
    async with call.caller.company.read() as reader:
        found = await queries.items(
            reader, space, body.state, after_id=pager.after or "", limit=pager.fetch_limit
        )
    items, cursor = pager.cut(found, lambda item: item.id)
    return ProcedureQueryResponse(page=ProcedurePage(items=items, next_cursor=cursor))


@router.post(
    "/evaluations",
    needs("procedure_evaluate"),
    refusals=_WRITE_REFUSALS,
    example={"scope": SCOPE, "procedure_id": "match-by-order", "submission": SUBMISSION_EXAMPLE},
)
async def evaluation_submit(call: Call, body: EvaluationSubmitRequest) -> EvaluationResponse:
    """Submit the evaluation of one case.

    Only the policy's evaluator may. A 200 means that the submission is recorded and its case id is
    spent: `outcome` says whether it counted. The same case with equal content returns the first
    receipt.
    """
    space = call.caller.space(body.scope)
    receipt = await evaluations.submit(call.caller, space, body.procedure_id, body.submission)
    return EvaluationResponse(receipt=receipt)


@router.post(
    "/evaluations/read",
    needs("memory_read"),
    refusals=[RecordNotFound],
    example={"scope": SCOPE, "procedure_id": "match-by-order", "case_id": "case-1"},
)
async def evaluation_read(call: Call, body: EvaluationReadRequest) -> EvaluationResponse:
    """Read the receipt of one case, as it was written."""
    company, space = call.caller.company, call.caller.space(body.scope)
    receipt = await evaluations.read(company, space, body.procedure_id, body.case_id)
    return EvaluationResponse(receipt=receipt)


@router.post(
    "/select",
    needs("memory_read"),
    refusals=[RecordNotFound],
    example={"scope": SCOPE, **CONTRACT_EXAMPLE, "max_instruction_bytes": 4096},
)
async def procedure_select(call: Call, body: ProcedureSelectRequest) -> ProcedureSelectResponse:
    """Select the procedure to run.

    Of the scope's active procedures for this policy and context whose instructions fit, the highest
    bound wins, then the smallest id. With none, or while learning is `off`, the answer is the
    context's baseline.
    """
    chosen = await selection.select(call.caller, call.caller.space(body.scope), body)
    return ProcedureSelectResponse(
        policy_id=body.policy_id, context_id=body.context_id, selection=chosen
    )


@router.post(
    "/strategies",
    needs("procedure_propose", "experience_read"),
    refusals=_WRITE_REFUSALS,
    example={"scope": SCOPE, "strategy": STRATEGY_EXAMPLE},
)
async def strategy_propose(call: Call, body: StrategyProposeRequest) -> StrategyResponse:
    """Propose a strategy drawn from recorded experiences.

    This also proposes a procedure of the same id, which is evaluated and selected like any other.
    The cited experiences count for nothing towards qualifying it. The same id with an equal
    strategy returns the first receipt.
    """
    space = call.caller.space(body.scope)
    return StrategyResponse(receipt=await strategies.propose(call.caller, space, body.strategy))


@router.post(
    "/strategies/read",
    needs("memory_read", "experience_read"),
    refusals=[RecordNotFound],
    example={"scope": SCOPE, "strategy_id": "split-deliveries"},
)
async def strategy_read(call: Call, body: StrategyReadRequest) -> StrategyResponse:
    """Read a strategy's receipt. Its live state is that of its procedure."""
    address = STRATEGY.at(call.caller.space(body.scope), body.strategy_id)
    return StrategyResponse(receipt=await read(call.caller.company, address, "strategy_id"))
