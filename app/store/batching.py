"""Bounding a batch by count or by bytes. Both databases tell a value's size without reading it."""

import operator
from collections.abc import Iterator, Sequence
from functools import cache, reduce
from itertools import accumulate
from typing import Any, TypeVar

import sqlalchemy as sa

from app.store.database.statement import Statement, Values

T = TypeVar("T")

BATCH_BYTES = 4 * 2**20
_AT_ONCE = 500


def in_batches(items: Sequence[T]) -> Iterator[list[T]]:
    """As many at a time as one statement, or one ledger row, should take."""
    for start in range(0, len(items), _AT_ONCE):
        yield list(items[start : start + _AT_ONCE])


@cache
def sizes_in_order(statement: Statement) -> Statement | None:
    """Gives the size of each row that the statement gives. None if it selects no content."""
    sizes = _sizes(statement)
    return None if sizes is None else Statement(sizes)


@cache
def largest_sizes(statement: Statement) -> Statement | None:
    """Gives the sizes of its `most_rows` largest rows, which no batch of as many can exceed."""
    sizes = _sizes(statement)
    if sizes is None:
        return None
    largest_first = sizes.order_by(None).order_by(*map(sa.desc, sizes.selected_columns))
    return Statement(largest_first.limit(sa.bindparam("most_rows", type_=sa.BigInteger())))


def fitting(sizes: Sequence[Values], most_rows: int) -> int:
    """How many rows a batch may have, given the sizes of the first. One always fits."""
    totals = accumulate(size for (size,) in sizes)
    over = (count for count, total in enumerate(totals) if total > BATCH_BYTES)
    return max(1, next(over, most_rows))


def _sizes(statement: Statement) -> sa.Select[Any] | None:
    select = statement.clause
    if not isinstance(select, sa.Select):
        return None
    lengths: list[sa.ColumnElement[Any]] = [
        sa.func.coalesce(sa.func.length(column), sa.literal_column("0"))
        for column in select.selected_columns
        if isinstance(column.type, sa.LargeBinary) and not _is_key(column)
    ]
    if not lengths:
        return None
    return select.with_only_columns(reduce(operator.add, lengths).label("row_bytes"))


def _is_key(column: sa.ColumnElement[Any]) -> bool:
    return column.primary_key or column.key == "chain"
