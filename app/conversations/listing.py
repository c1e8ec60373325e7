"""Listings of threads, the most recently written first."""

from functools import cache
from typing import Any, NamedTuple

import sqlalchemy as sa

from app.conversations.queries import ONE, standing_after
from app.conversations.tables import MESSAGES, THREAD_OWNERS, THREADS, WITHDRAWALS, Thread
from app.core.types import MAX_I64
from app.store import COMPANY, LIMIT, Chain, Company, Learner, Reader, Statement
from app.store.ledger.rows import HEADS
from app.web.paging import Pager

_CHAINS_OF_OWNER = Statement(
    sa.select(HEADS.c.chain, HEADS.c.namespace, HEADS.c.agent_key).where(
        HEADS.of_company, HEADS.c.user_id == sa.bindparam("owner")
    )
)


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
    company: Company, filters: Filters, pager: Pager, *, with_withdrawn: bool = False
) -> tuple[list[Listed], str | None]:
    before_time, before_id = pager.after or (MAX_I64, "")
    place = {"before_time": before_time, "before_id": bytes.fromhex(before_id)}
    async with company.read() as reader:
        runs = await reader.each_at_once(
            reader.fetch(_listing(with_withdrawn, *run), **run, **place, limit=pager.fetch_limit)
            for run in await _runs(reader, filters)
        )
    listed = [Listed._make(values) for run in runs for values in run]
    listed.sort(key=lambda row: (row.updated_at, row.id), reverse=True)
    rows, cursor = pager.cut(listed, lambda row: [row.updated_at, row.id.hex()])
    # Sifted after the cut, so that a page costs the same however many threads were emptied.
    return [row for row in rows if row.last_position is not None], cursor


async def _runs(reader: Reader, filters: Filters) -> list[dict[str, object]]:
    """The columns of each range of an index that holds some of the threads."""
    project_id, agent_id, owner, name = filters
    runs: list[dict[str, object]] = [filters._asdict()]
    if project_id and agent_id and owner:
        runs = [{"chain": Chain.of_learner(Learner(project_id, agent_id, owner)).id, "name": name}]
    elif project_id and agent_id and name:
        runs = [{"id": Thread(project_id, agent_id, name).id}]
    elif owner and (project_id or agent_id):
        # Chain by chain, or it would pass all the threads that the person has elsewhere.
        runs = [
            {"chain": chain, "name": name}
            for chain, project, agent in await reader.fetch(_CHAINS_OF_OWNER, owner=owner)
            if project_id in (None, project) and agent_id in (None, agent)
        ]
    return [{column: value for column, value in run.items() if value is not None} for run in runs]


@cache
def _listing(with_withdrawn: bool, *filters: str) -> Statement:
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
    selected: dict[str, sa.ColumnElement[Any]] = {name: columns[name] for name in Listed._fields}
    if not with_withdrawn:
        selected["last_position"] = _last_standing(counters.last_position, columns.get("chain"))
    before = sa.tuple_(
        sa.bindparam("before_time", type_=sa.BigInteger()),
        sa.bindparam("before_id", type_=sa.LargeBinary()),
    )
    return Statement(
        sa.select(*selected.values())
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


def _last_standing(
    counter: sa.ColumnElement[Any], chain: sa.ColumnElement[Any] | None
) -> sa.ColumnElement[Any]:
    """The position of a listed thread's last row, or null if all were withdrawn."""
    any_mark = sa.select(WITHDRAWALS.c.position).where(
        WITHDRAWALS.of_company, WITHDRAWALS.c.thread_id == THREADS.c.id
    )
    newest = (
        sa.select(MESSAGES.c.position)
        .where(standing_after(sa.literal_column("0"), THREADS.c.id, chain))
        .order_by(MESSAGES.c.position.desc())
    )
    return sa.case(
        (any_mark.limit(ONE).scalar_subquery().is_(None), counter),
        else_=newest.limit(ONE).scalar_subquery(),
    )
