"""The feed's index over the ledger. It can always be made again, so no image holds it."""

from typing import Literal, NamedTuple

from app.core.marks import Ref, RefBytes
from app.core.types import MIN_I64
from app.store import Operational, index


class EventRow(NamedTuple):
    """What an event is found by. It is erased with the chain of its ledger row."""

    position: int
    """That of its leaf. Ids commit out of order, and leaves do not."""
    row_id: Ref
    chain: RefBytes
    at: int
    action: Ref
    credential_id: Ref | None
    project_id: Ref | None
    agent_id: Ref | None
    person: Ref | None
    """A keyed hash."""
    target: RefBytes | None
    """A resource's stamp, or the id of anything else."""


class TimeBound(NamedTuple):
    """Times only roughly follow positions, so a range of the one is mapped to the other.

    All events before the `position` of a `since` bound are older than its `at`. All events from
    that of an `until` bound on are at least as new as the next one's `at`.
    """

    side: Literal["since", "until"]
    at: int
    position: int


class Progress(NamedTuple):
    size: int = 0
    """How many leaves are indexed."""
    latest_at: int = MIN_I64
    unnamed_after: RefBytes | None = None
    """While events of an earlier release lack their resource: the last record that was seen."""


FILTERED = ("action", "credential_id", "project_id", "agent_id", "person", "target")

EVENTS = Operational(
    "events",
    EventRow,
    index("events_by_chain", "chain", "at"),
    *(
        index(f"events_by_{column}", column, "position", where=f"{column} IS NOT NULL")
        for column in FILTERED
    ),
    key=("position",),
    in_images=False,
)
TIME_BOUNDS = Operational(
    "event_times", TimeBound, key=("side", "at"), compact=True, in_images=False
)
PROGRESS = Operational("event_progress", Progress, key=(), in_images=False)
