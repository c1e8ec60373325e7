"""Running the Alembic history, and comparing a live schema with the expected one."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from app.core.errors import SetupError
from app.store.database.postgres_connection import COMPANY_SETTING
from app.store.database.statement import Statement

CURRENT_REVISION = Statement(
    sa.select(sa.column("version_num")).select_from(sa.table("alembic_version"))
)

_ISOLATED_TABLES = sa.text("""
    SELECT relname FROM pg_class
    WHERE pg_table_is_visible(oid) AND relrowsecurity AND relforcerowsecurity
      AND (SELECT bool_and(strpos(pg_get_expr(polqual, polrelid), :setting) > 0)
           FROM pg_policy WHERE polrelid = pg_class.oid AND polpermissive)
""").bindparams(setting=COMPANY_SETTING)


def _config() -> Config:
    package = Path(__file__).parents[2]
    # A wheel carries the history inside the package; a checkout keeps it at the top.
    packaged = package / "migrations"
    location = packaged if packaged.is_dir() else package.parent / "alembic"
    config = Config()
    config.set_main_option("script_location", str(location).replace("%", "%%"))
    return config


@cache
def _revisions() -> list[str]:
    """Newest first."""
    return [script.revision for script in ScriptDirectory.from_config(_config()).walk_revisions()]


def head_revision() -> str:
    return _revisions()[0]


def upgrade(connection: sa.Connection) -> None:
    current = MigrationContext.configure(connection).get_current_revision()
    if current is not None and current not in _revisions():
        raise SetupError(_from_a_later_release(current))
    if current != head_revision():
        config = _config()
        config.attributes["connection"] = connection
        command.upgrade(config, "head")


def outdated(connection: sa.Connection) -> str | None:
    current = MigrationContext.configure(connection).get_current_revision()
    if current == head_revision():
        return None
    if current is not None and current not in _revisions():
        return _from_a_later_release(current)
    found = f"at revision {current}" if current else "not set up"
    return f"the schema is {found}, and {head_revision()} is expected; run `db upgrade`"


def _from_a_later_release(revision: str) -> str:
    return f"the database's schema ({revision}) is from a later release; upgrade learning-ledger"


def differences(
    connection: sa.Connection, expected: sa.MetaData, isolated: Sequence[str]
) -> list[str]:
    context = MigrationContext.configure(connection)
    findings = list(_describe(compare_metadata(context, expected)))
    if connection.dialect.name == "postgresql":
        present = set(sa.inspect(connection).get_table_names())
        unprotected = present - set(connection.scalars(_ISOLATED_TABLES))
        findings += [
            f"{name}: forced row-level security by company is missing"
            for name in isolated
            if name in unprotected
        ]
    return findings


def _describe(changes: Sequence[Any]) -> Iterator[str]:
    """Words for Alembic's changes, less an operator's additions that do no harm."""
    for change in changes:
        match change:
            case list():
                yield from _describe(change)
            case ("add_table", table):
                yield f"{table.name}: the table is missing"
            case ("add_column", _, table, column):
                yield f"{table}.{column.name}: the column is missing"
            case ("remove_column", _, table, column):
                if not column.nullable and column.server_default is None:
                    yield f"{table}.{column.name}: an added column needs a default or nulls"
            case ("add_index" | "add_constraint" | "add_fk", item):
                yield f"{item.table.name}: {item.name} is missing or altered"
            case ("remove_index", item) if not item.unique:
                pass
            case ("remove_index" | "remove_constraint" | "remove_fk", item):
                yield f"{item.table.name}: {item.name} is not expected, and could refuse writes"
            case ("modify_type", _, table, column, _, found, wanted):
                yield f"{table}.{column}: the type is {found}, and {wanted} is expected"
            case ("modify_nullable", _, table, column, _, _, nullable):
                yield f"{table}.{column}: the column must {'' if nullable else 'not '}allow null"
