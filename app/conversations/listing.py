"""Listings of threads, the most recently written first."""

from functools import cache
from typing import NamedTuple

import sqlalchemy as sa

from app.conversations.tables import THREAD_OWNERS, THREADS
from app.core.types import MAX_I64
from app.store import COMPANY, LIMIT, Chain, Company, Learner, Statement
from app.web.paging import Pager


class Filters(NamedTuple):
    project_id: str | None
    agent_id: str | None
    owner: str | None
    name: str | None = None


class Listed(NamedTuple):
    """With an `owner` filter, the position and the time are those of that person's last row."""

    id: bytes
    project_id: str
    agent_id: str
    name: str
    last_position: int
    updated_at: int


async def list_threads(
    company: Company, filters: Filters, pager: Pager
) -> tuple[list[Listed], str | None]:
    project_id, agent_id, owner, name = filters
    wanted: dict[str, object] = filters._asdict()
    if project_id and agent_id and owner:
        wanted = {"chain": Chain.of_learner(Learner(project_id, agent_id, owner)).id, "name": name}
    params = {column: value for column, value in wanted.items() if value is not None}
    before_time, before_id = pager.after or (MAX_I64, "")
    async with company.read() as reader:
        found = await reader.fetch(
            _listing(*params),
            **params,
            before_time=before_time,
            before_id=bytes.fromhex(before_id),
            limit=pager.fetch_limit,
        )
    rows = [Listed._make(values) for values in found]
    return pager.cut(rows, lambda row: [row.updated_at, row.id.hex()])


@cache
def _listing(*filters: str) -> Statement:
    """One statement for each set of filters, so that each has its own index.

    A `name` only sifts what the others find: an index on it would tax every append.
    """
    source: sa.FromClause
    if {"chain", "owner"}.isdisjoint(filters):
        counters, thread_id, source = THREADS.c, THREADS.c.id, THREADS.sql
    else:
        counters, thread_id = THREAD_OWNERS.c, THREAD_OWNERS.c.thread_id
        its_thread = sa.and_(THREADS.c.company_id == counters.company_id, THREADS.c.id == thread_id)
        source = THREAD_OWNERS.sql.join(THREADS.sql, its_thread)
    columns = dict(THREADS.c.items()) | dict(counters.items())
    before = sa.tuple_(
        sa.bindparam("before_time", type_=sa.BigInteger()),
        sa.bindparam("before_id", type_=sa.LargeBinary()),
    )
    return Statement(
        sa.select(*(columns[name] for name in Listed._fields))
        .select_from(source)
        .where(
            counters.company_id == COMPANY,
            *(columns[name] == sa.bindparam(name) for name in filters),
            counters.updated_at.is_not(None),
            sa.tuple_(counters.updated_at, thread_id) < before,
        )
        .order_by(counters.updated_at.desc(), thread_id.desc())
        .limit(LIMIT)
    )
