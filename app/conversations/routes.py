import orjson

from app.conversations.appending import append
from app.conversations.context import read_context
from app.conversations.listing import Filters, list_threads
from app.conversations.live import read_live
from app.conversations.reading import as_json, read_page
from app.conversations.schemas import (
    MOST_APPENDED_BYTES,
    ConversationAppendRequest,
    ConversationAppendResponse,
    ConversationCompanyQueryRequest,
    ConversationCompanyQueryResponse,
    ConversationCompanyReadRequest,
    ConversationCompanyThread,
    ConversationCompanyThreadPage,
    ConversationContextRequest,
    ConversationContextResponse,
    ConversationQueryRequest,
    ConversationQueryResponse,
    ConversationReadRequest,
    ConversationReadResponse,
    ConversationThread,
    ConversationThreadPage,
    ConversationWithdrawRequest,
    ConversationWithdrawResponse,
)
from app.conversations.tables import Thread, shown
from app.conversations.views import View, hosts_view, owner_in_view
from app.conversations.watching import Watch
from app.conversations.withdrawing import withdraw
from app.core.errors import (
    Forbidden,
    IdempotencyConflict,
    InvalidState,
    LearningFrozen,
    QuotaExceeded,
    UserForgotten,
)
from app.core.scope import Scope
from app.web.examples import SCOPE
from app.web.looks import record_look
from app.web.paging import Pager
from app.web.permissions import COMPANY_READ, needs
from app.web.responses import Encoded
from app.web.routing import Call, Router

router = Router("/api/v1", tag="Conversations")

THREAD_EXAMPLE = "invoice-4471"
MESSAGES_EXAMPLE = [
    {"who": "user", "text": "Has invoice 4471 been paid?"},
    {
        "who": "assistant",
        "data": {"calls": [{"id": "call-1", "tool": "find_invoice", "input": {"number": 4471}}]},
    },
    {"who": "tool", "data": {"id": "call-1", "tool": "find_invoice", "result": {"paid": True}}},
    {"who": "assistant", "text": "Yes, it was paid in full."},
]


@router.post(
    "/conversations/append",
    needs("memory_write", "learner_host"),
    refusals=[IdempotencyConflict, InvalidState, UserForgotten, QuotaExceeded],
    response=ConversationAppendResponse,
    max_body_bytes=MOST_APPENDED_BYTES,
    example={
        "scope": SCOPE,
        "thread": THREAD_EXAMPLE,
        "request_id": "turn-1",
        "started_by": "dana",
        "messages": MESSAGES_EXAMPLE,
    },
)
async def conversation_append(call: Call, body: ConversationAppendRequest) -> Encoded:
    """Append rows to a thread, all or none.

    The scope must be shared. An equal request under the same `request_id` returns the same rows.
    A `user` row needs `started_by`, a `tool` row must answer an open call, and a summary's `upTo`
    must not go backwards. A row whose `data` is `{"item": ...}` is a framework's own, and is
    neither an answer nor a summary.
    """
    thread = _engines_thread(body.scope, body.thread)
    rows = await append(call.caller, thread, body)
    call.service.component(Watch).announce(call.caller.company.id, thread.id, rows[-1].position)
    return Encoded(messages=as_json(rows))


@router.post(
    "/conversations/withdraw",
    needs("memory_write", "learner_host"),
    refusals=[IdempotencyConflict, LearningFrozen, UserForgotten],
    response=ConversationWithdrawResponse,
    example={"scope": SCOPE, "thread": THREAD_EXAMPLE, "request_id": "undo-1", "last": 1},
)
async def conversation_withdraw(call: Call, body: ConversationWithdrawRequest) -> Encoded:
    """Take back a thread's newest rows, or all of them, with the summaries that cover them.

    The scope must be shared. The rows leave what the engine and the user read, while
    administrators still see them, marked. An equal request under the same `request_id` withdraws
    nothing more.
    """
    view = hosts_view(_engines_thread(body.scope, body.thread), body)
    count, newest = await withdraw(call.caller, view, body)
    if newest is None or not call.caller.may("memory_read", body.scope):
        return Encoded(withdrawn=count, newest=None)
    return Encoded(withdrawn=count, newest=orjson.Fragment(shown(newest)))


