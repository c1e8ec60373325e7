from typing import Annotated

from fastapi import Query

from app.companies import operating
from app.companies.schemas import (
    OperatorChangeRequest,
    OperatorCompanyPage,
    OperatorCompanyPageResponse,
    OperatorCompanyQuery,
    OperatorCompanyResponse,
    OperatorCreateRequest,
)
from app.core.errors import InvalidState, RecordNotFound
from app.core.types import Name
from app.identity.credentials import create_company
from app.identity.schemas import CredentialSecretResponse
from app.web.paging import Pager
from app.web.permissions import OPERATOR
from app.web.routing import Call, Router

router = Router("/operator/v1/companies", tag="Operator")


@router.post(
    "",
    OPERATOR,
    status=201,
    refusals=[InvalidState],
    example={"tenant_id": "acme", "subject_id": "ada"},
)
async def operator_create_company(
    call: Call, body: OperatorCreateRequest
) -> CredentialSecretResponse:
    """Create a company, and get its first administrator key.

    A name that is taken is 409, so the token gives no way into a company that exists.
    """
    return await create_company(call.service.store, body.tenant_id, body.subject_id)


@router.get("", OPERATOR)
async def operator_list_companies(
    call: Call, query: Annotated[OperatorCompanyQuery, Query()]
) -> OperatorCompanyPageResponse:
    """List the companies by name, with their usage."""
    pager = Pager(call, query, "companies")
    found = await operating.page(
        call.service.store, after=pager.after or "", limit=pager.fetch_limit
    )
    items, cursor = pager.cut(found, lambda company: company.tenant_id)
    return OperatorCompanyPageResponse(page=OperatorCompanyPage(items=items, next_cursor=cursor))


@router.get("/{tenant_id:text}", OPERATOR, refusals=[RecordNotFound])
async def operator_read_company(call: Call, tenant_id: Name) -> OperatorCompanyResponse:
    """Read a company's usage, quota and standing."""
    return OperatorCompanyResponse(company=await operating.read(call.service.store, tenant_id))


@router.post(
    "/{tenant_id:text}",
    OPERATOR,
    refusals=[RecordNotFound],
    example={"max_stored_bytes": 5 * 2**30, "suspended": False},
)
async def operator_change_company(
    call: Call, tenant_id: Name, body: OperatorChangeRequest
) -> OperatorCompanyResponse:
    """Set a company's quota, or suspend or resume it.

    It holds from the next request on, on every replica, and shows in the company's activity.
    """
    company = await operating.change(call.service.store, tenant_id, body)
    return OperatorCompanyResponse(company=company)
