import uuid

from app.activity.indexer import Indexer
from app.activity.schemas import ActivityActor, ActivityEvent, ActivityTarget
from app.core.clock import now_millis
from app.core.errors import InvalidState, RecordNotFound
from app.core.outbound.client import Outbound
from app.web.permissions import ADMINISTRATOR
from app.web.routing import Call, Router
from app.webhooks import subscriptions
from app.webhooks.backlog import count_waiting
from app.webhooks.delivery import end_back_off
from app.webhooks.schemas import (
    Webhook,
    WebhookCreateRequest,
    WebhookCreateResponse,
    WebhookDeleteResponse,
    WebhookListResponse,
    WebhookRequest,
    WebhookResult,
    WebhookTestResponse,
)
from app.webhooks.sending import send
from app.webhooks.subscriptions import Subscription
from app.webhooks.tables import PROGRESS, Progress

router = Router("/api/v1/company/webhooks", tag="Activity")

_ONE = {"webhook_id": "01920c5e-7a3b-7c41-9d2e-5f6a7b8c9d0e"}


@router.get("", ADMINISTRATOR)
async def webhook_list(call: Call) -> WebhookListResponse:
    """List the webhooks, oldest first, each with its last result and its backlog."""
    company, shown = call.caller.company, []
    await call.service.component(Indexer).caught_up_soon(company)
    async with company.read(keyed=True) as reader:
        for each in await subscriptions.subscriptions_of(company, reader):
            progress = await reader.row(PROGRESS, each.id) or Progress(each.id, 0, paused=1)
            backlog = await count_waiting(reader, each, progress.position)
            shown.append(_shown(each, progress, backlog))
    return WebhookListResponse(webhooks=shown)


@router.post(
    "",
    ADMINISTRATOR,
    refusals=[InvalidState],
    example={"url": "https://hooks.example.com/ledger", "actions": ["company.suspend"]},
)
async def webhook_create(call: Call, body: WebhookCreateRequest) -> WebhookCreateResponse:
    """Have events sent to a URL from now on.

    Each is POSTed as the feed gives it, less the names of people: in order, at least once, and
    signed as Standard Webhooks specifies. Keep the `secret`, which is not shown again.
    """
    webhook, progress = await subscriptions.create(call.service.settings, call.caller, body)
    return WebhookCreateResponse(webhook=_shown(webhook, progress, 0), secret=webhook.secret)


@router.post("/test", ADMINISTRATOR, refusals=[RecordNotFound], example=_ONE)
async def webhook_test(call: Call, body: WebhookRequest) -> WebhookTestResponse:
    """Send a sample event now, and give the result.

    If the receiver takes it, a webhook that was backing off goes on at once.
    """
    webhook = await subscriptions.record_test(call.caller, body.webhook_id)
    async with Outbound(call.service.settings) as outbound:
        result = await send(outbound, webhook, _sample(call, webhook))
    if result.delivered:
        await end_back_off(call.caller.company, webhook.id)
    return WebhookTestResponse(result=result)


@router.post("/delete", ADMINISTRATOR, refusals=[RecordNotFound], example=_ONE)
async def webhook_delete(call: Call, body: WebhookRequest) -> WebhookDeleteResponse:
    """Delete a webhook, with its backlog. Events that are on their way may still arrive."""
    return WebhookDeleteResponse(deleted=await subscriptions.delete(call.caller, body.webhook_id))


def _shown(webhook: Subscription, progress: Progress, backlog: int) -> Webhook:
    result = None
    if progress.attempted_at and progress.event_id:
        result = WebhookResult(
            at_millis=progress.attempted_at,
            event_id=progress.event_id,
            delivered=progress.error is None,
            status=progress.status,
            error=progress.error,
        )
    backs_off = progress.failures and progress.due_at > now_millis()
    return Webhook(
        id=webhook.id,
        url=webhook.url,
        actions=webhook.actions,
        created_at_millis=webhook.created_at,
        backlog=backlog,
        last_result=result,
        failures=progress.failures,
        next_attempt_at_millis=progress.due_at if backs_off else None,
        paused=bool(progress.paused),
    )


def _sample(call: Call, webhook: Subscription) -> ActivityEvent:
    credential_id = call.caller.actor.credential_id
    return ActivityEvent(
        id=f"sample-{uuid.uuid4()}",
        at_millis=now_millis(),
        action=subscriptions.TEST,
        actor=ActivityActor(
            credential_id=credential_id, subject_id=None, account_id=None, username=None
        ),
        target=ActivityTarget(
            type="webhook",
            id=webhook.id,
            kind=None,
            references={"webhook_id": webhook.id},
            project_id=None,
            agent_id=None,
            user_id=None,
            resource=None,
        ),
    )
