"""A request and its events vouch for each other, and for the artifact that a success registered."""

from collections.abc import Sequence
from typing import Any

from app.records.kind import Address, Found, Kind, Listing
from app.tools.development.schemas import State, ToolDevelopment, ToolDevelopmentEvent
from app.tools.kinds import ARTIFACT
from app.tools.reporting import belongs_to, is_as_last_reported, last_event


def state_prefix(state: State) -> bytes:
    """A request's second key is its state, then its id, so a worker skips the finished ones."""
    return f"{state}/".encode()


def _request_and_artifact(found: Found[ToolDevelopmentEvent]) -> list[Address[Any]]:
    then = found.value.record
    request = DEVELOPMENT.at(found.space, then.id)
    if then.artifact_id is None:
        return [request]
    return [request, ARTIFACT.at(found.space, then.artifact_id)]


def _belongs_to_request(found: Found[ToolDevelopmentEvent], related: Sequence[Found[Any]]) -> bool:
    digests = {artifact.value.artifact_digest for artifact in related[1:]}
    return belongs_to(found, related) and digests <= {found.value.record.artifact_digest}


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
    related=lambda development: last_event(development, DEVELOPMENT_EVENT),
    agrees=is_as_last_reported,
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
    parent_id=lambda event: event.record.id,
    copies_from=[ARTIFACT.name],
)
