"""The company's learners, agents and current memory, each in the order of an index."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import sqlalchemy as sa

from app.core.clock import now_millis
from app.learners.admin_schemas import (
    LearnerAgent,
    LearnerListing,
    LearnerListingRequest,
    LearnerMemory,
    LearnerMemoryRequest,
)
from app.learners.pages import present_doc
from app.learners.written_notes import written_notes
from app.memory.documents import DOCUMENTS
from app.memory.expiry import deadlines_of, is_unexpired
from app.memory.tables import CHANGES
from app.store import LIMIT, OneOf, Reader, Statement
from app.store.batching import sizes_in_order
from app.store.freezes import agent_modes
from app.store.ledger.rows import HEADS
from app.web.paging import Pager

Columns = Sequence[sa.Column[Any]]
Position = Sequence[str]

_LEARNER = (HEADS.c.user_id, HEADS.c.namespace, HEADS.c.agent_key)
_DOCUMENT = (DOCUMENTS.c.namespace, DOCUMENTS.c.agent_key, DOCUMENTS.c.user_id, DOCUMENTS.c.id)

_OWNER = (DOCUMENTS.c.user_id, DOCUMENTS.c.namespace, DOCUMENTS.c.agent_key)
_VALUE_COUNTS = Statement(
    sa.select(*_OWNER, sa.func.count())
    .where(
        DOCUMENTS.of_company,
        OneOf(DOCUMENTS.c.user_id, "users"),
        DOCUMENTS.c.table_name == sa.literal_column("'values'"),
        is_unexpired(DOCUMENTS.c.chain, DOCUMENTS.c.id),
    )
    .group_by(*_OWNER)
)


async def learners(
    reader: Reader, wanted: LearnerListingRequest, *, after: Position | None, limit: int
) -> list[LearnerListing]:
    """By user, project and agent."""
    fixed = _given(user_id=wanted.user_id)
    rows = await reader.fetch(
        _learners(tuple(fixed)),
        **fixed,
        **_position(_LEARNER, after),
        project_id=wanted.project_id,
        limit=limit,
    )
    values: dict[tuple[str, ...], int] = {}
    if wanted.count_values and (users := list({user for user, *_ in rows})):
        counted = await reader.fetch(_VALUE_COUNTS, users=users, now=now_millis())
        values = {tuple(owner): count for *owner, count in counted}
    return [
        LearnerListing(
            project_id=project or None,
            agent_id=agent or None,
            user_id=user,
            rows=count,
            values=values.get((user, project, agent), 0) if wanted.count_values else None,
        )
        for user, project, agent, count in rows
    ]


async def memory(reader: Reader, wanted: LearnerMemoryRequest, pager: Pager) -> list[LearnerMemory]:
    """By project, agent, user and id, after those four. Notes of a writer are by shelf."""
    if wanted.table == "notes" and (wanted.project_id or wanted.agent_id):
        rows = await written_notes(reader, wanted, after=pager.after, limit=pager.fetch_limit)
    else:
        fixed = _given(
            table_name=wanted.table,
            namespace=wanted.project_id,
            agent_key=wanted.agent_id,
            user_id=wanted.user_id,
        )
        statement = _memory(tuple(fixed), expiring=wanted.table == "values")
        params = fixed | _position(_DOCUMENT, pager.after) | {"now": now_millis()}
        if wanted.table == "values" and (sizes := sizes_in_order(statement)):
            pager.fit(size for (size,) in await reader.fetch(sizes, **params, limit=pager.limit))
        rows = await reader.rows(DOCUMENTS, statement, **params, limit=pager.fetch_limit)
    deadlines = await deadlines_of(reader, rows) if wanted.table == "values" else {}
    return [
        LearnerMemory(
            **dict(present_doc(row)),
            table=row.table_name,
            project_id=row.namespace or None,
            agent_id=row.agent_key or None,
            user_id=row.user_id or None,
            change_id=row.change_id,
            expires_at_millis=deadlines.get((row.anchor.chain, row.id)),
        )
        for row in rows
    ]


async def agents(
    reader: Reader, project_id: str | None, *, after: Position | None, limit: int
) -> list[LearnerAgent]:
    """By project and agent. It leaps from each to the next, past however many learners."""
    found: list[tuple[str, str]] = []
    project, agent = after or (project_id or "", "")
    while len(found) < limit:
        following = await reader.fetch(_NEXT_AGENT, project=project, agent=agent)
        if not following:
            break
        project, agent = min(map(tuple, following))
        if project_id not in (None, project):
            break
        if agent:  # A shelf of notes has a chain, but no agent.
            found.append((project, agent))
    modes = await agent_modes(reader, {agent for _, agent in found})
    return [
        LearnerAgent(project_id=project, agent_id=agent, mode=modes[agent])
        for project, agent in found
    ]


def _first_after(project: sa.Column[Any], agent: sa.Column[Any]) -> sa.Select[Any]:
    last = (sa.bindparam(name, type_=project.type) for name in ("project", "agent"))
    first = sa.select(project, agent).where(sa.tuple_(project, agent) > sa.tuple_(*last))
    return first.order_by(project, agent).limit(sa.literal_column("1"))


# An agent that has written only notes has no chain of its own, so changes are asked too.
_NEXT_AGENT = Statement(
    sa.union_all(
        _first_after(HEADS.c.namespace, HEADS.c.agent_key)
        .where(HEADS.of_company)
        .subquery()
        .select(),
        _first_after(CHANGES.c.project_id, CHANGES.c.agent_id)
        .where(CHANGES.of_company)
        .subquery()
        .select(),
    )
)


@cache
def _learners(fixed: tuple[str, ...]) -> Statement:
    rows = sa.cast(sa.func.sum(HEADS.c.seq), HEADS.c.seq.type)
    project = sa.bindparam("project_id", type_=HEADS.c.namespace.type)
    people = sa.select(*_LEARNER, rows).where(
        HEADS.of_company,
        HEADS.c.user_id.is_not(None),
        # Given a plain equality here, SQLite sorts all the company's learners for each page.
        sa.or_(project.is_(None), HEADS.c.namespace == project),
    )
    return _page(people.group_by(*_LEARNER), [HEADS.c[name] for name in fixed], _LEARNER)


@cache
def _memory(fixed: tuple[str, ...], *, expiring: bool) -> Statement:
    current = DOCUMENTS.select()
    if expiring:
        current = current.where(is_unexpired(DOCUMENTS.c.chain, DOCUMENTS.c.id))
    return _page(current, [DOCUMENTS.c[name] for name in fixed], _DOCUMENT)


def _page(select: sa.Select[Any], fixed: Columns, order: Columns) -> Statement:
    """The position leaves out the `fixed` columns, so that it is one range of an index."""
    names = {column.name for column in fixed}
    free = [column for column in order if column.name not in names]
    last = (sa.bindparam(f"after_{column.name}", type_=column.type) for column in free)
    started = sa.bindparam("started", type_=sa.Boolean())
    position = sa.tuple_(*last)
    return Statement(
        select.where(
            *(column == sa.bindparam(column.name) for column in fixed),
            # The first row may equal the empty position: a user's own notes name no project.
            sa.tuple_(*free) >= position,
            sa.or_(~started, sa.tuple_(*free) != position),
        )
        .order_by(*free)
        .limit(LIMIT)
    )


def _position(order: Columns, after: Position | None) -> dict[str, object]:
    values = zip(order, after or [""] * len(order), strict=True)
    return {"started": after is not None} | {f"after_{each.name}": value for each, value in values}


def _given(**filters: str | None) -> dict[str, str]:
    return {name: value for name, value in filters.items() if value is not None}
