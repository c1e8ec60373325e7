"""How a report moves an attempt."""

from app.core.errors import IdempotencyConflict
from app.experiences.schemas import ExperienceAttempt, ExperienceCommand
from app.tools.reporting import FINAL, require_revision, running_total


def advance(attempt: ExperienceAttempt, command: ExperienceCommand) -> ExperienceAttempt:
    """The attempt after the command, or the first refusal that applies."""
    require_revision(command.expected_revision, attempt.revision)
    if attempt.outcome in FINAL and command.outcome != attempt.outcome:
        raise IdempotencyConflict(
            f"command.outcome: the attempt ended as {attempt.outcome}, "
            "and later events must repeat that"
        )
    if command.context_digest != attempt.receipt.context_digest:
        raise IdempotencyConflict("command.context_digest: is not the one in the attempt's receipt")
    return attempt.replace(
        revision=attempt.revision + 1,
        outcome=command.outcome,
        last_event_id=command.event_id,
        reported_cost_units=command.cost_units,
        reported_latency_ms=command.latency_ms,
        observed_cost_units=running_total(
            attempt.observed_cost_units, command.cost_units, "command.cost_units"
        ),
        observed_latency_ms=running_total(
            attempt.observed_latency_ms, command.latency_ms, "command.latency_ms"
        ),
    )
