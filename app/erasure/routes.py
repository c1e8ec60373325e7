from app.core.errors import InvalidState
from app.erasure.schemas import ErasureExportRequest, ErasureForgetRequest, ErasureResponse
from app.erasure.service import ExportLine, forget_person, start_export
from app.web.permissions import ADMINISTRATOR
from app.web.responses import JsonLines
from app.web.routing import Call, Router

router = Router("/api/v1/company", tag="Export and erasure")

_PERSON_EXAMPLE = {"user_id": "customer-1042", "project_id": "billing"}


@router.post("/learners/export", ADMINISTRATOR, response=ExportLine, example=_PERSON_EXAMPLE)
async def erasure_export(call: Call, body: ErasureExportRequest) -> JsonLines:
    """Export what is stored about one person.

    One line for each row that a forget would delete, and for their keys and accounts without
    secrets. A summary that also covers someone else is counted and not shown. An export is whole
    only if it ends with `counts`. It is read page by page, so writes that arrive meanwhile may or
    may not be in it.
    """
    return JsonLines(await start_export(call.service.store, call.caller.company, body.person))


@router.post(
    "/learners/forget",
    ADMINISTRATOR,
    refusals=[InvalidState],
    example=_PERSON_EXAMPLE | {"dry_run": True},
)
async def erasure_forget(call: Call, body: ErasureForgetRequest) -> ErasureResponse:
    """Forget one person for good.

    Deletes all that the user owns, in one transaction for which the company's writers wait, and
    refuses every later write about them. With a null `project_id` it also revokes their keys and
    disables their accounts, unless that would leave no administrator (409). After a 503, repeat
    the call: forgetting again, or forgetting a stranger, succeeds.
    """
    store = call.service.store
    receipt = await forget_person(store, call.caller, body.person, dry_run=body.dry_run)
    return ErasureResponse(receipt=receipt)
