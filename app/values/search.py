"""The values under a prefix that pass a filter, the last updated first."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import orjson
import sqlalchemy as sa

from app.core.errors import StorageInconsistency
from app.core.types import MAX_I64
from app.memory.documents import DOCUMENTS
from app.store import LIMIT, Company, Dialect, Reader
from app.store.batching import BATCH_BYTES
from app.store.freezes import Mode
from app.values.bodies import Body
from app.values.filters import passes
from app.values.schemas import ValueSearchRequest
from app.values.serving import Found, fetch_served, is_served, with_standing
from app.values.tables import VALUE_PREFIXES, Owners

MOST_SCANNED = 2000
_FILTERED_AT_ONCE = 200

Position = tuple[int, int, str, str]

_ORDER = ("updated_at", "seq", "id", "user_id")
_START: Position = (MAX_I64, 0, "", "")


class Page(NamedTuple):
    mode: Mode
    found: list[Found]
    resume_after: Position | int | None
    scores: Sequence[float] = ()
    """Where a query ranked them."""


def _next_batch(dialect: Dialect) -> sa.Select[Any]:
    """Positions, each with its document for as long as those fit in one batch."""
    listed = VALUE_PREFIXES.c
    order = [listed[name] for name in _ORDER]
    after = (sa.bindparam(f"after_{column.name}", type_=column.type) for column in order)
    latest = (
        sa.select(*order, listed.size)
        .where(
            VALUE_PREFIXES.of_company,
            listed.branch == sa.bindparam("branch"),
            sa.tuple_(*order) < sa.tuple_(*after),
            is_served(listed.chain, listed.id),
        )
        .order_by(*map(sa.desc, order))
        .limit(LIMIT)
        .subquery("latest")
    )
    position = [latest.c[name] for name in _ORDER]
    so_far = sa.func.sum(latest.c.size).over(order_by=list(map(sa.desc, position)))
    sized = sa.select(*position, (so_far - latest.c.size).label("bytes_before")).subquery("sized")
    is_its_document = sa.and_(
        sized.c.bytes_before < sa.literal_column(str(BATCH_BYTES)),
        DOCUMENTS.of_company,
        DOCUMENTS.c.table_name == sa.literal_column("'values'"),
        DOCUMENTS.c.namespace == sa.bindparam("project_id"),
        DOCUMENTS.c.agent_key == sa.bindparam("agent_id"),
        DOCUMENTS.c.user_id == sized.c.user_id,
        DOCUMENTS.c.id == sized.c.id,
    )
    positions = [sized.c[name].label(f"at_{name}") for name in _ORDER]
    columns = [DOCUMENTS.c[name] for name in DOCUMENTS.columns]
    if dialect != "postgresql":
        return sa.select(*positions, *columns).outerjoin_from(sized, DOCUMENTS.sql, is_its_document)
    # One look-up for each. Given a join, the planner may read all of the agent's values.
    one = sa.select(*columns).where(is_its_document).limit(sa.literal_column("1")).lateral("one")
    return sa.select(*positions, one).outerjoin_from(sized, one, sa.true())


_NEXT_BATCH = with_standing(_next_batch)


def is_wanted(body: Body, request: ValueSearchRequest) -> bool:
    """Whether a value lies under the request's prefix and passes its filter."""
    under_prefix = body["namespace"][: len(request.prefix)] == request.prefix
    return under_prefix and passes(body["value"], request.filter or {})


async def latest(
    company: Company,
    reader: Reader,
    owners: Owners,
    request: ValueSearchRequest,
    after: Position | None,
) -> Page:
    """It stops early once it has looked at `MOST_SCANNED` values, or at `BATCH_BYTES` of them."""
    found: list[Found] = []
    scanned = scanned_bytes = 0
    position = after or _START
    # At first as if all would pass, and one more, which shows whether there is another page.
    wanted = request.limit + 1
    while True:
        mode, rows = await fetch_served(
            company,
            reader,
            owners.learner,
            _NEXT_BATCH,
            project_id=owners.learner.project_id,
            agent_id=owners.learner.agent_id,
            branch=owners.branch(request.prefix),
            **{f"after_{name}": part for name, part in zip(_ORDER, position, strict=True)},
            limit=wanted,
        )
        for values in sorted(map(tuple, rows), key=lambda row: row[: len(_ORDER)], reverse=True):
            is_spent = scanned >= MOST_SCANNED or scanned_bytes >= BATCH_BYTES
            if is_spent or len(found) == request.limit:
                return Page(mode, found, position)
            position, stored = values[: len(_ORDER)], values[len(_ORDER) :]
            if stored[0] is None:
                raise StorageInconsistency("a value that is listed is missing; run `verify`")
            row = DOCUMENTS.load_intact(reader.company_id, stored)
            scanned, scanned_bytes = scanned + 1, scanned_bytes + len(row.body)
            if is_wanted(body := orjson.loads(row.body), request):
                found.append((row, body))
        if len(rows) < wanted:
            return Page(mode, found, None)
        wanted = _FILTERED_AT_ONCE
