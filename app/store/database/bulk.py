"""The statements that insert many whole rows of one table at once, as a restore does."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, repeat
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql.asyncpg import PGDialect_asyncpg

from app.core.errors import StorageInconsistency
from app.store.database.statement import Dialect, array_of

Columns = Sequence[Sequence[Any]]
"""Rows as one list of values for each of a table's columns, after `company_id`."""

# Both drivers take about 32,000 parameters.
_MOST_ROWS = 512


def from_arrays(
    table: sa.Table, company_id: str | None, columns: Columns
) -> Iterator[tuple[str, list[Any]]]:
    """PostgreSQL's fastest way, since it refuses COPY under row-level security."""
    yield _arrays_sql(table), [company_id, *columns]


def from_values(
    table: sa.Table, company_id: str | None, columns: Columns, dialect: Dialect
) -> Iterator[tuple[str, list[Any]]]:
    """Each statement has a power of two of rows, so that few have to be prepared."""
    values = list(chain.from_iterable(zip(repeat(company_id), *columns)))
    width, done, total = len(columns) + 1, 0, len(columns[0])
    while done < total:
        rows = min(_MOST_ROWS, 1 << ((total - done).bit_length() - 1))
        yield _values_sql(table, rows, dialect), values[done * width : (done + rows) * width]
        done += rows


def row_refused(table: sa.Table) -> StorageInconsistency:
    # The database's own message would quote the row.
    return StorageInconsistency(f"the database refuses a row of `{table.name}`")


@cache
def _arrays_sql(table: sa.Table) -> str:
    dialect = PGDialect_asyncpg()  # type: ignore[no-untyped-call]
    arrays = ", ".join(
        f"unnest(${number}::{array_of(column).compile(dialect)})"
        for number, column in enumerate(list(table.c)[1:], start=2)
    )
    return f"{_insert_into(table)} SELECT $1::text, {arrays}"


@cache
def _values_sql(table: sa.Table, rows: int, dialect: Dialect) -> str:
    width = len(table.c)
    marks = ["?" if dialect == "sqlite" else f"${at + 1}" for at in range(rows * width)]
    groups = (", ".join(marks[start : start + width]) for start in range(0, len(marks), width))
    return f"{_insert_into(table)} VALUES ({'), ('.join(groups)})"


def _insert_into(table: sa.Table) -> str:
    names = ", ".join(f'"{column.name}"' for column in table.c)
    return f'INSERT INTO "{table.name}" ({names})'
