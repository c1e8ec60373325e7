"""What reports on experiences and on development requests have in common."""

from collections.abc import Sequence
from typing import Any

from app.core.errors import InvalidRequest, RevisionConflict
from app.core.scope import Actor
from app.records.kind import Address, Found, Kind
from app.records.writing import require_replay

FINAL = frozenset({"succeeded", "failed", "cancelled"})


def last_event(found: Found[Any], kind: Kind[Any]) -> list[Address[Any]]:
    event_id = found.value.last_event_id
    return [] if event_id is None else [kind.at(found.space, event_id, of=found.value.id)]


def is_as_last_reported(found: Found[Any], events: Sequence[Found[Any]]) -> bool:
    now = found.value
    return bool(now == (events[0].value.record if events else type(now)(receipt=now.receipt)))


def belongs_to(event: Found[Any], related: Sequence[Found[Any]]) -> bool:
    """Whether the event is one of the first record that it relates to."""
    then, now = event.value.record, related[0].value
    return bool(then.receipt == now.receipt and then.revision <= now.revision)


def require_same_opening(known: Found[Any], request: object, actor: Actor) -> None:
    first = known.value.receipt
    stored = [first.request, first.actor.subject_id]
    require_replay(known, stored, [request, actor.subject_id], "request.id")


def require_revision(expected: int, current: int) -> None:
    if expected != current:
        raise RevisionConflict(
            f"command.expected_revision: the current revision is {current}, not {expected}; "
            "read the record again"
        )


def running_total(observed: int | None, reported: int | None, field: str) -> int | None:
    """The highest figure known after a report. Null is unknown, and leaves it as it was."""
    if reported is None:
        return observed
    if observed is not None and reported < observed:
        raise InvalidRequest(
            f"{field}: is a running total, and must not fall below the {observed} already reported"
        )
    return reported
