"""Procedures, strategies and their evidence, with the second keys that they are looked up by."""

import hashlib
from collections.abc import Sequence
from typing import Any

from app.procedures.qualification import STOPPED_FROM, stopped
from app.procedures.schemas import EvaluationAdmission, EvaluationPair, Procedure, State
from app.procedures.strategy_schemas import StrategyDetails, StrategyReceipt
from app.records.kind import Found, Kind, Listing
from app.records.tables import Record
from app.store import Retained, Rewritten

_PARENTS = ("procedure", "strategy")
_CONTRACT = ("policy", "context")
_REDACTED = "A redaction changed it."
_SUSPENDED = Retained(
    "suspended_procedures",
    "The instructions of these procedures changed, so they are no longer what was evaluated. "
    "An active one is suspended, and a candidate rejected. Propose each again under a new id.",
)


def by_state(state: State) -> bytes:
    return f"{state}/".encode()


def by_evidence(evidence_ref: str) -> bytes:
    return hashlib.sha256(evidence_ref.encode()).digest()


def by_admission(ordinal: int) -> bytes:
    return ordinal.to_bytes(8)


def _describe_procedure(procedure: Procedure) -> Listing:
    record = procedure.record
    return Listing(
        record.proposal.id,
        record.proposal.task,
        record.created_at_millis,
        status=record.state.lower(),
        lookup=by_state(record.state) + record.proposal.id.encode(),
        people=procedure.receipt.people,
    )


def _describe_strategy(receipt: StrategyReceipt) -> Listing:
    return Listing(
        receipt.request.id,
        receipt.request.instructions,
        receipt.proposal.record.created_at_millis,
        status="candidate",
        people=receipt.proposal.people,
    )


def _matches_procedure(strategy: Found[StrategyReceipt], related: Sequence[Found[Any]]) -> bool:
    (procedure,) = related
    same_status = strategy.record.status == procedure.record.status
    return same_status and strategy.value.proposal == procedure.value.receipt


def _describe_submission(admission: EvaluationAdmission) -> Listing:
    submission = admission.submission
    spent = by_evidence(submission.evidence_ref) + submission.case_id.encode()
    return Listing(
        submission.case_id,
        submission.detail or submission.evidence_ref,
        admission.recorded_at_millis,
        status=admission.outcome,
        lookup=spent if admission.evaluation else None,
    )


def _stopped_if_changed(old: Found[Procedure], new: Found[Procedure], outcome: Rewritten) -> Record:
    is_same = old.value.receipt.request.instructions == new.value.receipt.request.instructions
    live = stopped(new.value.record, _REDACTED, outcome.now)
    if live is None or (is_same and not new.record.is_blanked):
        return new.record
    outcome.note(_SUSPENDED, new.record.id)
    record: Record = new.revised(new.value.replace(record=live)).new
    return record


def _with_its_procedure(
    old: Found[StrategyReceipt], new: Found[StrategyReceipt], _: Rewritten
) -> Record:
    is_same = old.value.proposal.request.instructions == new.value.proposal.request.instructions
    status = {was.lower(): now.lower() for was, now in STOPPED_FROM.items()}.get(old.record.status)
    if status is None or (is_same and not new.record.is_blanked):
        return new.record
    record: Record = new.revised(new.value, status=status).new
    return record


PROCEDURE = Kind(
    name="procedure",
    model=Procedure,
    describe=_describe_procedure,
    learning=True,
    twin="strategy",
    copies_from=_CONTRACT,
    redacted=_stopped_if_changed,
)
# It is bound to its cohort's events, which stands for exporting them afresh at every read.
STRATEGY = Kind(
    name="strategy",
    model=StrategyReceipt,
    describe=_describe_strategy,
    learning=True,
    related=lambda found: [PROCEDURE.at(found.space, found.record.id)],
    agrees=_matches_procedure,
    details=lambda found, related: {
        "candidate": found.record.body,
        "procedure": related[0].record.body,
    },
    details_model=StrategyDetails,
    twin=PROCEDURE.name,
    copies_from=["experience_event"],
    redacted=_with_its_procedure,
)
EVALUATION_SUBMISSION = Kind(
    name="evaluation_submission",
    model=EvaluationAdmission,
    parents=_PARENTS,
    describe=_describe_submission,
    learning=lambda admission: admission.submission.phase == "Qualification",
    related=lambda found: [PROCEDURE.at(found.space, found.value.procedure_id)],
    parent_id=lambda admission: admission.procedure_id,
)
PAIRED_EVALUATION = Kind(
    name="paired_evaluation",
    model=EvaluationPair,
    parents=_PARENTS,
    describe=lambda pair: Listing(
        pair.evaluation.case_id,
        pair.evaluation.evidence_ref,
        pair.recorded_at_millis,
        status=pair.evaluation.phase,
    ),
    bindable=True,
)
