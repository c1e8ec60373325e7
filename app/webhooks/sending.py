"""One signed POST to a receiver."""

from datetime import UTC, datetime

from standardwebhooks.webhooks import Webhook as Signer

from app.activity.schemas import ActivityEvent
from app.activity.showing import without_names
from app.core.clock import now_millis
from app.core.digest import encode
from app.core.outbound.client import Outbound, OutboundFailure
from app.webhooks.schemas import WebhookResult
from app.webhooks.subscriptions import Subscription

SECONDS_TO_ANSWER = 10
# Only the status counts. A short body is read so that the connection can be used again.
_MOST_BYTES_READ = 16_384


async def send(outbound: Outbound, to: Subscription, event: ActivityEvent) -> WebhookResult:
    body, at = encode(without_names(event)), now_millis()
    seconds = at // 1000
    signature = Signer(to.secret).sign(event.id, datetime.fromtimestamp(seconds, UTC), body)
    headers = {
        "Content-Type": "application/json",
        "webhook-id": event.id,
        "webhook-timestamp": str(seconds),
        "webhook-signature": signature,
    }
    status = None
    try:
        status, _ = await outbound.request(
            "POST",
            to.url,
            headers=headers,
            content=body,
            seconds=SECONDS_TO_ANSWER,
            max_bytes=_MOST_BYTES_READ,
        )
        error = _fault_of(status)
    except OutboundFailure as failure:
        error = failure.message
    return WebhookResult(
        at_millis=at, event_id=event.id, delivered=error is None, status=status, error=error
    )


def _fault_of(status: int) -> str | None:
    if 200 <= status < 300:
        return None
    if 300 <= status < 400:
        return f"the receiver answered {status}, and a redirect is never followed"
    return f"the receiver answered {status}"
