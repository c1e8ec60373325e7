import asyncio
import time

from app.activity.indexer import Indexer
from app.activity.reading import Page, Place, events_after, events_before
from app.activity.schemas import ActivityFilter, ActivityRequest, ActivityResponse
from app.core.errors import InvalidRequest
from app.web.authentication import bearer_token
from app.web.paging import Pager
from app.web.permissions import COMPANY_AUDIT, COMPANY_REVIEW
from app.web.routing import Call, Router

router = Router("/api/v1/company", tag="Activity")


@router.post("/activity", COMPANY_AUDIT, example={"actions": ["freeze.set", "key.issue"]})
async def activity_query(call: Call, body: ActivityRequest) -> ActivityResponse:
    """List who did what: every write, every login, and every look at personal content.

    An event holds references and no content. To follow the feed, read in the order `oldest` and
    keep sending the last cursor: no event is missed or repeated. A cursor from before a restore is
    refused.
    """
    return await _query(call, body)


@router.post("/activity/own", COMPANY_REVIEW, example={"actions": ["change.keep", "contain"]})
async def activity_query_own(call: Call, body: ActivityRequest) -> ActivityResponse:
    """List what the caller's own key did, itself or through a login.

    It is the feed with that `credential_id`, for a reviewer who may not audit others.
    """
    own = call.caller.actor.credential_id
    if body.credential_id not in (None, own):
        raise InvalidRequest("credential_id: must be your own key's; `/activity` lists the others")
    return await _query(call, body.replace(credential_id=own))


async def _query(call: Call, body: ActivityRequest) -> ActivityResponse:
    filters = body.model_dump(include=set(ActivityFilter.model_fields))
    pager = Pager(call, body, "activity", body.order, filters)
    place = pager.after and Place(*pager.after)
    deadline = time.monotonic() + body.wait_millis / 1000
    await call.service.component(Indexer).caught_up_soon(call.caller.company)
    read = events_after if body.order == "oldest" else events_before
    page = await read(call.caller.company, place, body, body.limit)
    if body.wait_millis:
        page = await _first_with_events(call, body, page, deadline)
    goes_on = page.more or body.order == "oldest"
    cursor = pager.cursor_at(list(page.place)) if goes_on else None
    return ActivityResponse(items=page.events, next_cursor=cursor, more=page.more)


async def _first_with_events(
    call: Call, request: ActivityRequest, page: Page, deadline: float
) -> Page:
    service, company = call.service, call.caller.company
    while not page.events and not page.more:
        news = service.component(Indexer).grown_beyond(company, page.place.position)
        if not await _before_the_end(call, asyncio.create_task(news), deadline):
            break
        # The key may have been revoked, or have expired, in the meantime.
        await service.caller_of(bearer_token(call.scope))
        page = await events_after(company, page.place, request, request.limit)
    return page


async def _before_the_end(call: Call, news: asyncio.Task[None], deadline: float) -> bool:
    """Whether the news comes before the deadline, a hang-up and the server's stop."""
    # The body has been read, so all that the server can still report is a hang-up.
    tasks = [news, *map(asyncio.ensure_future, (call.receive(), call.service.stopping.wait()))]
    try:
        seconds = deadline - time.monotonic()
        done, _ = await asyncio.wait(tasks, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
    if news in done:
        news.result()
    return news in done
