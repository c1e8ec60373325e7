"""Reading any record type's rows: all in order, some by key, or those written since a moment.

None is checked against its digest: damage must not hide a row from a search or an erasure.
"""

from collections.abc import AsyncIterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import sqlalchemy as sa

from app.store.database.statement import INTEGER, LIMIT, Statement
from app.store.ledger.rows import LEDGER, read_body
from app.store.record_type import RecordType
from app.store.tables.declarations import Chained, R
from app.store.tables.own import LEAVES, SEAL_QUEUE
from app.store.transaction import Reader

KEYS_AT_ONCE = 16

_SEALED = Statement(sa.select(sa.func.max(LEAVES.c.position)).where(LEAVES.of_company))
_PAST_THE_SEALED = sa.union_all(
    sa.select(LEAVES.c.row_id).where(
        LEAVES.of_company, LEAVES.c.position > sa.bindparam("sealed", type_=INTEGER)
    ),
    sa.select(SEAL_QUEUE.c.row_id).where(SEAL_QUEUE.of_company),
)
_NEWEST_OF_CHAINS = Statement(
    sa.select(LEDGER.c.chain, sa.func.min(LEDGER.c.seq), sa.func.max(LEDGER.c.seq))
    .where(LEDGER.of_company, LEDGER.c.id.in_(_PAST_THE_SEALED))
    .group_by(LEDGER.c.chain)
)
_BODIES = Statement(
    sa.select(LEDGER.c.body).where(
        LEDGER.of_company,
        LEDGER.c.chain == sa.bindparam("chain"),
        LEDGER.c.seq > sa.bindparam("after"),
    )
)


class Moment(NamedTuple):
    """A point in the ledger. Ids commit out of order, so it goes by the tree and its queue."""

    sealed: int
    """The position of the last leaf."""
    unsealed: dict[bytes, int]
    """How far each chain had come that had rows beyond that."""

    @classmethod
    async def now(cls, reader: Reader) -> "Moment":
        ((last,),) = await reader.fetch(_SEALED)
        sealed = -1 if last is None else last
        chains = await reader.fetch(_NEWEST_OF_CHAINS, sealed=sealed)
        return cls(sealed, {chain: newest for chain, _, newest in chains})


async def pages(
    reader: Reader, table: Chained[R], after: Sequence[Any] | None = None, *, first: bool = False
) -> AsyncIterator[list[R]]:
    """In the order of their keys, `after` a key, or with that one `first`. It opens no stream."""
    while True:
        statement = _in_order(table, None if after is None else first)
        params = {} if after is None else table.key_params(*after)
        limit = await reader.page_size(table, statement, **params)
        if not limit or not (found := await reader.fetch(statement, **params, limit=limit)):
            return
        rows = list(map(table.load, found))
        after, first = table.key_of(rows[-1]), False
        yield rows


async def with_keys(reader: Reader, table: Chained[R], keys: Sequence[Sequence[Any]]) -> list[R]:
    """Those that exist, of at most `KEYS_AT_ONCE`."""
    params = {
        f"{part}_{number}": value
        for number, key in enumerate(keys)
        for part, value in zip(table.key, key, strict=True)
    }
    return list(map(table.load, await reader.fetch(_with_keys(table, len(keys)), **params)))


async def written_since(
    reader: Reader, moment: Moment, record_types: Sequence[RecordType[Any]]
) -> AsyncIterator[tuple[RecordType[Any], Any]]:
    for chain, oldest, newest in await reader.fetch(_NEWEST_OF_CHAINS, sealed=moment.sealed):
        since = {"chain": chain, "after": max(oldest - 1, moment.unsealed.get(chain, 0))}
        if newest <= since["after"]:
            continue
        written: set[str] = set()
        async for batch in reader.stream(_BODIES, LEDGER.batch, **since):
            bodies = filter(None, (read_body(body) for (body,) in batch))
            written.update(name for body in bodies for name, _ in body.wrote)
        for each in record_types:
            if each.table.name in written:
                async for batch in reader.stream(_later(each.table), each.table.batch, **since):
                    for values in batch:
                        yield each, each.table.load(values)


@cache
def _in_order(table: Chained[Any], inclusive: bool | None) -> Statement:
    order = [table.c[part] for part in table.key]
    select = table.select().order_by(*order).limit(LIMIT)
    if inclusive is None:
        return Statement(select)
    key = sa.tuple_(*order)
    start = sa.tuple_(*(sa.bindparam(f"key_{each.name}", type_=each.type) for each in order))
    return Statement(select.where(key >= start if inclusive else key > start))


@cache
def _with_keys(table: Chained[Any], count: int) -> Statement:
    def one(number: int) -> sa.Select[Any]:
        return table.select().where(
            *(table.c[part] == sa.bindparam(f"{part}_{number}") for part in table.key)
        )

    return Statement(sa.union_all(*map(one, range(count))))


@cache
def _later(table: Chained[Any]) -> Statement:
    return Statement(
        table.select().where(
            table.c.chain == sa.bindparam("chain"), table.c.seq > sa.bindparam("after")
        )
    )
