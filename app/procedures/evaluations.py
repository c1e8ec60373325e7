"""Recording evaluations. The cost of one does not depend on how many came before it."""

from app.core.errors import Forbidden, StorageInconsistency
from app.core.scope import Space
from app.procedures.admission import admit
from app.procedures.kinds import (
    EVALUATION_SUBMISSION,
    PAIRED_EVALUATION,
    PROCEDURE,
    by_admission,
    by_evidence,
)
from app.procedures.qualification import Sums, after_trial, within_budget
from app.procedures.schemas import (
    EvaluationAdmission,
    EvaluationPair,
    EvaluationSubmission,
    EvaluationTrial,
    Procedure,
    ProcedureTrialPoint,
)
from app.procedures.service import revise
from app.records.kind import Found
from app.records.reading import find, looked_up, present
from app.records.writing import record, require_replay
from app.store import Company, Edit, Reader, Write
from app.web.caller import Caller


async def submit(
    caller: Caller, space: Space, procedure_id: str, submission: EvaluationSubmission
) -> EvaluationAdmission:
    address = EVALUATION_SUBMISSION.at(space, submission.case_id, of=procedure_id)

    async def rule(write: Write) -> EvaluationAdmission:
        procedure, known = await find(write, PROCEDURE.at(space, procedure_id), address)
        procedure = present(procedure, PROCEDURE, "procedure_id")
        before = procedure.value.record
        if caller.actor.subject_id != before.proposal.policy.evaluator_id:
            raise Forbidden("only the policy's evaluator_id may evaluate this procedure")
        if known:
            require_replay(known, known.value.submission, submission, "submission.case_id")
            return known.value

        same_evidence = address.prefix + by_evidence(submission.evidence_ref)
        spent = await looked_up(write, EVALUATION_SUBMISSION, same_evidence, limit=1)
        outcome, reason, trial = admit(procedure.value, submission, evidence_spent=bool(spent))
        pair, edits = await _count(write, procedure, trial) if trial else (None, [])
        admission = EvaluationAdmission(
            tenant=write.company_id,
            namespace=space.text,
            procedure_id=procedure_id,
            actor=caller.actor,
            submission=submission,
            outcome=outcome,
            reason=reason,
            state_after=pair.value.state_after if pair else before.state,
            evaluation=pair.value if pair else None,
            recorded_at_millis=write.now,
        )
        created = address.created(admission, bound_to=[pair] if pair else [])
        suspended = pair is not None and admission.state_after == "Suspended"
        facts = {"stopped": admission.state_after} if suspended else None
        await record(write, address, created, *edits, of=procedure, facts=facts)
        return admission

    return await caller.write_by(rule, space)


async def _count(
    write: Write, procedure: Found[Procedure], trial: EvaluationTrial
) -> tuple[Found[EvaluationPair], list[Edit]]:
    """The trial as it will be stored, and the edits that store it and apply it."""
    sums = Sums.decode(procedure.record.memo)
    live, sums = after_trial(procedure.value.record, sums, trial, write.now)
    pair = EvaluationPair(evaluation=trial, state_after=live.state, recorded_at_millis=write.now)
    address = PAIRED_EVALUATION.at(procedure.space, trial.case_id, of=procedure.record.id)
    created = address.created(pair, lookup=by_admission(live.accepted_trials))
    edits = [created, *await revise(write, procedure, live, sums.encode())]
    return Found(PAIRED_EVALUATION, created.new, write.company_id), edits


async def read(
    company: Company, space: Space, procedure_id: str, case_id: str
) -> EvaluationAdmission:
    address = EVALUATION_SUBMISSION.at(space, case_id, of=procedure_id)
    async with company.read() as reader:
        procedure, admission = await find(reader, PROCEDURE.at(space, procedure_id), address)
    present(procedure, PROCEDURE, "procedure_id")
    return present(admission, EVALUATION_SUBMISSION, "case_id").value


async def trials(
    reader: Reader, procedure: Found[Procedure], *, after: int, limit: int
) -> list[ProcedureTrialPoint]:
    """Accepted trials in the order of admission, from the one that follows the first `after`."""
    live = procedure.value.record
    prefix = PAIRED_EVALUATION.prefix(procedure.space, procedure.record.id)
    pairs = await looked_up(
        reader, PAIRED_EVALUATION, prefix, after=by_admission(after), limit=limit
    )
    ordinals = range(after + 1, live.accepted_trials + 1)[:limit]
    if [pair.record.lookup for pair in pairs] != [prefix + by_admission(n) for n in ordinals]:
        raise StorageInconsistency("the stored trials are not those that the procedure counted")
    return [
        ProcedureTrialPoint(
            case_id=pair.evaluation.case_id,
            phase=pair.evaluation.phase,
            baseline_utility=pair.evaluation.baseline_utility,
            candidate_utility=pair.evaluation.candidate_utility,
            within_budget=within_budget(live.proposal.policy, pair.evaluation),
            recorded_at_millis=pair.recorded_at_millis,
        )
        for pair in (found.value for found in pairs)
    ]
