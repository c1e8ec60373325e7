"""Changing many rows, each given by its key, in one statement."""

from collections.abc import Callable, Sequence
from typing import Any

import sqlalchemy as sa

from app.store.database.statement import COMPANY, Statement, array_of

Change = Callable[..., sa.Delete | sa.Update]
"""Given the condition that finds a row, and then the values that go with that row."""


def for_each_key(
    table: sa.Table, change: Change, *values: sa.ColumnClause[Any], bookkeeping: bool = False
) -> Statement:
    """Its parameters are `key_<column>` and the `values`. Nobody else may be updating the rows."""
    key = list(table.primary_key)[1:]
    is_it = sa.and_(
        table.c.company_id == COMPANY, *(each == sa.bindparam(f"key_{each.name}") for each in key)
    )
    return Statement(
        change(is_it, *(sa.bindparam(each.name, type_=each.type) for each in values)),
        from_arrays=Statement(lambda _: _from_arrays(table, change, values)),
        bookkeeping=bookkeeping,
    )


def _from_arrays(
    table: sa.Table, change: Change, values: Sequence[sa.ColumnClause[Any]]
) -> sa.Delete | sa.Update:
    """By the rows' addresses. As a join, its one plan could be a walk over the company's rows."""
    key = list(table.primary_key)[1:]
    given = {f"key_{each.name}": each for each in key} | {each.name: each for each in values}
    # Lengths and a limit that the planner cannot know make it expect one row, and look that up.
    hidden = [
        sa.select(sa.bindparam(name, type_=array_of(column))).scalar_subquery()
        for name, column in given.items()
    ]
    asked = sa.func.unnest(*hidden).table_valued(*given).render_derived("asked")
    found = table.alias("found")
    address: sa.Select[Any] = sa.select(sa.literal_column("found.ctid")).where(
        found.c.company_id == COMPANY,
        *(found.c[each.name] == asked.c[f"key_{each.name}"] for each in key),
    )
    rows = (
        sa.select(
            address.correlate(asked).scalar_subquery().label("address"),
            *(asked.c[each.name] for each in values),
        )
        .select_from(asked)
        .limit(sa.func.cardinality(hidden[0]))
        .subquery("wanted")
    )
    is_it = sa.literal_column(f"{table.name}.ctid") == rows.c.address
    return change(is_it, *(rows.c[each.name] for each in values))
