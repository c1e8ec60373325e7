"""The events that wait for a webhook."""

from typing import NamedTuple

import sqlalchemy as sa

from app.activity.indexing import progress_of
from app.activity.scanning import Sieve, scan
from app.activity.schemas import ActivityEvent
from app.activity.showing import shown
from app.activity.tables import EVENTS
from app.store import LIMIT, Reader, Statement
from app.webhooks.schemas import MOST_COUNTED
from app.webhooks.subscriptions import Subscription

_PAGE = 100

_FROM = (
    sa.select(EVENTS.c.position)
    .where(EVENTS.of_company, EVENTS.c.position >= sa.bindparam("start"))
    .order_by(EVENTS.c.position)
    .limit(LIMIT)
)
_COUNT_ALL, _COUNT_OF_ACTION = (
    Statement(sa.select(sa.func.count()).select_from(select.subquery()))
    for select in (_FROM, _FROM.where(EVENTS.c.action == sa.bindparam("action")))
)


class Waiting(NamedTuple):
    position: int
    event: ActivityEvent


async def next_events(reader: Reader, webhook: Subscription, start: int) -> list[Waiting]:
    """The oldest. With one filter a scan is never cut short, so none means that none waits."""
    sieve = Sieve({"action": webhook.actions} if webhook.actions else {})
    positions = range(start, (await progress_of(reader)).size)
    rows, _ = await scan(reader, sieve, positions, newest_first=False, limit=_PAGE)
    position_of = {row.row_id: row.position for row in rows}
    return [Waiting(position_of[event.id], event) for event in await shown(reader, rows)]


async def count_waiting(reader: Reader, webhook: Subscription, start: int) -> int:
    total = 0
    statement = _COUNT_OF_ACTION if webhook.actions else _COUNT_ALL
    for action in webhook.actions or [""]:
        limit = MOST_COUNTED - total
        ((count,),) = await reader.fetch(statement, start=start, action=action, limit=limit)
        total += count
    return total
