"""The state machine of a development request. Its checks run in the order they are written."""

from app.core.bounds import require_bounds
from app.core.digest import digest
from app.core.errors import IdempotencyConflict, InvalidRequest
from app.tools.development.schemas import (
    Reason,
    State,
    ToolCancellationAction,
    ToolCommand,
    ToolDevelopment,
    ToolDevelopmentRequest,
    ToolReport,
)
from app.tools.reporting import FINAL, require_revision, running_total
from app.tools.schemas import ToolProfile, ToolProposal

REPORT = "command.action.report"


def advance(
    development: ToolDevelopment, profile: ToolProfile, command: ToolCommand
) -> ToolDevelopment:
    """The request after the command, or the first refusal that applies.

    Whether a reported artifact can be registered is for the caller to find out.
    """
    require_revision(command.expected_revision, development.revision)
    if development.state in FINAL:
        raise IdempotencyConflict(
            f"request_id: the request ended as {development.state}, and takes no more commands"
        )
    if isinstance(command.action, ToolCancellationAction):
        require_bounds(command.action, "reason", at="command.action")
        moved = development.replace(state="cancellation_requested", reason="cancellation_requested")
    else:
        moved = _reported(development, profile, command.action.report)
    return moved.replace(revision=development.revision + 1, last_event_id=command.event_id)


def _reported(
    development: ToolDevelopment, profile: ToolProfile, report: ToolReport
) -> ToolDevelopment:
    receipt, artifact = development.receipt, report.artifact
    require_bounds(report, "evidence_ref", "detail", at=REPORT)
    if report.executor_profile_digest != receipt.executor_profile_digest:
        raise IdempotencyConflict(
            f"{REPORT}.executor_profile_digest: is not the one in the request's receipt"
        )
    if artifact and report.outcome != "succeeded":
        raise InvalidRequest(f"{REPORT}.artifact: only a succeeded report may hold one")
    cost = running_total(development.observed_cost_units, report.cost_units, f"{REPORT}.cost_units")
    latency = running_total(
        development.observed_latency_ms, report.latency_ms, f"{REPORT}.latency_ms"
    )
    if report.outcome == "succeeded":
        _require_what_was_asked(artifact, receipt.request, profile)
        require_bounds(report, "artifact", at=REPORT)
    if report.outcome == "cancelled" and development.state != "cancellation_requested":
        raise IdempotencyConflict(
            f"{REPORT}.outcome: nobody asked to cancel this request; report failed instead"
        )

    state, reason = _verdict(development.state, profile, report)
    delivered = artifact if state == "succeeded" else None
    return development.replace(
        state=state,
        reason=reason,
        artifact_id=delivered.id if delivered else None,
        artifact_digest=digest(delivered) if delivered else None,
        cost_units=report.cost_units,
        latency_ms=report.latency_ms,
        observed_cost_units=cost,
        observed_latency_ms=latency,
    )


def _require_what_was_asked(
    artifact: ToolProposal | None, request: ToolDevelopmentRequest, profile: ToolProfile
) -> None:
    field = f"{REPORT}.artifact"
    if artifact is None:
        raise InvalidRequest(f"{field}: is required in a succeeded report")
    if artifact.runtime_image_digest != profile.runtime_image_digest:
        raise IdempotencyConflict(f"{field}.runtime_image_digest: is not the executor's")
    if artifact.parent_artifact_id != request.parent_artifact_id:
        raise IdempotencyConflict(f"{field}.parent_artifact_id: is not the request's")
    if artifact.repair_evidence_ref != request.repair_evidence_ref:
        raise IdempotencyConflict(f"{field}.repair_evidence_ref: is not the request's")
    if f"development:{request.id}" not in artifact.source_refs:
        raise IdempotencyConflict(f"{field}.source_refs: must hold development:<request_id>")


def _verdict(state: State, profile: ToolProfile, report: ToolReport) -> tuple[State, Reason]:
    waiting: State = state if state == "cancellation_requested" else "pending_or_unknown"
    match report.outcome:
        case "succeeded" if _over_budget(report, profile):
            return "failed", "resource_limit_exceeded"
        case "succeeded" if report.cost_units is None or report.latency_ms is None:
            return waiting, "unknown_consumption"
        case "succeeded":
            return "succeeded", "worker_reported_success"
        case "failed":
            return "failed", "worker_reported_failure"
        case "cancelled":
            return "cancelled", "worker_confirmed_cancellation"
        case "pending_or_unknown":
            return waiting, "worker_outcome_unknown"


def _over_budget(report: ToolReport, profile: ToolProfile) -> bool:
    cost, latency = report.cost_units or 0, report.latency_ms or 0
    return cost > profile.max_cost_units or latency > profile.max_latency_ms
