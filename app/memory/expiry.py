"""When values expire. This lies off the chains, so that a read can renew one without a change.

A value has a row while the last body that it was given has a `ttl_millis`. The row outlives a
deletion, so the history of a value that was meant to be brief still goes in its time.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from app.core.clock import now_millis
from app.core.errors import InvalidState
from app.core.marks import Ref, RefBytes
from app.memory.documents import DOCUMENTS, Document
from app.memory.tables import ChangeRow
from app.store import INTEGER, Chain, OneOf, Operational, Reader, Statement, Step, Write, index

EXPIRED = "value_expired"
CURRENT = ""


class Expiry(NamedTuple):
    chain: RefBytes
    id: Ref
    """The value's document."""
    ended_by: Ref
    """`CURRENT` until a new value takes its place; then an id above those of all its changes."""
    ttl_millis: int
    expires_at: int

    def covers(self, change_id: str) -> bool:
        return self.ended_by == CURRENT or change_id < self.ended_by


_KEY = ("chain", "id", "ended_by")
EXPIRIES = Operational(
    "value_expiries", Expiry, index("value_expiries_by_time", "expires_at", *_KEY), key=_KEY
)

NOW = sa.bindparam("now", type_=INTEGER)
_IS_CURRENT = EXPIRIES.c.ended_by == sa.literal_column("''")
_OF_VALUES = (EXPIRIES.c.chain == sa.bindparam("on_chain"), OneOf(EXPIRIES.c.id, "ids"))

_FIND = Statement(EXPIRIES.select().where(*_OF_VALUES))
_FIND_ANYWHERE = Statement(
    EXPIRIES.select().where(
        OneOf(EXPIRIES.c.chain, "chains"), OneOf(EXPIRIES.c.id, "ids"), _IS_CURRENT
    )
)
_START = EXPIRIES.inserting(
    lambda insert: insert.on_conflict_do_update(
        index_elements=["company_id", *_KEY],
        set_={name: insert.excluded[name] for name in ("ttl_millis", "expires_at")},
    )
)
_CLEAR = Statement(sa.delete(EXPIRIES.sql).where(EXPIRIES.of_company, *_OF_VALUES, _IS_CURRENT))
_UPDATE = sa.update(EXPIRIES.sql).where(EXPIRIES.of_company, *_OF_VALUES, _IS_CURRENT)
_RENEW = Statement(
    _UPDATE.where(EXPIRIES.c.expires_at > NOW).values(expires_at=NOW + EXPIRIES.c.ttl_millis),
    bookkeeping=True,
)
_END = Statement(_UPDATE.values(ended_by=sa.bindparam("last_id")), bookkeeping=True)


def is_unexpired(chain: sa.ColumnElement[Any], id: sa.ColumnElement[Any]) -> sa.ColumnElement[bool]:
    """For a statement that is given the parameter `now`."""
    # A value and no join, so that no planner gives up the order of the index that it is reading.
    expired = sa.select(EXPIRIES.c.expires_at).where(
        EXPIRIES.of_company,
        EXPIRIES.c.chain == chain,
        EXPIRIES.c.id == id,
        _IS_CURRENT,
    )
    return sa.func.coalesce(expired.scalar_subquery() > NOW, sa.true(), type_=sa.Boolean())


async def deadlines(reader: Reader, chain_id: bytes, ids: Sequence[str]) -> dict[str, int]:
    """When each of these values expires, if it does."""
    rows = await reader.rows(EXPIRIES, _FIND, on_chain=chain_id, ids=list(ids))
    return {row.id: row.expires_at for row in rows if row.ended_by == CURRENT}


async def deadlines_of(reader: Reader, values: Sequence[Document]) -> dict[tuple[bytes, str], int]:
    """The same for values of any owners, by chain and id."""
    if not values:
        return {}
    chains, ids = list({row.anchor.chain for row in values}), list({row.id for row in values})
    rows = await reader.rows(EXPIRIES, _FIND_ANYWHERE, chains=chains, ids=ids)
    return {(row.chain, row.id): row.expires_at for row in rows}


async def has_expired(reader: Reader, change: ChangeRow, now: int) -> bool:
    if change.kind != "value":
        return False
    rows = await reader.rows(EXPIRIES, _FIND, on_chain=change.anchor.chain, ids=[change.subject])
    return any(row.expires_at <= now and row.covers(change.id) for row in rows)


async def refuse_if_expired(reader: Reader, change: ChangeRow) -> None:
    """What is about to be erased must not come back by a verdict."""
    if await has_expired(reader, change, now_millis()):
        raise InvalidState("change_id: its value has expired, and its history is being erased")


async def restart(write: Write, chain: Chain, bodies: Mapping[str, Any]) -> None:
    """Follows the values, by id, that are given these bodies now."""
    ttls = {id: body.get("ttl_millis") for id, body in bodies.items() if body is not None}
    rows = [Expiry(chain.id, id, CURRENT, ttl, write.now + ttl) for id, ttl in ttls.items() if ttl]
    steps = [Step(_START, list(map(EXPIRIES.params, rows)))] if rows else []
    if lasting := [id for id, ttl in ttls.items() if not ttl]:
        steps.append(Step(_CLEAR, [{"on_chain": chain.id, "ids": lasting}]))
    if steps:
        await write.apply(*steps)


async def renew(write: Write, chain: Chain, ids: Sequence[str]) -> None:
    await write.apply(Step(_RENEW, [{"on_chain": chain.id, "ids": list(ids), "now": write.now}]))


async def make_way(write: Write, chain: Chain, expired: Mapping[str, Document | None]) -> None:
    """Frees the ids of expired values for new ones. Their history still awaits its erasure."""
    if edits := [DOCUMENTS.delete(row) for row in expired.values() if row]:
        await write.append(chain, EXPIRED, *edits)
    ended = {"on_chain": chain.id, "ids": list(expired), "last_id": await write.next_id(chain)}
    await write.apply(Step(_END, [ended]))
