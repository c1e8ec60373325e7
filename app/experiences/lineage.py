"""The events that an attempt follows from."""

from app.core.errors import StorageInconsistency
from app.core.scope import Space
from app.experiences.kinds import EXPERIENCE, EXPERIENCE_EVENT
from app.experiences.schemas import ExperienceEvent, ExperienceLineage
from app.records.reading import find, require
from app.store import Reader


async def read_lineage(
    reader: Reader, space: Space, attempt_id: str, max_depth: int
) -> ExperienceLineage:
    attempt = await require(reader, EXPERIENCE.at(space, attempt_id), "attempt_id")
    origin = receipt = attempt.value.receipt
    ancestors: list[ExperienceEvent] = []
    # Each link pins a digest that covers the link before it, so matching digests rule out a cycle.
    while (parent := receipt.request.parent) and len(ancestors) < max_depth:
        # Verifying the event needs its attempt, and asking for both saves a round trip.
        event, _ = await find(
            reader,
            EXPERIENCE_EVENT.at(space, parent.event_id, of=parent.attempt_id),
            EXPERIENCE.at(space, parent.attempt_id),
        )
        if event is None or event.value.event_digest != receipt.parent_event_digest:
            raise StorageInconsistency("an ancestor of this attempt is missing or was replaced")
        ancestors.append(event.value)
        receipt = event.value.record.receipt
    return ExperienceLineage(
        origin=origin,
        ancestors=ancestors,
        next_parent=parent,
        next_parent_digest=receipt.parent_event_digest,
        complete=parent is None,
    )
