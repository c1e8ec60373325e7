"""A chosen set of events with its totals. An export stores nothing, and is the same every time."""

from collections import Counter
from collections.abc import Sequence

from app.core.errors import IdempotencyConflict, InvalidRequest
from app.core.scope import Space
from app.experiences.digests import PENDING, with_digest
from app.experiences.kinds import EXPERIENCE_EVENT
from app.experiences.schemas import (
    ExperienceAttempt,
    ExperienceEvent,
    ExperienceExport,
    ExperienceReference,
    ExperienceSelection,
    ExperienceSummary,
    ExperienceTotals,
)
from app.records.kind import Found
from app.records.reading import find_all, present
from app.store import Reader


async def export_events(
    reader: Reader, space: Space, selection: ExperienceSelection, field: str
) -> tuple[ExperienceExport, list[Found[ExperienceEvent]]]:
    """The export of the selection in a request's `field`, and its stored events in that order."""
    addresses = [
        EXPERIENCE_EVENT.at(space, reference.event_id, of=reference.attempt_id)
        for reference in selection.events
    ]
    stored = await find_all(reader, addresses)
    by_attempt: dict[str, Found[ExperienceEvent]] = {}
    for index, reference in enumerate(selection.events):
        place = f"{field}.events[{index}]"
        if reference.attempt_id in by_attempt:
            raise InvalidRequest(f"{place}.attempt_id: an attempt may be cited only once")
        event = present(stored[index], EXPERIENCE_EVENT, place)
        _require_match(event.value, reference, selection, place)
        by_attempt[reference.attempt_id] = event

    # Code points sort as their UTF-8 bytes do.
    events = [by_attempt[attempt_id] for attempt_id in sorted(by_attempt)]
    export = ExperienceExport(
        context_digest=selection.context_digest,
        accounting_unit=selection.accounting_unit,
        events=[event.value for event in events],
        summary=_summary([event.value.record for event in events]),
        export_digest=PENDING,
    )
    return with_digest(export), events


def _require_match(
    event: ExperienceEvent,
    reference: ExperienceReference,
    selection: ExperienceSelection,
    place: str,
) -> None:
    receipt = event.record.receipt
    if event.event_digest != reference.event_digest:
        raise IdempotencyConflict(f"{place}.event_digest: is not that of this event")
    if receipt.context_digest != selection.context_digest:
        raise IdempotencyConflict(f"{place}: this attempt has another context_digest")
    if receipt.request.accounting_unit != selection.accounting_unit:
        raise IdempotencyConflict(f"{place}: this attempt has another accounting_unit")


def _summary(attempts: Sequence[ExperienceAttempt]) -> ExperienceSummary:
    outcomes = Counter(attempt.outcome for attempt in attempts)
    return ExperienceSummary(
        attempts=len(attempts),
        succeeded=outcomes["succeeded"],
        failed=outcomes["failed"],
        cancelled=outcomes["cancelled"],
        unknown=outcomes["unknown"],
        cost_units=_totals(
            reported=[attempt.reported_cost_units for attempt in attempts],
            observed=[attempt.observed_cost_units for attempt in attempts],
        ),
        latency_ms=_totals(
            reported=[attempt.reported_latency_ms for attempt in attempts],
            observed=[attempt.observed_latency_ms for attempt in attempts],
        ),
    )


def _totals(*, reported: Sequence[int | None], observed: Sequence[int | None]) -> ExperienceTotals:
    known = [figure for figure in reported if figure is not None]
    unknown = len(reported) - len(known)
    return ExperienceTotals(
        known_reports=len(known),
        unknown_reports=unknown,
        reported_total=None if unknown else str(sum(known)),
        observed_lower_bound=str(sum(figure or 0 for figure in observed)),
    )
