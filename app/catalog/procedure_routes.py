"""For administrators: a procedure's trials, whether it is served, and stopping it."""

from typing import Annotated, Literal

from app.catalog.schemas import CompanyLearningReadResponse, CompanyLearningResource
from app.catalog.service import read_details
from app.core.errors import RecordNotFound, UserForgotten
from app.core.types import Between, Items, Text2048
from app.procedures.evaluations import trials
from app.procedures.kinds import PROCEDURE
from app.procedures.routes import PROPOSAL_EXAMPLE
from app.procedures.schemas import ProcedureTrialPoint
from app.procedures.selection import served_beside
from app.procedures.service import procedure_of, suspend
from app.web.examples import SCOPE
from app.web.paging import Paged, Pager, Paging
from app.web.permissions import COMPANY_READ, COMPANY_REVIEW
from app.web.responses import Encoded
from app.web.routing import Call, Router
from app.web.schemas import ApiRequest, ApiResponse

router = Router("/api/v1/company/learning", tag="Catalog")

_RESOURCE_EXAMPLE = {"kind": "procedure", "id": PROPOSAL_EXAMPLE["id"], "scope": SCOPE}


class CompanyLearningProcedureResource(CompanyLearningResource):
    """Selects a procedure, or a strategy for its procedure."""

    kind: Literal["procedure", "strategy"]


class CompanyLearningTrialsRequest(Paging, ApiRequest):
    resource: CompanyLearningProcedureResource
    limit: Annotated[int, Between(1, 1000)] = 200


class CompanyLearningTrialPage(Paged[ProcedureTrialPoint]):
    pass


class CompanyLearningTrialsResponse(ApiResponse):
    page: CompanyLearningTrialPage


class CompanyLearningServedRequest(ApiRequest):
    resources: Annotated[list[CompanyLearningProcedureResource], Items(1, 25)]


class CompanyLearningServedResponse(ApiResponse):
    served_ids: list[str | None]
    """For each resource in turn, the id of the procedure that is served; null for the baseline."""


class CompanyLearningSuspendRequest(ApiRequest):
    resource: CompanyLearningProcedureResource
    reason: Text2048
    """Kept as the reason of the decision."""


@router.post(
    "/trials",
    COMPANY_READ,
    retrieval=True,
    refusals=[RecordNotFound],
    example={"resource": _RESOURCE_EXAMPLE},
)
async def catalog_trials(
    call: Call, body: CompanyLearningTrialsRequest
) -> CompanyLearningTrialsResponse:
    """List a procedure's accepted trials, in the order of their admission."""
    address = body.resource.address(call.caller.company.id)
    pager = Pager(call, body, "trials", body.resource)
    passed = pager.after or 0
    async with call.caller.company.read() as reader:
        procedure = await procedure_of(reader, address)
        points = await trials(reader, procedure, after=passed, limit=pager.fetch_limit)
    items, cursor = pager.cut(points, lambda _: passed + pager.limit)
    page = CompanyLearningTrialPage(items=items, next_cursor=cursor)
    return CompanyLearningTrialsResponse(page=page)


@router.post(
    "/served",
    COMPANY_READ,
    retrieval=True,
    refusals=[RecordNotFound],
    example={"resources": [_RESOURCE_EXAMPLE]},
)
async def catalog_served(
    call: Call, body: CompanyLearningServedRequest
) -> CompanyLearningServedResponse:
    """Find out whether agents are given these procedures, or which instead.

    This is what `/learning/select` gives now in each one's scope, under its policy and context, to
    an agent that takes instructions of any length.
    """
    company = call.caller.company
    places = [resource.address(company.id) for resource in body.resources]
    procedures = [PROCEDURE.at(place.space, place.id) for place in places]
    async with company.read() as reader:
        return CompanyLearningServedResponse(served_ids=await served_beside(reader, procedures))


@router.post(
    "/suspend",
    COMPANY_REVIEW,
    response=CompanyLearningReadResponse,
    refusals=[RecordNotFound, UserForgotten],
    example={"resource": _RESOURCE_EXAMPLE, "reason": "It mismatches credit notes."},
)
async def catalog_suspend(call: Call, body: CompanyLearningSuspendRequest) -> Encoded:
    """Stop a procedure or strategy for good.

    An active one is suspended and a candidate is rejected, also under a freeze. One that is already
    suspended or rejected stays as it is. The answer is that of `/read`.
    """
    company = call.caller.company
    address = body.resource.address(company.id)
    async with call.caller.write(address.space) as write:
        await suspend(write, address, body.reason)
        details = await read_details(write, address, "resource")
    return Encoded(company_id=company.id, resource=body.resource.model_dump(), **details)
