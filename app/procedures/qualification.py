"""`fixed_budget_hoeffding_v1`: how trials move a procedure from one state to the next."""

import math
from fractions import Fraction
from typing import NamedTuple

from app.procedures.schemas import EvaluationTrial, ProcedureDecision, ProcedureRecord, State
from app.registry.schemas import PolicyParameters

OPERATOR = "operator"

STOPPED_FROM: dict[State, State] = {"Candidate": "Rejected", "Active": "Suspended"}


class Sums(NamedTuple):
    """Over the qualification trials. Exact, so that their order cannot change a verdict."""

    improvement: Fraction = Fraction(0)
    utility: Fraction = Fraction(0)

    def encode(self) -> bytes:
        return f"{self.improvement} {self.utility}".encode()

    @classmethod
    def decode(cls, memo: bytes | None) -> "Sums":
        return cls(*map(Fraction, memo.decode().split())) if memo else cls()


def radius(trials: int, confidence_delta: float) -> float:
    """Hoeffding's one-sided margin for a mean of independent values in [-1, 1]."""
    return math.sqrt(-2 * math.log(confidence_delta) / trials)


def within_budget(policy: PolicyParameters, trial: EvaluationTrial) -> bool:
    return (
        trial.candidate_cost_units <= policy.max_cost_units
        and trial.candidate_latency_ms <= policy.max_latency_ms
    )


def after_trial(
    record: ProcedureRecord, sums: Sums, trial: EvaluationTrial, now: int
) -> tuple[ProcedureRecord, Sums]:
    """Counts a trial that was admitted, and so has the phase of the record's state."""
    if trial.phase == "Monitoring":
        return _monitored(record, trial, now), sums

    policy = record.proposal.policy
    candidate = Fraction(trial.candidate_utility)
    improvement = candidate - Fraction(trial.baseline_utility)
    sums = Sums(sums.improvement + improvement, sums.utility + candidate)
    count = record.qualification_count + 1
    record = record.replace(
        qualification_count=count,
        mean_improvement=float(sums.improvement / count),
        mean_candidate_utility=float(sums.utility / count),
        budget_violations=record.budget_violations + (not within_budget(policy, trial)),
    )
    # The bound holds for one look at a number of trials fixed beforehand, so none is taken sooner.
    if count == policy.qualification_trials:
        record = _judged(record, trial.case_id, now)
    return record, sums


def stopped(record: ProcedureRecord, reason: str, now: int) -> ProcedureRecord | None:
    """The record once an administrator has stopped it, or None if its state is final."""
    state = STOPPED_FROM.get(record.state)
    return None if state is None else _moved(record, state, reason, OPERATOR, now)


def _judged(record: ProcedureRecord, case_id: str, now: int) -> ProcedureRecord:
    policy, count = record.proposal.policy, record.qualification_count
    bound = record.mean_improvement - radius(count, policy.confidence_delta)
    utility, violations = record.mean_candidate_utility, record.budget_violations
    gates = [
        _at_least("improvement", "lower bound", bound, policy.min_improvement),
        _at_least("utility", "mean", utility, policy.min_candidate_utility),
        _gate("budget", violations == 0, f"{violations} of {count} trials over budget"),
    ]
    state: State = "Active" if all(passed for passed, _ in gates) else "Rejected"
    reason = f"After {count} trials: {'; '.join(wording for _, wording in gates)}."
    record = record.replace(lower_improvement_bound=max(bound, -1.0))
    return _moved(record, state, reason, case_id, now)


def _gate(name: str, passed: bool, figures: str) -> tuple[bool, str]:
    return passed, f"{name} {'passed' if passed else 'failed'} ({figures})"


def _at_least(name: str, measure: str, value: float, least: float) -> tuple[bool, str]:
    passed, shown = value >= least, float(f"{value:.4g}")
    # A near miss keeps all its digits, or it would read as a pass.
    if (shown >= least) != passed:
        shown = value
    return _gate(name, passed, f"{measure} {shown}, needs {least}")


def _monitored(record: ProcedureRecord, trial: EvaluationTrial, now: int) -> ProcedureRecord:
    policy = record.proposal.policy
    faults = _faults(policy, trial)
    streak = record.failure_streak + 1 if faults else 0
    record = record.replace(monitoring_count=record.monitoring_count + 1, failure_streak=streak)
    if streak < policy.max_failure_streak:
        return record
    reason = (
        f"Monitoring failed: the failure streak reached {streak}. "
        f"In the last trial, {' and '.join(faults)}."
    )
    return _moved(record, "Suspended", reason, trial.case_id, now)


def _faults(policy: PolicyParameters, trial: EvaluationTrial) -> list[str]:
    utility, faults = trial.candidate_utility, []
    if utility < policy.min_candidate_utility:
        faults.append(f"utility {utility} was below the minimum of {policy.min_candidate_utility}")
    if utility < trial.baseline_utility:
        faults.append(f"utility {utility} was below the baseline's {trial.baseline_utility}")
    if not within_budget(policy, trial):
        faults.append(
            f"{trial.candidate_cost_units} cost units in {trial.candidate_latency_ms} ms were over "
            f"the budget of {policy.max_cost_units} in {policy.max_latency_ms} ms"
        )
    return faults


def _moved(
    record: ProcedureRecord, state: State, reason: str, case_id: str, now: int
) -> ProcedureRecord:
    decision = ProcedureDecision(
        from_=record.state, to=state, reason=reason, triggering_case=case_id, recorded_at_millis=now
    )
    return record.replace(state=state, decisions=[*record.decisions, decision])
