"""A request and its events vouch for each other, and for the artifact that a success registered."""

from collections.abc import Sequence
from typing import Any

from app.records.kind import Address, Found, Kind, Listing
from app.tools.development.schemas import State, ToolDevelopment, ToolDevelopmentEvent
from app.tools.kinds import ARTIFACT


def state_prefix(state: State) -> bytes:
    """A request's second key is its state, then its id, so a worker skips the finished ones."""
    return f"{state}/".encode()


def _last_event(found: Found[ToolDevelopment]) -> list[Address[Any]]:
    development = found.value
    if development.last_event_id is None:
        return []
    return [DEVELOPMENT_EVENT.at(found.space, development.last_event_id, of=development.id)]


def _is_as_last_commanded(found: Found[ToolDevelopment], events: Sequence[Found[Any]]) -> bool:
    development = found.value
    expected = events[0].value.record if events else ToolDevelopment(receipt=development.receipt)
    return development == expected


def _request_and_artifact(found: Found[ToolDevelopmentEvent]) -> list[Address[Any]]:
    then = found.value.record
    request = DEVELOPMENT.at(found.space, then.id)
    if then.artifact_id is None:
        return [request]
    return [request, ARTIFACT.at(found.space, then.artifact_id)]


def _belongs_to_request(found: Found[ToolDevelopmentEvent], related: Sequence[Found[Any]]) -> bool:
    then = found.value.record
    now, *artifacts = (each.value for each in related)
    return (
        then.receipt == now.receipt
        and then.revision <= now.revision
        and all(artifact.artifact_digest == then.artifact_digest for artifact in artifacts)
    )


DEVELOPMENT: Kind[ToolDevelopment] = Kind(
    name="tool_development",
    model=ToolDevelopment,
    describe=lambda development: Listing(
        development.id,
        development.receipt.request.objective,
        development.receipt.recorded_at_millis,
        status=development.state,
        revision=development.revision,
        lookup=state_prefix(development.state) + development.id.encode(),
        people=[development.receipt.actor.subject_id],
    ),
    related=_last_event,
    agrees=_is_as_last_commanded,
)
DEVELOPMENT_EVENT: Kind[ToolDevelopmentEvent] = Kind(
    name="tool_development_event",
    model=ToolDevelopmentEvent,
    learning=lambda event: bool((told := event.command.report) and told.outcome == "succeeded"),
    parents=[DEVELOPMENT.name],
    describe=lambda event: Listing(
        event.command.event_id,
        event.record.reason,
        event.recorded_at_millis,
        status=event.record.state,
        revision=event.record.revision,
    ),
    related=_request_and_artifact,
    agrees=_belongs_to_request,
)
