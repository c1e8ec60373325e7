"""Finding the procedures of a namespace."""

from collections.abc import AsyncIterator

import sqlalchemy as sa

from app.core.scope import Space
from app.procedures.kinds import PROCEDURE, by_state
from app.procedures.schemas import Procedure, ProcedureItem, State
from app.procedures.service import Contract
from app.records.kind import Found, bound_column
from app.records.reading import end_of, in_order, looked_up, read_listed
from app.records.tables import RECORDS
from app.store import LIMIT, Reader, Statement

# A procedure can take 200 kB, so only a few are held at once.
_BATCH = 32

_BOUND_ALIKE = Statement(
    sa.select(RECORDS.c.key, RECORDS.c.lookup)
    .where(
        RECORDS.of_company,
        RECORDS.c.lookup > sa.bindparam("after"),
        RECORDS.c.lookup < sa.bindparam("before"),
        RECORDS.c.bound == sa.bindparam("bound"),
    )
    .order_by(RECORDS.c.lookup)
    .limit(LIMIT)
)


async def items(
    reader: Reader, space: Space, state: State | None, *, after_id: str, limit: int
) -> list[ProcedureItem]:
    prefix, after = PROCEDURE.prefix(space), after_id.encode()
    if state is None:
        found = await in_order(reader, PROCEDURE, prefix, after=after, limit=limit)
    else:
        prefix += by_state(state)
        found = await looked_up(reader, PROCEDURE, prefix, after=after, limit=limit)
    return [
        ProcedureItem(
            id=each.record.id,
            state=each.value.record.state,
            policy_id=each.value.receipt.request.policy_id,
            context_id=each.value.receipt.request.context_id,
        )
        for each in found
    ]


async def active_under(
    reader: Reader, space: Space, contract: Contract
) -> AsyncIterator[Procedure]:
    """The active procedures of one policy and context, by id. No others are fetched."""
    after = PROCEDURE.prefix(space) + by_state("Active")
    before, bound = end_of(after), bound_column(contract)
    while True:
        rows = await reader.fetch(
            _BOUND_ALIKE, after=after, before=before, bound=bound, limit=_BATCH
        )
        for record in await read_listed(reader, {key: bound for key, _ in rows}):
            yield Found(PROCEDURE, record, reader.company_id).value
        if len(rows) < _BATCH:
            return
        _, after = rows[-1]
