"""Computing the derived tables that migrations have marked, as the last part of an upgrade."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from typing import Any, cast

import sqlalchemy as sa

from app.store.batching import in_batches
from app.store.database.statement import Dialect, Step, Values
from app.store.migrating import UNCOMPUTED, each_company
from app.store.tables.declarations import Chained, Derived, Totals
from app.store.tables.own import SERVICE
from app.store.tables.schema import Schema

# A row may have a megabyte.
_ROWS_AT_ONCE = 50
_MOST_SUMS = 100_000
_IS_MARK = SERVICE.c.name.startswith(UNCOMPUTED)

_Portion = tuple[Derived[Any], list[Values]]


def compute_marked(connection: sa.Connection, schema: Schema) -> None:
    marks = set(connection.scalars(sa.select(SERVICE.c.name).where(_IS_MARK)))
    if not marks:
        return
    marked = [table for table in schema.derived if UNCOMPUTED + table.name in marks]
    for company_id in each_company(connection):
        for table in marked:
            connection.execute(table.sql.delete().where(table.of_company), {"company": company_id})
        for step in _steps(_derived(connection, company_id, schema, marked)):
            _run(connection, company_id, step)
    connection.execute(SERVICE.delete().where(_IS_MARK))


def _pages(connection: sa.Connection, company_id: str, table: Chained[Any]) -> Iterator[list[Any]]:
    key = [table.c[part] for part in table.key]
    page = first = table.select().order_by(*key).limit(_ROWS_AT_ONCE)
    while found := connection.execute(page, {"company": company_id}).all():
        rows = [table.load(tuple(values)) for values in found]
        yield rows
        page = first.where(sa.tuple_(*key) > table.key_of(rows[-1]))


def _derived(
    connection: sa.Connection, company_id: str, schema: Schema, marked: Collection[Derived[Any]]
) -> Iterator[_Portion]:
    for source in schema.chained:
        feeds = [feed for feed in schema.feeds_from(source) if set(marked) & set(feed.tables)]
        for sources in _pages(connection, company_id, source) if feeds else ():
            for feed in feeds:
                for table, _, groups in feed.in_portions(sources):
                    if table in marked and (rows := list(chain.from_iterable(groups))):
                        yield table, rows


def _steps(portions: Iterable[_Portion]) -> Iterator[Step]:
    """Totals are summed here first. In one transaction, each update of a row slows the next."""
    sums: defaultdict[Totals[Any], Counter[Values]] = defaultdict(Counter)
    for table, rows in portions:
        if not isinstance(table, Totals):
            yield table.inserts(rows)
            continue
        for row in rows:
            sums[table][row[:-1]] += row[-1]
        if len(sums[table]) >= _MOST_SUMS:
            yield from _adding(table, sums.pop(table))
    for table, totals in sums.items():
        yield from _adding(table, totals)


def _adding(table: Totals[Any], totals: Counter[Values]) -> Iterator[Step]:
    return map(table.adds, in_batches([(*key, total) for key, total in totals.items()]))


def _run(connection: sa.Connection, company_id: str, step: Step) -> None:
    statement, rows = step
    dialect = cast("Dialect", connection.dialect.name)
    if dialect == "postgresql" and statement.from_arrays:
        statement = statement.from_arrays
        rows = [{name: [row[name] for row in rows] for name in rows[0]}]
    compiled = statement.compiled(dialect)
    arguments = [tuple(compiled.arguments(company_id, row)) for row in rows]
    connection.exec_driver_sql(compiled.sql, arguments)
