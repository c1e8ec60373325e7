"""Proposals, procedures and their evaluations."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from app.core.bounds import Deferred
from app.core.marks import Content, Prose, Ref
from app.core.scope import ActingAccount, Actor
from app.core.types import (
    U32,
    U64,
    Between,
    Digest,
    Id,
    Items,
    Millis,
    Model,
    Text,
    Text2048,
    Utf8,
)
from app.exposures.showing import ShownIn
from app.registry.schemas import PolicyParameters
from app.web.paging import Paged, Paging
from app.web.schemas import ApiResponse, ScopedRequest

MAX_INSTRUCTION_BYTES = 65_536

State = Literal["Candidate", "Active", "Rejected", "Suspended"]
Phase = Literal["Qualification", "Monitoring"]
Outcome = Literal[
    "accepted", "rejected", "incomplete", "cancelled", "pending_or_unknown", "unknown_consumption"
]
Reason = Literal[
    "accepted",
    "contract_mismatch",
    "evaluator_rejected",
    "incomplete_evidence",
    "evaluator_reported_cancelled",
    "outcome_unknown",
    "consumption_unknown",
    "utility_unknown",
    "evidence_or_phase_rejected",
]


class ProcedureProposal(Model):
    id: Id
    policy_id: Id
    context_id: Id
    instructions: Annotated[str, Utf8(MAX_INSTRUCTION_BYTES), Content, Deferred]
    source_refs: Annotated[list[Text2048], Items(1, 128), Deferred]
    """What the instructions were drawn from. None of these can count as evidence for them."""


class ProcedureScope(Model):
    tenant: Ref
    agent: Ref
    """`scope-sha256:` and the digest of the namespace."""
    environment: Ref
    """`contract-sha256:` and the digest of the ids and digests of the policy and the context."""


class ProcedureTerms(Model):
    """The proposal, with what it takes from its context and its policy."""

    id: Ref
    task: Prose
    baseline_revision: Prose
    instructions: Prose
    source_refs: list[Prose]
    policy: PolicyParameters


class ProcedureDecision(Model):
    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    from_: Annotated[State, Field(alias="from")]
    to: State
    reason: Prose
    triggering_case: Ref
    """The case that decided it, or `operator` for an administrator's decision."""
    recorded_at_millis: Millis


class ProcedureRecord(Model):
    scope: ProcedureScope
    proposal: ProcedureTerms
    state: State = "Candidate"
    qualification_count: U32 = 0
    mean_improvement: float = 0.0
    mean_candidate_utility: float = 0.0
    budget_violations: U32 = 0
    lower_improvement_bound: float | None = None
    """Set by the last qualification trial."""
    monitoring_count: U64 = 0
    failure_streak: U32 = 0
    decisions: list[ProcedureDecision]
    created_at_millis: Millis

    @property
    def accepted_trials(self) -> int:
        return self.qualification_count + self.monitoring_count


class ProcedureReceipt(Model):
    schema_version: Literal[1] = 1
    tenant: Ref
    namespace: Ref
    request: ProcedureProposal
    policy_digest: Digest
    context_digest: Digest
    actor: Ref
    """`<credential id>:<subject>`."""
    actor_account: ActingAccount = None
    record: ProcedureRecord
    """As it was when proposed."""

    @property
    def people(self) -> list[str]:
        return [self.actor.partition(":")[2], self.record.proposal.policy.evaluator_id]


class Procedure(Model):
    receipt: ProcedureReceipt
    record: ProcedureRecord
    """As it is now."""


class EvaluationSubmission(Model):
    """The baseline and the candidate, both run on one case."""

    case_id: Id
    phase: Phase
    policy_id: Id
    context_id: Id
    baseline_revision: Text
    evidence_ref: Text2048
    status: Literal["complete", "rejected", "incomplete", "cancelled", "pending_or_unknown"]
    baseline_utility: float | None = None
    """A utility outside [0, 1] is recorded, and the submission is rejected."""
    candidate_utility: float | None = None
    candidate_cost_units: U64 | None = None
    candidate_latency_ms: U64 | None = None
    detail: Text2048 | None = None


class EvaluationTrial(Model):
    case_id: Ref
    phase: Phase
    evaluator_id: Ref
    evaluation_contract: Prose
    evidence_ref: Prose
    baseline_utility: float
    candidate_utility: float
    candidate_cost_units: U64
    candidate_latency_ms: U64


class EvaluationPair(Model):
    """A trial that counted."""

    evaluation: EvaluationTrial
    state_after: State
    recorded_at_millis: Millis


class EvaluationAdmission(Model):
    schema_version: Literal[1] = 1
    tenant: Ref
    namespace: Ref
    procedure_id: Ref
    actor: Actor
    submission: EvaluationSubmission
    outcome: Outcome
    reason: Reason
    state_after: State
    evaluation: EvaluationPair | None
    """Set exactly when the outcome is `accepted`."""
    recorded_at_millis: Millis


class ProcedureProposeRequest(ScopedRequest):
    proposal: ProcedureProposal


class ProcedureProposeResponse(ApiResponse):
    receipt: ProcedureReceipt


class ProcedureReadRequest(ScopedRequest):
    procedure_id: Id


class ProcedureResponse(ApiResponse):
    procedure: Procedure


class ProcedureQueryRequest(Paging, ScopedRequest):
    state: State | None = None


class ProcedureItem(Model):
    id: str
    state: State
    policy_id: str
    context_id: str


class ProcedurePage(Paged[ProcedureItem]):
    pass


class ProcedureQueryResponse(ApiResponse):
    page: ProcedurePage


class EvaluationSubmitRequest(ProcedureReadRequest):
    submission: EvaluationSubmission


class EvaluationReadRequest(ProcedureReadRequest):
    case_id: Id


class EvaluationResponse(ApiResponse):
    receipt: EvaluationAdmission


class ProcedureSelectRequest(ScopedRequest):
    policy_id: Id
    context_id: Id
    max_instruction_bytes: Annotated[int, Between(0, MAX_INSTRUCTION_BYTES)]
    """Procedures whose instructions take more UTF-8 bytes are passed over."""
    session_id: ShownIn = None


class ProcedureSelected(Model):
    type: Literal["procedure"] = "procedure"
    procedure: Procedure


class ProcedureBaseline(Model):
    type: Literal["baseline"] = "baseline"
    baseline_revision: str
    reason: Literal["no_qualified_compatible_procedure"] = "no_qualified_compatible_procedure"


class ProcedureSelectResponse(ApiResponse):
    policy_id: str
    context_id: str
    selection: Annotated[ProcedureSelected | ProcedureBaseline, Field(discriminator="type")]


class ProcedureTrialPoint(Model):
    case_id: str
    phase: Phase
    baseline_utility: float
    candidate_utility: float
    within_budget: bool
    recorded_at_millis: Millis
