"""Whether a submission counts as a trial, and if not, why."""

from typing import NamedTuple

from app.procedures.schemas import (
    EvaluationSubmission,
    EvaluationTrial,
    Outcome,
    Phase,
    Procedure,
    Reason,
    State,
)


class Verdict(NamedTuple):
    outcome: Outcome
    reason: Reason
    trial: EvaluationTrial | None = None


_NOT_COMPLETE = {
    "rejected": Verdict("rejected", "evaluator_rejected"),
    "incomplete": Verdict("incomplete", "incomplete_evidence"),
    "cancelled": Verdict("cancelled", "evaluator_reported_cancelled"),
    "pending_or_unknown": Verdict("pending_or_unknown", "outcome_unknown"),
}
_OPEN_PHASE: dict[State, Phase] = {"Candidate": "Qualification", "Active": "Monitoring"}


def admit(procedure: Procedure, given: EvaluationSubmission, *, evidence_spent: bool) -> Verdict:
    """`evidence_spent` says whether an accepted case of this procedure has the same reference."""
    request, terms = procedure.receipt.request, procedure.record.proposal
    agreed = (request.policy_id, request.context_id, terms.baseline_revision)
    if (given.policy_id, given.context_id, given.baseline_revision) != agreed:
        return Verdict("rejected", "contract_mismatch")
    if given.status != "complete":
        return _NOT_COMPLETE[given.status]
    if given.candidate_cost_units is None or given.candidate_latency_ms is None:
        return Verdict("unknown_consumption", "consumption_unknown")
    if given.baseline_utility is None or given.candidate_utility is None:
        return Verdict("incomplete", "utility_unknown")

    in_range = 0 <= given.baseline_utility <= 1 and 0 <= given.candidate_utility <= 1
    fresh = not evidence_spent and given.evidence_ref not in terms.source_refs
    if not (in_range and fresh and given.phase == _OPEN_PHASE.get(procedure.record.state)):
        return Verdict("rejected", "evidence_or_phase_rejected")
    trial = EvaluationTrial(
        case_id=given.case_id,
        phase=given.phase,
        evaluator_id=terms.policy.evaluator_id,
        evaluation_contract=terms.policy.evaluation_contract,
        evidence_ref=given.evidence_ref,
        baseline_utility=given.baseline_utility,
        candidate_utility=given.candidate_utility,
        candidate_cost_units=given.candidate_cost_units,
        candidate_latency_ms=given.candidate_latency_ms,
    )
    return Verdict("accepted", "accepted", trial)
