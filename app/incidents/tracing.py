"""A trace as it is shown."""

from collections.abc import Iterable, Sequence
from heapq import nsmallest

import sqlalchemy as sa

from app.incidents.origins import name_of, origin_of
from app.incidents.schemas import (
    IncidentTraceRequest,
    Trace,
    TraceChange,
    TraceSession,
    TraceUntracedAgent,
)
from app.incidents.spread import Affected, Spread, spread_of
from app.learners.listings import agents
from app.learners.queries import changes_by_id
from app.memory.tables import CHANGES, is_restoring
from app.store import LIMIT, Reader, Statement
from app.web.caller import Caller
from app.web.looks import record_look

MOST_AGENTS = 1000

_BODIES_AT_ONCE = 20
_SIFTED_AT_ONCE = 50

_WITHOUT_SESSION = Statement(
    sa.select(CHANGES.c.id, CHANGES.c.request_id, CHANGES.c.request_digest, CHANGES.c.created_at)
    .where(
        CHANGES.of_company,
        CHANGES.c.session_id.is_(None),
        *(CHANGES.c[name] == sa.bindparam(name) for name in ("project_id", "agent_id")),
        CHANGES.c.id < sa.bindparam("before"),
    )
    # By all the index's columns: PostgreSQL does not see that a null is one value.
    .order_by(*(CHANGES.c[name].desc() for name in ("session_id", "project_id", "agent_id", "id")))
    .limit(LIMIT)
)


async def trace(caller: Caller, request: IncidentTraceRequest) -> Trace:
    async with caller.company.read(keyed=True) as reader:
        origin = await origin_of(reader, request)
        spread = await spread_of(reader, origin)
        changes = await _changes(reader, spread, request.limit)
        reached = sorted({session.project_id for session, _ in spread.readers})
        untraced, asked_all = await _untraced(reader, [origin.shown.project_id, *reached])
    start = origin.shown
    await record_look(
        caller,
        "trace",
        user_id=start.user_id,
        project_id=start.project_id,
        agent_id=start.agent_id,
        **origin.references,
    )
    is_longer = max(len(spread.readers), len(spread.changes)) > request.limit
    return Trace(
        origin=start,
        sessions=_sessions(spread, request.limit),
        changes=changes,
        session_count=len(spread.readers),
        change_count=len(spread.changes),
        truncated=spread.cut_short or is_longer or not asked_all,
        untraced_agents=untraced,
    )


def _sessions(spread: Spread, limit: int) -> list[TraceSession]:
    nearest = nsmallest(
        limit, spread.readers.items(), key=lambda each: (each[1].depth, each[1].shown_at)
    )
    return [
        TraceSession(
            **session._asdict(),
            user_id=user_id,
            shown=link.cause,
            shown_at_millis=link.shown_at,
            depth=link.depth,
        )
        for (session, user_id), link in nearest
    ]


async def _changes(reader: Reader, spread: Spread, limit: int) -> list[TraceChange]:
    nearest = nsmallest(limit, spread.changes.items(), key=lambda each: (each[1].depth, each[0].id))
    names = await _names_of_values(reader, [change for change, _ in nearest])
    return [
        TraceChange(
            id=change.id,
            depth=link.depth,
            followed_from=link.cause,
            kind=change.kind,
            name=names.get(change.id, change.subject),
            verdict=change.verdict,
            **link.session._asdict(),
            user_id=change.user_id,
            created_at_millis=change.created_at,
        )
        for change, link in nearest
    ]


async def _names_of_values(reader: Reader, changes: Sequence[Affected]) -> dict[str, str]:
    ids, names = [change.id for change in changes if change.kind == "value"], {}
    for start in range(0, len(ids), _BODIES_AT_ONCE):
        for row in await changes_by_id(reader, ids[start : start + _BODIES_AT_ONCE]):
            names[row.id] = name_of(row)
    return names


async def _untraced(
    reader: Reader, projects: Iterable[str]
) -> tuple[list[TraceUntracedAgent], bool]:
    """The agents that have written without a session, and whether every agent was looked at."""
    found: list[TraceUntracedAgent] = []
    room = MOST_AGENTS
    for project_id in dict.fromkeys(projects):
        for agent in await agents(reader, project_id, after=None, limit=room + 1):
            if not room:
                return found, False
            room -= 1
            place = {"project_id": project_id, "agent_id": agent.agent_id}
            if (at := await _last_without_session(reader, place)) is not None:
                found.append(TraceUntracedAgent(**place, last_written_at_millis=at))
    return found, True


async def _last_without_session(reader: Reader, place: dict[str, str]) -> int | None:
    before = "~"
    while rows := await reader.fetch(
        _WITHOUT_SESSION, **place, before=before, limit=_SIFTED_AT_ONCE
    ):
        for _, request_id, request_digest, created_at in rows:
            if not is_restoring(request_id, request_digest):  # Those are not the agent's doing.
                return int(created_at)
        before = rows[-1][0]
    return None
