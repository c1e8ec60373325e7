from functools import partial

from app.catalog import evidence, presentation, search, service
from app.catalog.evidence_schemas import (
    CompanyLearningEvidenceQueryRequest,
    CompanyLearningEvidenceQueryResponse,
    CompanyLearningEvidenceReadRequest,
    CompanyLearningEvidenceReadResponse,
)
from app.catalog.schemas import (
    CompanyLearningQueryRequest,
    CompanyLearningQueryResponse,
    CompanyLearningReadRequest,
    CompanyLearningReadResponse,
)
from app.catalog.search_schemas import (
    CompanyLearningSearchRequest,
    CompanyLearningSearchResponse,
    CompanyLearningSummaryRequest,
    CompanyLearningSummaryResponse,
)
from app.core.clock import now_millis
from app.core.errors import RecordNotFound
from app.web.examples import SCOPE
from app.web.paging import Pager
from app.web.permissions import COMPANY_READ
from app.web.responses import Encoded
from app.web.routing import Call, Router

router = Router("/api/v1/company/learning", tag="Catalog")
retrieval = partial(router.post, permission=COMPANY_READ, retrieval=True)

_EXPERIENCE = {"kind": "experience", "id": "run-9", "scope": SCOPE}


@retrieval(
    "/query",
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


@retrieval(
    "/read",
    response=CompanyLearningReadResponse,
    refusals=[RecordNotFound],
    example={"resource": {"kind": "tool_artifact", "id": "csv-fix", "scope": SCOPE}},
)
async def catalog_read(call: Call, body: CompanyLearningReadRequest) -> Encoded:
    """Read one resource whole.

    It is verified against the ledger, together with the records that it rests on.
    """
    company = call.caller.company
    async with company.read(keyed=True) as reader:
        details = await service.read_details(reader, body.resource.address(company.id), "resource")
    return Encoded(company_id=company.id, resource=body.resource.model_dump(), **details)


@retrieval(
    "/evidence/query",
    response=CompanyLearningEvidenceQueryResponse,
    refusals=[RecordNotFound],
    example={"query": {"resource": _EXPERIENCE, "kind": "experience_event", "text": "failed"}},
)
async def catalog_query_evidence(call: Call, body: CompanyLearningEvidenceQueryRequest) -> Encoded:
    """List one resource's evidence of one kind, by id.

    Pages are bounded and continued as those of `/query` are.
    """
    company = call.caller.company
    page = await evidence.query(company, call.service.store.secret.cursor_key, body.query)
    return Encoded(company_id=company.id, page=page)


@retrieval(
    "/evidence/read",
    response=CompanyLearningEvidenceReadResponse,
    refusals=[RecordNotFound],
    example={"evidence": {"resource": _EXPERIENCE, "kind": "experience_event", "id": "finished"}},
)
async def catalog_read_evidence(call: Call, body: CompanyLearningEvidenceReadRequest) -> Encoded:
    """Read one piece of evidence whole."""
    company = call.caller.company
    details = await evidence.read(company, body.evidence)
    return Encoded(company_id=company.id, evidence=body.evidence.model_dump(), **details)


@retrieval(
    "/search",
    response=CompanyLearningSearchResponse,
    example={"query": {"status": "active", "filter": {"text": "invoice"}}},
)
async def catalog_search(call: Call, body: CompanyLearningSearchRequest) -> Encoded:
    """Find resources of any kind, newest first.

    This answers from indexes, so a page is short only when nothing more matches.
    """
    company, wanted = call.caller.company, search.Wanted.of(body.query)
    pager = Pager(call, body.query, "search", wanted.prefixes, wanted.choices, field="query.cursor")
    before = None if pager.after is None else bytes.fromhex(pager.after)
    async with company.read() as reader:
        found = await search.search(reader, wanted, before, pager.fetch_limit)
    records, cursor = pager.cut(found, lambda record: record.stamp and record.stamp.hex())
    items = [presentation.entry(record, company.id) for record in records]
    return Encoded(company_id=company.id, page={"items": items, "next_cursor": cursor})


@retrieval("/summary", example={})
async def catalog_summarize(
    call: Call, body: CompanyLearningSummaryRequest
) -> CompanyLearningSummaryResponse:
    """Count the company's resources exactly, by kind and status."""
    company = call.caller.company
    async with company.read() as reader:
        observed_at = now_millis()
        counts = await search.summary(reader)
    return CompanyLearningSummaryResponse(
        company_id=company.id, counts=counts, observed_at_millis=observed_at
    )
