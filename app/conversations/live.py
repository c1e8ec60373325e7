"""Reading a thread, and waiting for its next row without holding anything."""

import asyncio
import time
from typing import Any

from app.conversations.reading import Page, read_page
from app.conversations.schemas import ConversationReadRequest
from app.conversations.tables import THREADS, Thread
from app.conversations.views import readers_view, refuse_unless_served
from app.conversations.watching import Watch
from app.web.authentication import bearer_token
from app.web.caller import Caller
from app.web.routing import Call


async def read_live(call: Call, thread: Thread, request: ConversationReadRequest) -> Page:
    service, company = call.service, call.caller.company
    watch = service.component(Watch)
    deadline = time.monotonic() + request.wait_millis / 1000
    page, seen = await _look(call.caller, thread, request)
    if page.rows or not request.wait_millis:
        return page

    # The body has been read, so all that the server can still report is a hang-up.
    hang_up = asyncio.ensure_future(call.receive())
    ends: list[asyncio.Future[Any]] = [hang_up, asyncio.create_task(service.stopping.wait())]
    try:
        while True:
            with watch.expecting(company, thread.id, seen) as arrival:
                await asyncio.wait(
                    [arrival, *ends],
                    timeout=deadline - time.monotonic(),
                    return_when=asyncio.FIRST_COMPLETED,
                )
            if any(end.done() for end in ends):
                return page
            async with watch.turns.slot(company.id):
                # The key may have been revoked, or have expired, in the meantime.
                caller = await service.caller_of(bearer_token(call.scope))
                page, seen = await _look(caller, thread, request)
            if page.rows or time.monotonic() >= deadline:
                return page
    finally:
        for end in ends:
            end.cancel()


async def _look(
    caller: Caller, thread: Thread, request: ConversationReadRequest
) -> tuple[Page, int]:
    """A page and, from the same moment, the position beyond which a row would be news."""
    view = readers_view(caller, thread, request)
    async with caller.company.read(keyed=True) as reader:
        if request.names_starter:
            await refuse_unless_served(caller.company, reader, view)
        page = await read_page(
            reader, view, after_seq=request.after_seq, limit=request.page_size, last=request.last
        )
        will_wait = request.wait_millis and not page.rows
        counter = await reader.row(THREADS, thread.id) if will_wait else None
    return page, max(request.after_seq, counter.last_position if counter else 0)
