"""Creating, reading and deleting a company's webhooks."""

import base64
from typing import NamedTuple

import orjson
import sqlalchemy as sa

from app.core.digest import encode
from app.core.errors import InvalidRequest, InvalidState, RecordNotFound
from app.core.outbound.client import Outbound, OutboundRefused
from app.core.settings import Settings
from app.store import COMPANY_CHAIN, Company, Reader, Statement, Step, Write
from app.store.tree.sealing import seal
from app.web.caller import Caller
from app.webhooks.schemas import MOST_WEBHOOKS, WebhookCreateRequest
from app.webhooks.tables import PROGRESS, WEBHOOKS, Progress, WebhookRow

CREATE, DELETE, TEST = "webhook.create", "webhook.delete", "webhook.test"

LIVE = Statement(WEBHOOKS.select().where(WEBHOOKS.c.live == sa.literal_column("1")))
_SET_PAUSED = Statement(
    sa.update(PROGRESS.sql)
    .where(PROGRESS.of_company)
    .values(paused=sa.bindparam("is_paused"), turn=PROGRESS.c.turn + 1)
)


class Subscription(NamedTuple):
    id: str
    url: str
    secret: str
    actions: list[str] | None
    created_at: int

    @classmethod
    def of(cls, company: Company, row: WebhookRow) -> "Subscription":
        url = company.decrypt(row.encrypted_url, bound_to=f"webhook {row.id}")
        secret = base64.b64encode(company.derive_key(f"webhook {row.id}")).decode()
        return cls(row.id, url, f"whsec_{secret}", orjson.loads(row.body), row.created_at)


async def subscriptions_of(company: Company, reader: Reader) -> list[Subscription]:
    """Oldest first."""
    return [Subscription.of(company, row) for row in sorted(await reader.rows(WEBHOOKS, LIVE))]


async def create(
    settings: Settings, caller: Caller, request: WebhookCreateRequest
) -> tuple[Subscription, Progress]:
    """It is given the events from now on. This calls nobody."""
    try:
        Outbound(settings).check(request.url)
    except OutboundRefused as refusal:
        raise InvalidRequest(f"url: {refusal.message}") from None
    company = caller.company
    actions = request.actions and sorted(set(request.actions))
    start = (await seal(company)).size
    async with caller.write(None) as write:
        if len(await write.fetch(LIVE)) >= MOST_WEBHOOKS:
            raise InvalidState(f"a company has at most {MOST_WEBHOOKS} webhooks; delete one first")
        id = await write.next_id(COMPANY_CHAIN)
        url = company.encrypt(request.url, bound_to=f"webhook {id}")
        row, progress = WebhookRow(id, 1, write.now, url, encode(actions)), Progress(id, start)
        await write.append(COMPANY_CHAIN, CREATE, WEBHOOKS.insert(row), facts={"webhook_id": id})
        await write.apply(PROGRESS.inserts([progress]))
    return Subscription.of(company, row), progress


async def record_test(caller: Caller, id: str) -> Subscription:
    async with caller.write(None) as write:
        row = await _row(write, id)
        if not row.live:
            raise RecordNotFound("webhook_id: this webhook was deleted")
        await write.append(COMPANY_CHAIN, TEST, facts={"webhook_id": id})
    return Subscription.of(caller.company, row)


async def delete(caller: Caller, id: str) -> bool:
    async with caller.write(None) as write:
        if (row := await _row(write, id)).live:
            await delete_within(write, row)
    return bool(row.live)


async def delete_within(write: Write, row: WebhookRow) -> None:
    ended = WEBHOOKS.replace(row, row._replace(live=0, encrypted_url=b"", body=b"null"))
    await write.append(COMPANY_CHAIN, DELETE, ended, facts={"webhook_id": row.id})
    await write.apply(PROGRESS.deletes([Progress(row.id, 0)]))


async def set_paused(write: Write, is_paused: bool) -> None:
    await write.apply(Step(_SET_PAUSED, [{"is_paused": int(is_paused)}]))


async def _row(reader: Reader, id: str) -> WebhookRow:
    if (row := await reader.row(WEBHOOKS, id)) is None:
        raise RecordNotFound("webhook_id: there is no such webhook")
    return row