@router.post(
    "/conversations/read",
    needs("memory_read"),
    refusals=[LearningFrozen, UserForgotten],
    response=ConversationReadResponse,
    example={"scope": SCOPE, "thread": THREAD_EXAMPLE},
)
async def conversation_read(call: Call, body: ConversationReadRequest) -> Encoded:
    """Read a thread, or wait for its next row.

    A private scope shows the caller's own rows. A shared one shows all, and needs `learner_host`.
    A page also stops at 4 MiB, unless its only row is larger.
    """
    thread = Thread(body.scope.project_id, body.scope.agent_id, body.thread)
    page = await read_live(call, thread, body)
    return Encoded(messages=page.as_json(), more=page.more)


@router.post(
    "/conversations/context",
    needs("memory_read", "learner_host"),
    response=ConversationContextResponse,
    example={"scope": SCOPE, "thread": THREAD_EXAMPLE},
)
async def conversation_context(call: Call, body: ConversationContextRequest) -> Encoded:
    """Get what to give the model next.

    That is the latest summary and the newest rows after it, reaching back where a tool result
    needs its call. The scope must be shared.
    """
    thread = _engines_thread(body.scope, body.thread)
    async with call.caller.company.read(keyed=True) as reader:
        context = await read_context(reader, thread, body.limit)
    return Encoded(
        summary=orjson.Fragment(shown(context.summary)) if context.summary else None,
        messages=as_json(context.rows),
        open_calls=[each.model_dump() for each in context.open_calls],
        more=context.more,
    )


@router.post("/conversations/query", needs("memory_read"), example={"scope": SCOPE})
async def conversation_query(
    call: Call, body: ConversationQueryRequest
) -> ConversationQueryResponse:
    """List threads, the most recently written first.

    A private scope lists the caller's own, each as of their last row in it. A shared one lists
    all, and needs `learner_host`.
    """
    scope = body.scope
    filters = Filters(scope.project_id, scope.agent_id, owner_in_view(call.caller, scope))
    pager = Pager(call, body, "threads", *filters)
    rows, cursor = await list_threads(call.caller.company, filters, pager)
    items = [
        ConversationThread(
            thread=row.name, last_seq=row.last_position, updated_at_millis=row.updated_at
        )
        for row in rows
    ]
    return ConversationQueryResponse(page=ConversationThreadPage(items=items, next_cursor=cursor))


@router.post("/company/conversations/query", COMPANY_READ, example={"user_id": "dana"})
async def conversation_company_query(
    call: Call, body: ConversationCompanyQueryRequest
) -> ConversationCompanyQueryResponse:
    """List the company's threads, the most recently written first.

    With `user_id`, those in which that user has a row, each as of their last row in it.
    """
    filters = Filters(body.project_id, body.agent_id, body.user_id, body.thread)
    pager = Pager(call, body, "company threads", *filters)
    rows, cursor = await list_threads(call.caller.company, filters, pager, with_withdrawn=True)
    items = [
        ConversationCompanyThread(
            thread=row.name,
            last_seq=row.last_position,
            updated_at_millis=row.updated_at,
            project_id=row.project_id,
            agent_id=row.agent_id,
        )
        for row in rows
    ]
    page = ConversationCompanyThreadPage(items=items, next_cursor=cursor)
    return ConversationCompanyQueryResponse(page=page)


@router.post(
    "/company/conversations/read",
    COMPANY_READ,
    response=ConversationReadResponse,
    example={"project_id": "billing", "agent_id": "clerk", "thread": THREAD_EXAMPLE},
)
async def conversation_company_read(call: Call, body: ConversationCompanyReadRequest) -> Encoded:
    """Read any of the company's threads, with everyone's rows, withdrawn ones included."""
    view = View(Thread(body.project_id, body.agent_id, body.thread), "record")
    async with call.caller.company.read(keyed=True) as reader:
        page = await read_page(reader, view, after_seq=body.after_seq, limit=body.limit)
    # One event for each person whose words are shown, so that the history of each has it.
    first_of = {row.owner: row.id for row in reversed(page.rows)}
    place = {"project_id": body.project_id, "agent_id": body.agent_id}
    for owner in [owner for owner in first_of if owner] or first_of:
        await record_look(
            call.caller, "conversation.read", user_id=owner, **place, message_id=first_of[owner]
        )
    return Encoded(messages=page.as_json(), more=page.more)


def _engines_thread(scope: Scope, name: str) -> Thread:
    if scope.visibility != "shared":
        raise Forbidden('scope.visibility: must be "shared", since this route is the engine\'s')
    return Thread(scope.project_id, scope.agent_id, name)
