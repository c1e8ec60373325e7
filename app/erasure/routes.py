from app.core.errors import InvalidState, LegalHold, NearMatch, RecordNotFound, RevisionConflict
from app.erasure import receipts
from app.erasure.export import ExportLine, start_export
from app.erasure.find_schemas import ErasureFindRequest, ErasureFindResponse
from app.erasure.finding import find
from app.erasure.schemas import (
    ErasureExportRequest,
    ErasureForgetRequest,
    ErasureForgetResponse,
    ErasureReceiptPage,
    ErasureReceiptsRequest,
    ErasureReceiptsResponse,
    ErasureRedactRequest,
    ErasureResponse,
)
from app.erasure.service import forget_person, redact
from app.web.looks import record_look
from app.web.paging import Pager
from app.web.permissions import COMPANY_AUDIT, COMPANY_ERASE, COMPANY_READ
from app.web.responses import JsonLines
from app.web.routing import Call, Router

router = Router("/api/v1/company", tag="Export and erasure")

_PERSON_EXAMPLE = {"user_id": "customer-1042", "project_id": "billing"}


@router.post(
    "/learners/export",
    COMPANY_ERASE,
    response=ExportLine,
    refusals=[NearMatch],
    example=_PERSON_EXAMPLE,
)
async def erasure_export(call: Call, body: ErasureExportRequest) -> JsonLines:
    """Export what is stored about one person.

    One line for each row that a forget would delete, and for their keys and accounts without
    secrets. A summary that also covers someone else is counted and not shown. An export is whole
    only if it ends with `counts`. It is read page by page, so writes that arrive meanwhile may or
    may not be in it.
    """
    lines = await start_export(call.caller.company, body)
    await record_look(call.caller, "user.export", user_id=body.user_id, project_id=body.project_id)
    return JsonLines(lines)


@router.post(
    "/learners/forget",
    COMPANY_ERASE,
    refusals=[InvalidState, LegalHold, NearMatch, RevisionConflict],
    example=_PERSON_EXAMPLE | {"dry_run": True},
)
async def erasure_forget(call: Call, body: ErasureForgetRequest) -> ErasureForgetResponse:
    """Forget one person for good.

    Deletes all that the user owns, in one transaction for which the company's writers wait, and
    refuses every later write about them. With a null `project_id` it also revokes their keys and
    disables their accounts, unless that would leave no administrator (409). After a 503, repeat
    the call: forgetting again succeeds, and gives the first receipt.
    """
    return await forget_person(call.service.store, call.caller, body)


@router.post("/find", COMPANY_READ, retrieval=True, example={"text": "hunter2"})
async def erasure_find(call: Call, body: ErasureFindRequest) -> ErasureFindResponse:
    """Find a text in all that the company has stored.

    Each request scans a bounded number of records and bytes, so a page may be empty and still have
    a cursor. Follow `next_cursor`, with the same text and filters, until it is null: that misses
    nothing which was there throughout. It holds up no writer, and the text is kept nowhere.
    """
    page = await find(call.caller.company, body)
    if body.cursor is None or page.items:
        await record_look(call.caller, "find", **body.owners._asdict())
    return page


@router.post(
    "/redact",
    COMPANY_ERASE,
    refusals=[LegalHold, RecordNotFound, RevisionConflict],
    example={
        "thread": {"project_id": "billing", "agent_id": "clerk", "thread": "chat-1"},
        "dry_run": True,
    },
)
async def erasure_redact(call: Call, body: ErasureRedactRequest) -> ErasureResponse:
    """Remove a document, a thread, a message, a resource's content or a text, for good.

    Given a change, deletes its document and the content of every change to that document; of a
    pending or rejected change, only its own content. Given a thread, deletes all its messages, and
    given a message, that row and the summaries that cover it. Given a resource, blanks it and its
    evidence, and no agent is served it again. Given a text, replaces each occurrence with
    `[redacted]`; a procedure or tool that this changes is stopped. Nobody is banned. The company's
    writers wait while rows are changed. After a 503 or a lost connection, repeat the call.
    """
    return await redact(call.service.store, call.caller, body)


@router.post("/receipts/query", COMPANY_AUDIT, example={"user_id": "customer-1042"})
async def erasure_receipts(call: Call, body: ErasureReceiptsRequest) -> ErasureReceiptsResponse:
    """List the receipts of forgets, redactions and runs of retention, newest first."""
    company = call.caller.company
    target = body.user_id and receipts.target_digest(company, "user", body.user_id)
    pager = Pager(call, body, "receipts", target)
    async with company.read() as reader:
        found = await receipts.newest(reader, target, before=pager.after, limit=pager.fetch_limit)
    items, cursor = pager.cut(found, lambda receipt: receipt.id)
    return ErasureReceiptsResponse(page=ErasureReceiptPage(items=items, next_cursor=cursor))
