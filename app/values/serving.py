"""What every read of values shares: who is served, what is left out, and renewal."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any

import sqlalchemy as sa

from app.core.clock import now_millis
from app.core.errors import UserForgotten
from app.memory import expiry
from app.memory.documents import Document
from app.store import Chain, Company, Dialect, Learner, OneOf, Person, Reader, Statement, Values
from app.store.freezes import COVERING, Mode, covering_scope_keys
from app.store.tables.own import FREEZES, TOMBSTONES
from app.values.bodies import Body
from app.values.tables import owner_of

Found = tuple[Document, Body]

_ONE = sa.literal_column("1", sa.Integer())
_STANDING = sa.select(
    sa.exists()
    .where(TOMBSTONES.of_company, OneOf(TOMBSTONES.c.hash, "tombstones"))
    .label("forgotten"),
    # `off` sorts after `frozen`.
    sa.select(sa.func.max(FREEZES.c.mode)).where(COVERING).scalar_subquery().label("mode"),
).subquery("standing")


def is_served(chain: sa.ColumnElement[Any], id: sa.ColumnElement[Any]) -> sa.ColumnElement[bool]:
    """Whether a value has not expired, and no freeze of its own user's has switched it off."""
    switched_off = sa.select(FREEZES.c.mode).where(
        FREEZES.of_company, FREEZES.c.chain == chain, FREEZES.c.mode == sa.literal_column("'off'")
    )
    return sa.and_(
        expiry.is_unexpired(chain, id), switched_off.limit(_ONE).scalar_subquery().is_(None)
    )


def with_standing(rows: Callable[[Dialect], sa.Select[Any]]) -> Statement:
    """For `fetch_served`, which so needs one trip to the database. It keeps no order."""

    def statement(dialect: Dialect) -> sa.Select[Any]:
        found = rows(dialect).subquery("served")
        return sa.select(_STANDING, found).select_from(_STANDING.outerjoin(found, sa.true()))

    return Statement(statement)


async def fetch_served(
    company: Company, reader: Reader, learner: Learner, statement: Statement, **params: object
) -> tuple[Mode, list[Values]]:
    """The learner's mode and, unless that is `off`, the rows, whose first column is never null."""
    project_id, _, user_id = learner
    people = [Person(user_id), Person(user_id, project_id)] if user_id else []
    rows = await reader.fetch(
        statement,
        **params,
        now=now_millis(),
        tombstones=list(map(company.person_hash, people)),
        scope_keys=covering_scope_keys(reader, learner),
    )
    forgotten, mode, first, *_ = rows[0]
    if forgotten:
        raise UserForgotten("this user was forgotten, and nothing about them is stored")
    return mode or "on", [] if mode == "off" or first is None else [row[2:] for row in rows]


async def renew(company: Company, found: Iterable[Found]) -> None:
    """Call this outside the read that found them."""
    by_chain: defaultdict[Chain, list[str]] = defaultdict(list)
    for row, body in found:
        if "ttl_millis" in body:
            by_chain[Chain.of_learner(owner_of(row))].append(row.id)
    for chain, ids in by_chain.items():
        await _renew_on(company, chain, ids)


async def _renew_on(company: Company, chain: Chain, ids: Sequence[str]) -> None:
    with suppress(UserForgotten):  # Since the read, which stands.
        async with company.write(None, chain) as write:
            await expiry.renew(write, chain, ids)
