"""An attempt's events in order, up to a pin that later reports do not move."""

from app.core.errors import IdempotencyConflict, InvalidRequest, StorageInconsistency
from app.core.scope import Space
from app.experiences.kinds import EXPERIENCE, EXPERIENCE_EVENT, revision_key
from app.experiences.schemas import (
    ExperienceCursor,
    ExperienceEvent,
    ExperienceHistoryQuery,
    ExperiencePage,
)
from app.records.reading import find, looked_up, require
from app.store import Reader

_BEFORE_ANY_EVENT = 1


async def read_history(
    reader: Reader, space: Space, attempt_id: str, query: ExperienceHistoryQuery
) -> ExperiencePage:
    attempt = (await require(reader, EXPERIENCE.at(space, attempt_id), "attempt_id")).value
    receipt_digest = attempt.receipt.receipt_digest

    async def revision_at(event_id: str | None, field: str) -> int:
        if event_id is None:
            return _BEFORE_ANY_EVENT
        (event,) = await find(reader, EXPERIENCE_EVENT.at(space, event_id, of=attempt_id))
        if event is None:
            raise InvalidRequest(f"query.cursor.{field}: this attempt has no such event")
        return event.value.record.revision

    if query.cursor is None:
        pin, through, after = attempt.last_event_id, attempt.revision, _BEFORE_ANY_EVENT
    elif query.cursor.receipt_digest != receipt_digest:
        raise IdempotencyConflict("query.cursor.receipt_digest: is not that of this attempt")
    else:
        pin = query.cursor.through_event_id
        through = await revision_at(pin, "through_event_id")
        after = await revision_at(query.cursor.after_event_id, "after_event_id")

    last = min(after + query.limit, through)
    events = await _events(reader, space, attempt_id, range(after + 1, last + 1))
    cursor = None
    if last < through:
        cursor = ExperienceCursor(
            receipt_digest=receipt_digest,
            through_event_id=pin,
            after_event_id=events[-1].command.event_id,
        )
    return ExperiencePage(
        receipt_digest=receipt_digest,
        through_revision=through,
        events=events,
        scanned_events=len(events),
        next_cursor=cursor,
        complete=cursor is None,
    )


async def _events(
    reader: Reader, space: Space, attempt_id: str, revisions: range
) -> list[ExperienceEvent]:
    if not revisions:
        return []
    found = await looked_up(
        reader,
        EXPERIENCE_EVENT,
        EXPERIENCE_EVENT.prefix(space, attempt_id),
        after=revision_key(revisions.start - 1),
        limit=len(revisions),
    )
    if [event.record.revision for event in found] != list(revisions):
        raise StorageInconsistency("an event is missing from this attempt's history")
    return [event.value for event in found]
