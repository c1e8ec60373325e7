"""An attempt and its events vouch for each other, so neither can be put back or lost unseen."""

from app.experiences.schemas import ExperienceAttempt, ExperienceBinding, ExperienceEvent
from app.records.kind import Kind, Listing
from app.registry.kinds import CONTEXT
from app.tools.reporting import belongs_to, is_as_last_reported, last_event


def revision_key(revision: int) -> bytes:
    """An event's second key, by which history is read in order."""
    return revision.to_bytes(8)


EXPERIENCE: Kind[ExperienceAttempt] = Kind(
    name="experience",
    model=ExperienceAttempt,
    describe=lambda attempt: Listing(
        attempt.id,
        None,
        attempt.receipt.recorded_at_millis,
        status=attempt.outcome or "unreported",
        revision=attempt.revision,
        people=[attempt.receipt.actor.subject_id, attempt.receipt.request.reporter_subject_id],
    ),
    related=lambda attempt: last_event(attempt, EXPERIENCE_EVENT),
    agrees=is_as_last_reported,
    titled_by=CONTEXT.name,
)
EXPERIENCE_EVENT: Kind[ExperienceEvent] = Kind(
    name="experience_event",
    model=ExperienceEvent,
    parents=[EXPERIENCE.name],
    describe=lambda event: Listing(
        event.command.event_id,
        event.command.evidence.reference,
        event.recorded_at_millis,
        status=event.command.outcome,
        revision=event.record.revision,
        lookup=revision_key(event.record.revision),
    ),
    related=lambda event: [EXPERIENCE.at(event.space, event.value.record.id)],
    agrees=belongs_to,
    bindable=True,
    parent_id=lambda event: event.record.id,
)
# It is bound to its event and its artifact, which rechecks the digests copied from them.
BINDING = Kind(
    name="experience_binding",
    model=ExperienceBinding,
    parents=[EXPERIENCE.name],
    describe=lambda binding: Listing(
        binding.request.id, binding.request.artifact_id, binding.recorded_at_millis
    ),
    parent_id=lambda binding: binding.attempt_id,
)
