from app.catalog import service
from app.catalog.schemas import (
    CompanyLearningQueryRequest,
    CompanyLearningQueryResponse,
    CompanyLearningReadRequest,
    CompanyLearningReadResponse,
)
from app.core.errors import RecordNotFound
from app.web.examples import SCOPE
from app.web.permissions import ADMINISTRATOR
from app.web.responses import Encoded
from app.web.routing import Call, Router

router = Router("/api/v1/company/learning", tag="Catalog")


@router.post(
    "/query",
    ADMINISTRATOR,
    retrieval=True,
    response=CompanyLearningQueryResponse,
    example={"query": {"kind": "context", "filter": {"text": "invoice"}, "limit": 25}},
)
async def catalog_query(call: Call, body: CompanyLearningQueryRequest) -> Encoded:
    """List what the company's agents retained, one kind at a time.

    Each request scans a bounded number of records and bytes, so a page may be empty and still have
    a cursor. Follow `next_cursor` until it is null to see every match exactly once.
    """
    company = call.caller.company
    page = await service.query(company, call.service.store.secret.cursor_key, body.query)
    return Encoded(company_id=company.id, page=page)


@router.post(
    "/read",
    ADMINISTRATOR,
    retrieval=True,
    response=CompanyLearningReadResponse,
    refusals=[RecordNotFound],
    example={"resource": {"kind": "tool_artifact", "id": "csv-fix", "scope": SCOPE}},
)
async def catalog_read(call: Call, body: CompanyLearningReadRequest) -> Encoded:
    """Read one resource whole.

    It is verified against the ledger, together with the records that it rests on.
    """
    company = call.caller.company
    async with company.read() as reader:
        details = await service.read_details(reader, body.resource.address(company.id), "resource")
    return Encoded(company_id=company.id, resource=body.resource.model_dump(), details=details)
