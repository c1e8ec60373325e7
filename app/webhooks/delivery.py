"""Delivering a webhook's events in order, in turns that any process may take.

A turn is a lease in the webhook's row of progress. No transaction is open while a receiver is
called, and a process that dies costs the rest of its turn and the repeat of what it sent in it.
"""

import time
from collections.abc import Sequence

import sqlalchemy as sa

from app.core.clock import now_millis
from app.core.outbound.client import Outbound
from app.store import Company, Statement, Step
from app.webhooks.backlog import Waiting, next_events
from app.webhooks.sending import SECONDS_TO_ANSWER, send
from app.webhooks.subscriptions import Subscription
from app.webhooks.tables import PROGRESS, Progress

_SECONDS_OF_SENDING = 1
LEASE_SECONDS = _SECONDS_OF_SENDING + SECONDS_TO_ANSWER + 4
_LONGEST_BACK_OFF_SECONDS = 600

_REPLACE = Statement(
    sa.update(PROGRESS.sql)
    .where(PROGRESS.has_key, PROGRESS.c.turn == sa.bindparam("old_turn"))
    .values({name: sa.bindparam(name) for name in PROGRESS.columns if name != "id"})
)


def back_off_seconds(failures: int) -> int:
    return min(1 << min(failures - 1, 10), _LONGEST_BACK_OFF_SECONDS)


async def deliver(company: Company, outbound: Outbound, webhook: Subscription) -> bool:
    """Sends all that is indexed and due. False if something is left for later."""
    while True:
        async with company.read(keyed=True) as reader:
            progress = await reader.row(PROGRESS, webhook.id)
            if progress is None or progress.paused:
                return True
            if progress.due_at > now_millis():
                return False
            waiting = await next_events(reader, webhook, progress.position)
        if not waiting:
            return True
        ends = time.monotonic() + _SECONDS_OF_SENDING
        leased = progress._replace(due_at=now_millis() + LEASE_SECONDS * 1000)
        if turn := await _store(company, leased):
            await _store(company, await _send_until(ends, outbound, webhook, turn, waiting))


async def end_back_off(company: Company, id: str) -> None:
    async with company.read(keyed=True) as reader:
        progress = await reader.row(PROGRESS, id)
    if progress and progress.failures:
        await _store(company, progress._replace(due_at=0))


async def _send_until(
    ends: float,
    outbound: Outbound,
    webhook: Subscription,
    progress: Progress,
    waiting: Sequence[Waiting],
) -> Progress:
    for position, event in waiting:
        result = await send(outbound, webhook, event)
        progress = progress._replace(
            attempted_at=result.at_millis,
            event_id=event.id,
            status=result.status,
            error=result.error,
        )
        if not result.delivered:
            failures = progress.failures + 1
            due_at = now_millis() + back_off_seconds(failures) * 1000
            return progress._replace(failures=failures, due_at=due_at)
        progress = progress._replace(position=position + 1, failures=0)
        if time.monotonic() > ends:
            break
    return progress._replace(due_at=0)


async def _store(company: Company, progress: Progress) -> Progress | None:
    """None if the row has changed or gone since its `turn` was read."""
    new = progress._replace(turn=progress.turn + 1)
    params = {**PROGRESS.params(new), **PROGRESS.key_params(new.id), "old_turn": progress.turn}
    async with company.transaction() as transaction:
        (changed,) = await transaction.apply(Step(_REPLACE, [params]))
    return new if changed else None
