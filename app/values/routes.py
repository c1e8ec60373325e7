from starlette.responses import Response

from app.core.errors import (
    IdempotencyConflict,
    LearningFrozen,
    QuotaExceeded,
    RevisionConflict,
    UserForgotten,
)
from app.exposures.showing import showing
from app.learners.access import Reach
from app.learners.routes import LEARNER_EXAMPLE
from app.memory.tables import present
from app.search.query import asked
from app.values.bodies import item, value_id
from app.values.namespaces import namespaces
from app.values.ranked import best
from app.values.reading import read_values
from app.values.schemas import (
    MAX_BODY_BYTES,
    ValueNamespacesRequest,
    ValueNamespacesResponse,
    ValueReadRequest,
    ValueReadResponse,
    ValueSearchRequest,
    ValueSearchResponse,
    ValueWriteRequest,
    ValueWriteResponse,
)
from app.values.search import latest
from app.values.serving import renew
from app.values.tables import Owners
from app.values.writing import write_values
from app.web.paging import Pager
from app.web.permissions import needs
from app.web.responses import Encoded
from app.web.routing import Call, Router

router = Router("/api/v1/values", tag="Values")

_REF = {"namespace": ["preferences", "billing"], "key": "currency"}


@router.post(
    "/read",
    needs("memory_read"),
    refusals=[UserForgotten],
    response=ValueReadResponse,
    max_body_bytes=MAX_BODY_BYTES,
    example={**LEARNER_EXAMPLE, "refs": [_REF]},
)
async def value_read(call: Call, body: ValueReadRequest) -> Response:
    """Read values.

    On every value route, a shared scope also needs `learner_host`.
    """
    company, owner = call.caller.company, Reach.of(call.caller, body).learner
    ids = [value_id(ref.namespace, ref.key) for ref in body.refs]
    async with showing(call.caller, owner, body.session_id, keyed=True) as shown:
        mode, found = await read_values(company, shown.reader, owner, ids)
        shown.documents(row for row, _ in found.values())
    if body.renew:
        await renew(company, found.values())
    return Encoded(items=[item(*found[id]) if id in found else None for id in ids], mode=mode)


@router.post(
    "/write",
    needs("memory_write"),
    refusals=[IdempotencyConflict, RevisionConflict, LearningFrozen, UserForgotten, QuotaExceeded],
    max_body_bytes=MAX_BODY_BYTES,
    example={**LEARNER_EXAMPLE, "writes": [{**_REF, "value": {"code": "EUR"}}]},
)
async def value_write(call: Call, body: ValueWriteRequest) -> ValueWriteResponse:
    """Ask to create, replace or delete values, all or none.

    Each change stays pending until it is kept; with `memory_review` it is kept at once.
    """
    made = await write_values(call.caller, Reach.of(call.caller, body).learner, body)
    return ValueWriteResponse(changes=[present(change) if change else None for change in made])


@router.post(
    "/search",
    needs("memory_read"),
    refusals=[UserForgotten],
    response=ValueSearchResponse,
    max_body_bytes=MAX_BODY_BYTES,
    example={**LEARNER_EXAMPLE, "prefix": ["preferences"], "filter": {"code": {"$ne": "USD"}}},
)
async def value_search(call: Call, body: ValueSearchRequest) -> Response:
    """Search the values under a prefix."""
    company = call.caller.company
    owners = Owners(Reach.of(call.caller, body).learner, body.all_users)
    pager = Pager(call, body, "values", owners, body.prefix, body.filter, body.query)
    query = None if body.query is None else await asked(call.service, call.caller, body.query)
    async with showing(call.caller, owners.learner, body.session_id, keyed=True) as shown:
        if query:
            page = await best(company, shown.reader, owners, body, query, pager.after or 0)
        else:
            page = await latest(company, shown.reader, owners, body, pager.after)
        shown.documents(row for row, _ in page.found)
    mode, found, position, scores = page
    if body.renew:
        await renew(company, found)
    items = [item(*each) for each in found]
    for each, score in zip(items, scores, strict=False):
        each["score"] = score
    return Encoded(
        items=items,
        next_cursor=pager.cursor_at(position) if position else None,
        mode=mode,
    )


@router.post(
    "/namespaces",
    needs("memory_read"),
    refusals=[UserForgotten],
    max_body_bytes=MAX_BODY_BYTES,
    example={**LEARNER_EXAMPLE, "prefix": ["preferences", "*"], "max_depth": 2},
)
async def value_namespaces(call: Call, body: ValueNamespacesRequest) -> ValueNamespacesResponse:
    """List the namespaces that hold a value."""
    company = call.caller.company
    owners = Owners(Reach.of(call.caller, body).learner, body.all_users)
    pager = Pager(call, body, "namespaces", owners, body.prefix, body.suffix, body.max_depth)
    start = bytes.fromhex(pager.after) if pager.after else None
    async with company.read(keyed=True) as reader:
        mode, found, position = await namespaces(company, reader, owners, body, start)
    cursor = pager.cursor_at(position.hex()) if position else None
    return ValueNamespacesResponse(items=found, next_cursor=cursor, mode=mode)
