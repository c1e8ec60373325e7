from typing import Annotated

from app.activity.schemas import ActionName, ActionNames
from app.core.outbound.client import MAX_URL_LENGTH
from app.core.types import Millis, Model, Utf8, Uuid
from app.web.schemas import ApiRequest, ApiResponse

MOST_WEBHOOKS = 20
MOST_COUNTED = 10_000


class WebhookResult(Model):
    """One attempt to deliver an event."""

    at_millis: Millis
    event_id: str
    delivered: bool
    status: int | None
    """That of the receiver's answer. Null if none came."""
    error: str | None


class Webhook(Model):
    id: str
    url: str
    actions: list[ActionName] | None
    """Null for every action, also those that a later release adds."""
    created_at_millis: Millis
    backlog: int
    """The events that wait, counted up to 10,000."""
    last_result: WebhookResult | None
    failures: int
    """How many attempts in a row have failed."""
    next_attempt_at_millis: Millis | None
    """Null unless it backs off."""
    paused: bool
    """True in a database that was restored as a copy, which must not speak for the original."""


class WebhookCreateRequest(ApiRequest):
    url: Annotated[str, Utf8(MAX_URL_LENGTH, controls=False)]
    """An `https` URL with a public address, unless the operator allows others."""
    actions: ActionNames | None = None
    """Null for every action."""


class WebhookCreateResponse(ApiResponse):
    webhook: Webhook
    secret: str
    """Checks the signatures, as Standard Webhooks specifies. It is never shown again."""


class WebhookListResponse(ApiResponse):
    webhooks: list[Webhook]


class WebhookRequest(ApiRequest):
    webhook_id: Uuid


class WebhookTestResponse(ApiResponse):
    result: WebhookResult


class WebhookDeleteResponse(ApiResponse):
    deleted: bool
    """False if it was deleted already."""
