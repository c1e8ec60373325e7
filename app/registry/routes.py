from app.core.errors import IdempotencyConflict, QuotaExceeded, RecordNotFound
from app.core.types import Id
from app.records.reading import read
from app.registry.kinds import CONTEXT, POLICY
from app.registry.schemas import (
    ContextRegisterRequest,
    ContextResponse,
    PolicyRegisterRequest,
    PolicyResponse,
)
from app.registry.service import register
from app.web.permissions import needs
from app.web.routing import Call, Router

router = Router("/api/v1/learning", tag="Policies and contexts")

POLICY_EXAMPLE = {
    "algorithm": "fixed_budget_hoeffding_v1",
    "parameters": {
        "qualification_trials": 128,
        "confidence_delta": 0.01,
        "min_improvement": 0.05,
        "min_candidate_utility": 0.7,
        "max_cost_units": 10000,
        "max_latency_ms": 60000,
        "max_failure_streak": 3,
        "evaluator_id": "judge",
        "evaluation_contract": "rubric",
    },
}
CONTEXT_EXAMPLE = {
    "task": "Match invoice lines",
    "baseline_revision": "prompt-12",
    "model_provider": "local",
    "model_revision": "model-3",
    "tools": {"search": "v2"},
    "environment_revision": "staging-4",
    "evaluation_contract": "rubric",
    "dataset_revision": "invoices-7",
    "harness_revision": "harness-2",
    "permissions_revision": "read-only-1",
}


@router.post(
    "/policies",
    needs("policy_admin"),
    refusals=[IdempotencyConflict, QuotaExceeded],
    example={"id": "standard", "definition": POLICY_EXAMPLE},
)
async def policy_register(call: Call, body: PolicyRegisterRequest) -> PolicyResponse:
    """Register a qualification policy.

    The same id with equal content returns the first entry.
    """
    return PolicyResponse(entry=await register(call.caller, POLICY, body.id, body.definition))


@router.get("/policies/{id:text}", needs("policy_admin"), refusals=[RecordNotFound])
async def policy_read(call: Call, id: Id) -> PolicyResponse:
    """Read a policy."""
    return PolicyResponse(entry=await read(call.caller.company, POLICY.at(None, id), "id"))


@router.post(
    "/contexts",
    needs("policy_admin"),
    refusals=[IdempotencyConflict, QuotaExceeded],
    example={"id": "invoices", "context": CONTEXT_EXAMPLE},
)
async def context_register(call: Call, body: ContextRegisterRequest) -> ContextResponse:
    """Register a context.

    The same id with equal content returns the first entry.
    """
    return ContextResponse(entry=await register(call.caller, CONTEXT, body.id, body.context))


@router.get("/contexts/{id:text}", needs("policy_admin"), refusals=[RecordNotFound])
async def context_read(call: Call, id: Id) -> ContextResponse:
    """Read a context."""
    return ContextResponse(entry=await read(call.caller.company, CONTEXT.at(None, id), "id"))
