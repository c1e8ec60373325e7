from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import model_validator

from app.activity.actions import ACTIONS
from app.catalog.schemas import CompanyLearningResource
from app.core.bounds import invalid
from app.core.types import Between, Id, Items, Millis, Model, Name
from app.web.paging import Paging
from app.web.schemas import ApiRequest, ApiResponse

if TYPE_CHECKING:
    ActionName = str
    TargetType = str
else:
    ActionName = Literal[tuple(ACTIONS)]
    TargetType = Literal[tuple(sorted({action.target for action in ACTIONS.values()}))]

ActionNames = Annotated[list[ActionName], Items(1, 200)]


class ActivityActor(Model):
    """All is null for what the service or its operator did."""

    credential_id: str | None
    subject_id: str | None
    account_id: str | None
    """Null unless a login was used, as is `username`."""
    username: str | None


class ActivityTarget(Model):
    type: TargetType
    id: str | None
    kind: str | None
    """The kind of a change, the mode of a freeze, or the sort of thing that was redacted."""
    references: dict[str, str]
    """Every opaque id that the event has, by name, such as `change_id` or `undo_snapshot_id`."""
    project_id: str | None
    agent_id: str | None
    user_id: str | None
    """Whose data it is. Null once nothing else is stored about them."""
    resource: CompanyLearningResource | None
    """For a resource, what the catalog reads it by."""


class ActivityEvent(Model):
    id: str
    """That of its ledger row, of which `/ledger/inclusion` gives a proof."""
    at_millis: Millis
    action: ActionName
    actor: ActivityActor
    target: ActivityTarget


class ActivityFilter(Model):
    """Members are ANDed, and one that is null matches everything."""

    actions: ActionNames | None = None
    credential_id: Id | None = None
    """The key that acted, itself or through a login."""
    project_id: Name | None = None
    agent_id: Name | None = None
    user_id: Name | None = None
    """The person whose data it is about."""
    target_id: Id | None = None
    """The change, key, account or other thing that it was done to, unless that is a resource."""
    resource: CompanyLearningResource | None = None
    since_millis: Millis | None = None
    until_millis: Millis | None = None

    @model_validator(mode="after")
    def _has_one_target(self) -> Self:
        if self.target_id is not None and self.resource is not None:
            raise invalid("give target_id or resource, not both")
        return self


class ActivityRequest(Paging, ActivityFilter, ApiRequest):
    order: Literal["newest", "oldest"] = "newest"
    wait_millis: Annotated[int, Between(0, 30_000)] = 0
    """How long to wait for an event, if there is none yet. It needs the order `oldest`."""

    @model_validator(mode="after")
    def _waits_at_the_end(self) -> Self:
        if self.wait_millis and self.order != "oldest":
            raise invalid('wait_millis needs the order "oldest", in which new events come last')
        return self


class ActivityResponse(ApiResponse):
    items: list[ActivityEvent]
    next_cursor: str | None
    """Never null in the order `oldest`, where it also leads to events that are yet to come."""
    more: bool
    """Whether another page can be read at once. If so, this one may be short or even empty."""
