"""The statements that insert many whole rows of one table at once, as a restore does."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from functools import cache
from itertools import chain
from typing import Any

import sqlalchemy as sa

from app.core.errors import StorageInconsistency
from app.store.database.statement import Dialect, Statement, Values, insert_from_arrays

Columns = Sequence[Sequence[Any]]
"""Rows as one list of values for each of a table's columns, after `company_id`."""
Insert = tuple[str, list[list[Any]]]
"""A statement, and the arguments of each of its executions."""
Fetch = Callable[[str, Sequence[Any]], Awaitable[Sequence[Values]]]

IS_ONLY_COMPANY = "SELECT count(*) = 1 FROM companies"

_PARTS, _LEAST_PART_ROWS = 8, 50
# A statement that SQLite keeps prepared takes memory for each of these.
_MOST_VALUES = 2048


def from_arrays(table: sa.Table, company_id: str | None, columns: Columns) -> Iterator[Insert]:
    """PostgreSQL's fastest way under row-level security, where it refuses COPY."""
    rows = len(columns[0])
    # In parts, so that the server inserts one while the driver encodes the next.
    step = max(rows // _PARTS, _LEAST_PART_ROWS)
    parts = (
        [company_id, *(column[start : start + step] for column in columns)]
        for start in range(0, rows, step)
    )
    yield _arrays_sql(table), list(parts)


def from_values(
    table: sa.Table, company_id: str | None, columns: Columns, dialect: Dialect
) -> Iterator[Insert]:
    """Each statement has a power of two of rows, so that few have to be prepared."""
    values = list(chain.from_iterable(zip(*columns, strict=True)))
    width, done = len(columns), 0
    while done < len(values):
        rows = 1 << ((min(len(values) - done, _MOST_VALUES) // width).bit_length() - 1)
        size = rows * width
        starts = range(done, len(values) - size + 1, size)
        arguments = [[company_id, *values[start : start + size]] for start in starts]
        yield _values_sql(table, rows, dialect), arguments
        done += size * len(starts)


def row_refused(table: sa.Table) -> StorageInconsistency:
    # The database's own message would quote the row.
    return StorageInconsistency(f"the database refuses a row of `{table.name}`")


@cache
def _arrays_sql(table: sa.Table) -> str:
    return Statement(insert_from_arrays(table)).compiled("postgresql").sql


@cache
def _values_sql(table: sa.Table, rows: int, dialect: Dialect) -> str:
    width = len(table.c) - 1
    if dialect == "sqlite":
        groups = ", ".join([f"({', '.join('?' * width)})"] * rows)
        # SQLite then keeps no journal to undo the statement. A failure ends the transaction anyway.
        return f"INSERT OR FAIL {_into(table)} SELECT ?, * FROM (VALUES {groups})"
    marks = [f"${number}" for number in range(2, rows * width + 2)]
    each_row = (", ".join(marks[start : start + width]) for start in range(0, len(marks), width))
    return f"INSERT {_into(table)} VALUES ($1, {'), ($1, '.join(each_row)})"


def _into(table: sa.Table) -> str:
    names = ", ".join(f'"{column.name}"' for column in table.c)
    return f'INTO "{table.name}" ({names})'
