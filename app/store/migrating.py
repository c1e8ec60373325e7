"""What migrations share. Released migrations depend on this, so its results never change."""

from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.schema import SchemaItem

from app.store.database.distribution import place_new_table
from app.store.database.postgres_connection import COMPANY_SETTING, set_company
from app.store.database.statement import BYTES, INTEGER, TEXT

UNCOMPUTED = "uncomputed "


def text(name: str, *, nullable: bool = False) -> sa.Column[Any]:
    return sa.Column(name, TEXT, nullable=nullable)


def binary(name: str, *, nullable: bool = False) -> sa.Column[Any]:
    return sa.Column(name, BYTES, nullable=nullable)


def integer(name: str, *, nullable: bool = False) -> sa.Column[Any]:
    return sa.Column(name, INTEGER, nullable=nullable)


def seal_columns() -> list[sa.Column[Any]]:
    return [binary("chain"), integer("seq"), text("salt"), text("digest")]


def create_company_table(
    name: str,
    *items: SchemaItem,
    key: Sequence[str],
    isolated: bool = True,
    compact: bool = False,
) -> None:
    op.create_table(
        name,
        text("company_id"),
        *items,
        sa.PrimaryKeyConstraint("company_id", *key, name=f"{name}_key"),
        sqlite_with_rowid=not compact,
    )
    if not _on_postgresql():
        return
    # One cached plan serves all companies. Made for the average one, which is tiny, it would read
    # all of a large company's rows to find one. With this it is made for the largest.
    op.execute(f"ALTER TABLE {name} ALTER COLUMN company_id SET (n_distinct = 1)")
    place_new_table(op.get_bind(), name, isolated=isolated)  # Citus would refuse the line above.
    if isolated:
        # Forced, because the service connects as the owner of its tables.
        op.execute(f"ALTER TABLE {name} ENABLE ROW LEVEL SECURITY")
        op.execute(f"ALTER TABLE {name} FORCE ROW LEVEL SECURITY")
        op.execute(
            f"CREATE POLICY own_company ON {name} "
            f"USING (company_id = current_setting('{COMPANY_SETTING}', true))"
        )


def create_company_index(
    name: str, table: str, *columns: str, where: str | None = None, unique: bool = False
) -> None:
    condition = sa.text(where) if where else None
    op.create_index(
        name,
        table,
        ["company_id", *columns],
        unique=unique,
        postgresql_where=condition,
        sqlite_where=condition,
    )


def each_company(connection: sa.Connection | None = None) -> Iterator[str]:
    """Opens each company's rows in turn. Outside this loop, PostgreSQL refuses to touch them."""
    connection = connection or op.get_bind()
    guarded = connection.dialect.name == "postgresql"
    for company_id in connection.scalars(sa.text("SELECT company_id FROM companies")).all():
        if guarded:
            connection.exec_driver_sql("SET LOCAL row_security = on")
            connection.exec_driver_sql(set_company(company_id))
        yield company_id
    if guarded:
        connection.exec_driver_sql("SET LOCAL row_security = off")


def compute_afterwards(*tables: str) -> None:
    """Has these derived tables computed anew once the last migration has run.

    That is done by the rules of the release that is then running, which `verify` will go by.
    """
    mark = sa.text("INSERT INTO service (name, value) VALUES (:name, '') ON CONFLICT DO NOTHING")
    for table in tables:
        op.execute(mark.bindparams(name=UNCOMPUTED + table))


def _on_postgresql() -> bool:
    return op.get_bind().dialect.name == "postgresql"
