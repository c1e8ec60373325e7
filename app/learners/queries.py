"""Finding changes: the review queue, and what an agent left pending."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple, get_args

import sqlalchemy as sa

from app.core.types import MAX_I64, MIN_I64
from app.memory.schemas import ChangeKind, Verdict
from app.memory.tables import CHANGES, LATE_VERDICTS, LEFT_PENDING, ChangeRow
from app.store import LIMIT, Chain, OneOf, Reader, Statement

# The leading columns of the queue's indexes, the most selective first.
_INDEXED = (
    ("user_id",),
    ("project_id", "agent_id"),
    ("proposed_by",),
    ("project_id",),
    ("agent_id",),
    ("kind",),
    (),
)
_FILTERED = ("user_id", "project_id", "agent_id", "proposed_by", "kind")


class ChangeFilter(NamedTuple):
    verdict: Verdict | None = None
    kind: ChangeKind | None = None
    project_id: str | None = None
    agent_id: str | None = None
    user_id: str | None = None
    proposed_by: str | None = None
    since_millis: int | None = None
    except_kind: ChangeKind | None = None
    ownerless: bool = False
    change_id: str | None = None


def _like(column: sa.Column[Any], name: str | None = None) -> sa.BindParameter[Any]:
    return sa.bindparam(name or column.name, type_=column.type)


_BY_ID = Statement(CHANGES.select().where(OneOf(CHANGES.c.id, "ids")))
_SIZES = Statement(
    sa.select(CHANGES.c.id, sa.func.length(CHANGES.c.body)).where(
        CHANGES.of_company, OneOf(CHANGES.c.id, "ids")
    )
)
_LEFT = (
    CHANGES.select()
    .where(
        CHANGES.c.project_id == sa.bindparam("project_id"),
        CHANGES.c.agent_id == sa.bindparam("agent_id"),
        sa.text(LEFT_PENDING),
        CHANGES.c.created_at <= sa.bindparam("created_before"),
    )
    # Ids rise along a chain. Its user stands for it, since its key may not fit an index entry.
    .order_by(CHANGES.c.user_id, CHANGES.c.id)
    .limit(LIMIT)
)
_LEFT_BY_AGENT = Statement(
    _LEFT.where(CHANGES.c.user_id.is_(None), CHANGES.c.id > sa.bindparam("id"))
)
_LEFT_BY_VISITORS = Statement(
    _LEFT.where(
        sa.tuple_(CHANGES.c.user_id, CHANGES.c.id)
        > sa.tuple_(_like(CHANGES.c.user_id), _like(CHANGES.c.id))
    )
)


async def changes_by_id(reader: Reader, ids: Sequence[str]) -> list[ChangeRow]:
    """Those that exist, in the order given."""
    found = {row.id: row for row in await reader.rows(CHANGES, _BY_ID, ids=list(ids))}
    return [found[id] for id in dict.fromkeys(ids) if id in found]


async def existing_changes(reader: Reader, ids: Sequence[str]) -> set[str]:
    return {id for id, _ in await reader.fetch(_SIZES, ids=list(ids))} if ids else set()


async def change_sizes(reader: Reader, ids: Sequence[str]) -> list[int]:
    sizes = {row[0]: row[1] for row in await reader.fetch(_SIZES, ids=list(ids))}
    return [sizes[id] for id in ids]


async def review_queue(
    reader: Reader, wanted: ChangeFilter, *, after: tuple[int, str] | None, limit: int
) -> list[tuple[int, str]]:
    """Each change's time of creation and id, newest first and `after` such a pair."""
    if wanted.change_id is not None:
        return [(each.created_at, each.id) for each in await _one_change(reader, wanted)]
    created_at, id = after or (MAX_I64, "")
    since = MIN_I64 if wanted.since_millis is None else wanted.since_millis
    params = wanted._asdict() | {"since": since, "created_at": created_at, "id": id}
    proposed = _newest(_leading(wanted), wanted.verdict, wanted.ownerless)
    positions = [*await reader.fetch(proposed, **params, limit=limit)]
    # What was only decided since then is older than all that was proposed since, so it follows.
    if wanted.since_millis is not None and wanted.verdict != "pending" and len(positions) < limit:
        decided = _decided_since(wanted.ownerless)
        positions += await reader.fetch(decided, **params, limit=limit - len(positions))
    return [(created_at, id) for created_at, id in positions]


async def count_pending(reader: Reader, wanted: ChangeFilter, *, limit: int) -> int:
    """Of the changes that pass the other filters, up to `limit`."""
    wanted = wanted._replace(verdict="pending")
    if wanted.change_id is not None:
        return len(await _one_change(reader, wanted))
    since = MIN_I64 if wanted.since_millis is None else wanted.since_millis
    statement = _counted(_leading(wanted))
    ((count,),) = await reader.fetch(statement, **wanted._asdict(), since=since, limit=limit)
    return int(count)


