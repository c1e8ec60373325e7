"""Changing many rows, each given by its key, in one statement."""

from collections.abc import Callable
from typing import Any

import sqlalchemy as sa

from app.store.database.statement import COMPANY, INTEGER, Statement, array_of

Change = Callable[[sa.ColumnElement[bool], sa.ColumnElement[int]], sa.Delete | sa.Update]
"""Given the condition that finds a row, and the parameter `change` that goes with it."""


def for_each_key(table: sa.Table, change: Change) -> Statement:
    """It takes the parameters `key_<column>`. Nobody else may be updating those rows."""
    key = list(table.primary_key)[1:]
    is_it = sa.and_(
        table.c.company_id == COMPANY, *(each == sa.bindparam(f"key_{each.name}") for each in key)
    )
    one = change(is_it, amount := sa.bindparam("change", type_=INTEGER))
    takes_amount = any(each is amount for each in sa.sql.visitors.iterate(one))
    return Statement(
        one, from_arrays=Statement(lambda _: _from_arrays(table, change, takes_amount))
    )


def _from_arrays(table: sa.Table, change: Change, takes_amount: bool) -> sa.Delete | sa.Update:
    """By the rows' addresses. As a join, its one plan could be a walk over the company's rows."""
    key = list(table.primary_key)[1:]
    arrays = {each.name: sa.bindparam(f"key_{each.name}", type_=array_of(each)) for each in key}
    if takes_amount:
        arrays["change"] = sa.bindparam("change", type_=array_of(sa.column("change", INTEGER)))
    # Lengths and a limit that the planner cannot know make it expect one row, and look that up.
    hidden = [sa.select(each).scalar_subquery() for each in arrays.values()]
    asked = sa.func.unnest(*hidden).table_valued(*arrays).render_derived("asked")
    found = table.alias("found")
    address: sa.Select[Any] = sa.select(sa.literal_column("found.ctid")).where(
        found.c.company_id == COMPANY, *(found.c[each.name] == asked.c[each.name] for each in key)
    )
    amount = asked.c.change if takes_amount else sa.null()
    rows = (
        sa.select(
            address.correlate(asked).scalar_subquery().label("address"), amount.label("change")
        )
        .select_from(asked)
        .limit(sa.func.cardinality(hidden[0]))
        .subquery("wanted")
    )
    return change(sa.literal_column(f"{table.name}.ctid") == rows.c.address, rows.c.change)
