"""Computing the derived tables that migrations have marked, as the last part of an upgrade."""

from collections.abc import Collection, Iterator
from typing import Any, cast

import sqlalchemy as sa

from app.store.database.statement import Dialect, Step, Values
from app.store.migrating import UNCOMPUTED, each_company
from app.store.tables.declarations import Chained, Derived, Feed, Totals
from app.store.tables.own import SERVICE
from app.store.tables.schema import Schema

# A row may have a megabyte.
_ROWS_AT_ONCE = 50
_IS_MARK = SERVICE.c.name.startswith(UNCOMPUTED)


def compute_marked(connection: sa.Connection, schema: Schema) -> None:
    marks = set(connection.scalars(sa.select(SERVICE.c.name).where(_IS_MARK)))
    if not marks:
        return
    marked = [table for table in schema.derived if UNCOMPUTED + table.name in marks]
    for company_id in each_company(connection):
        for table in marked:
            connection.execute(table.sql.delete().where(table.of_company), {"company": company_id})
        for source in schema.chained:
            feeds = [feed for feed in schema.feeds_from(source) if set(marked) & set(feed.tables)]
            for rows in _pages(connection, company_id, source) if feeds else ():
                for feed in feeds:
                    for step in _steps(feed, rows, marked):
                        _run(connection, company_id, step)
    connection.execute(SERVICE.delete().where(_IS_MARK))


def _pages(connection: sa.Connection, company_id: str, table: Chained[Any]) -> Iterator[list[Any]]:
    key = [table.c[part] for part in table.key]
    page = first = table.select().order_by(*key).limit(_ROWS_AT_ONCE)
    while found := connection.execute(page, {"company": company_id}).all():
        rows = [table.load(tuple(values)) for values in found]
        yield rows
        page = first.where(sa.tuple_(*key) > table.key_of(rows[-1]))


def _steps(feed: Feed, sources: list[Any], marked: Collection[Derived[Any]]) -> Iterator[Step]:
    for table, _, groups in feed.in_portions(sources):
        rows = [row for group in groups for row in group]
        if rows and table in marked:
            yield table.adds(_summed(rows)) if isinstance(table, Totals) else table.inserts(rows)


def _summed(rows: list[Values]) -> Iterator[Values]:
    sums: dict[Values, int] = {}
    for row in rows:
        sums[row[:-1]] = sums.get(row[:-1], 0) + row[-1]
    return ((*key, total) for key, total in sums.items())


def _run(connection: sa.Connection, company_id: str, step: Step) -> None:
    statement, rows = step
    dialect = cast("Dialect", connection.dialect.name)
    if dialect == "postgresql" and statement.from_arrays:
        statement = statement.from_arrays
        rows = [{name: [row[name] for row in rows] for name in rows[0]}]
    compiled = statement.compiled(dialect)
    arguments = [tuple(compiled.arguments(company_id, row)) for row in rows]
    connection.exec_driver_sql(compiled.sql, arguments)