async def agent_pending_rows(
    reader: Reader,
    project_id: str,
    agent_id: str,
    created_before: int,
    *,
    after: tuple[str, str] | None,
    limit: int,
) -> list[ChangeRow]:
    """The agent's own pending changes, then its visitors', `after` a chain key and an id."""
    visitor, id = (Chain.from_key(after[0]).user_id, after[1]) if after else (None, "")
    wanted = {"project_id": project_id, "agent_id": agent_id, "created_before": created_before}
    rows = []
    if visitor is None:
        rows = await reader.rows(CHANGES, _LEFT_BY_AGENT, **wanted, id=id, limit=limit)
    if room := limit - len(rows):
        rows += await reader.rows(
            CHANGES, _LEFT_BY_VISITORS, **wanted, user_id=visitor or "", id=id, limit=room
        )
    return rows


async def _one_change(reader: Reader, wanted: ChangeFilter) -> list[ChangeRow]:
    found = await reader.rows(CHANGES, _with_id(wanted.ownerless), **wanted._asdict())
    since = wanted.since_millis
    return [change for change in found if since is None or change.last_step_at >= since]


def _leading(wanted: ChangeFilter) -> tuple[str, ...]:
    return next(names for names in _INDEXED if all(getattr(wanted, name) for name in names))


@cache
def _counted(leading: tuple[str, ...]) -> Statement:
    pending = sa.select(CHANGES.c.id).where(
        CHANGES.of_company,
        *(CHANGES.c[name] == sa.bindparam(name) for name in (*leading, "verdict")),
        *_sifting([name for name in _FILTERED if name not in leading], ownerless=False),
        CHANGES.c.created_at >= sa.bindparam("since"),
    )
    return Statement(sa.select(sa.func.count()).select_from(pending.limit(LIMIT).subquery()))


@cache
def _with_id(ownerless: bool) -> Statement:
    sifting = _sifting([*_FILTERED, "verdict"], ownerless)
    return Statement(CHANGES.select().where(CHANGES.c.id == sa.bindparam("change_id"), *sifting))


@cache
def _newest(leading: tuple[str, ...], verdict: Verdict | None, ownerless: bool) -> Statement:
    """Reads the newest of each verdict from the index on the `leading` columns, and merges them."""
    position = (CHANGES.c.created_at, CHANGES.c.id)
    others = [name for name in _FILTERED if name not in leading]
    newest = (
        sa.select(*position)
        .where(
            CHANGES.of_company,
            *(CHANGES.c[name] == sa.bindparam(name) for name in leading),
            *_sifting(others, ownerless),
            CHANGES.c.created_at >= sa.bindparam("since"),
            sa.tuple_(*position) < sa.tuple_(*map(_like, position)),
        )
        .order_by(*map(sa.desc, position))
        .limit(LIMIT)
    )
    runs = (
        newest.where(CHANGES.c.verdict == each).subquery().select()
        for each in ([verdict] if verdict else get_args(Verdict))
    )
    merged = sa.union_all(*runs).subquery()
    return Statement(merged.select().order_by(*map(sa.desc, merged.c)).limit(LIMIT))


@cache
def _decided_since(ownerless: bool) -> Statement:
    """Reads the late verdicts since the time, and looks up only the changes from before it."""
    late = LATE_VERDICTS.c
    position = (late.created_at, late.change_id)
    # A value and no join, so that no planner can start from the changes.
    wanted = sa.select(CHANGES.c.id).where(
        CHANGES.of_company,
        CHANGES.c.id == late.change_id,
        *_sifting([*_FILTERED, "verdict"], ownerless),
    )
    return Statement(
        sa.select(*position)
        .where(
            LATE_VERDICTS.of_company,
            late.decided_at >= sa.bindparam("since"),
            late.created_at < sa.bindparam("since"),
            sa.tuple_(*position) < sa.tuple_(_like(late.created_at), _like(CHANGES.c.id)),
            wanted.scalar_subquery().is_not(None),
        )
        .order_by(*map(sa.desc, position))
        .limit(LIMIT)
    )


def _sifting(names: Sequence[str], ownerless: bool) -> Iterator[sa.ColumnElement[bool]]:
    """Filters in a form that cannot draw SQLite, which has no statistics, to a worse index."""
    for column in (CHANGES.c[name] for name in names):
        yield sa.or_(_like(column).is_(None), column == _like(column))
    yield CHANGES.c.kind.is_distinct_from(_like(CHANGES.c.kind, "except_kind"))
    if ownerless:
        yield sa.func.coalesce(CHANGES.c.user_id, "") == ""
