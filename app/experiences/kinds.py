"""An attempt and its events vouch for each other, so neither can be put back or lost unseen."""

from collections.abc import Sequence
from typing import Any

from app.experiences.schemas import ExperienceAttempt, ExperienceBinding, ExperienceEvent
from app.records.kind import Address, Found, Kind, Listing


def revision_key(revision: int) -> bytes:
    """An event's second key, by which history is read in order."""
    return revision.to_bytes(8)


def _last_event(found: Found[ExperienceAttempt]) -> list[Address[Any]]:
    attempt = found.value
    if attempt.last_event_id is None:
        return []
    return [EXPERIENCE_EVENT.at(found.space, attempt.last_event_id, of=attempt.id)]


def _is_as_last_reported(found: Found[ExperienceAttempt], events: Sequence[Found[Any]]) -> bool:
    attempt = found.value
    expected = events[0].value.record if events else ExperienceAttempt(receipt=attempt.receipt)
    return attempt == expected


def _belongs_to_attempt(found: Found[ExperienceEvent], attempts: Sequence[Found[Any]]) -> bool:
    then = found.value.record
    now: ExperienceAttempt = attempts[0].value
    return then.receipt == now.receipt and then.revision <= now.revision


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
    related=_last_event,
    agrees=_is_as_last_reported,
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
    agrees=_belongs_to_attempt,
)
# It is bound to its event and its artifact, which rechecks the digests copied from them.
BINDING = Kind(
    name="experience_binding",
    model=ExperienceBinding,
    parents=[EXPERIENCE.name],
    describe=lambda binding: Listing(
        binding.request.id, binding.request.artifact_id, binding.recorded_at_millis
    ),
)
