"""The migrations, the declarations and the live schema all say the same."""

import pytest
import sqlalchemy as sa

from app.core.errors import SetupError
from app.store import Statement
from app.store.migrating import each_company, text
from app.wiring import SCHEMA
from tests.support.migrations import migration

READ_BEFORE_THE_COMPANY_IS_KNOWN = {
    "companies",
    "company_terms",
    "credentials",
    "login_accounts",
    "login_sessions",
}
ISOLATED = [table.name for table in SCHEMA.tables if table.isolated]


async def test_the_migrations_make_the_declared_schema(running):
    assert await running.store.check_schema() == []


async def test_the_live_tables_keys_and_indexes_are_exactly_those_declared(running):
    def live(connection):
        inspector = sa.inspect(connection)
        return {
            name: (
                {column["name"] for column in inspector.get_columns(name)},
                inspector.get_pk_constraint(name)["constrained_columns"],
                {
                    index["name"]: index["column_names"]
                    for index in inspector.get_indexes(name)
                    if "duplicates_constraint" not in index
                },
            )
            for name in inspector.get_table_names()
            if name != "alembic_version"
        }

    assert await running.store.administer(live) == {
        name: (
            set(table.columns.keys()),
            table.primary_key.columns.keys(),
            {index.name: index.columns.keys() for index in table.indexes},
        )
        for name, table in SCHEMA.metadata().tables.items()
    }


def test_company_data_is_isolated_and_keyed_by_company_first():
    assert {table.name for table in SCHEMA.tables} - {*ISOLATED} <= READ_BEFORE_THE_COMPANY_IS_KNOWN
    for table in SCHEMA.tables:
        for key in [*table.sql.constraints, *table.sql.indexes] if table.isolated else []:
            if not isinstance(key, sa.CheckConstraint):
                assert key.columns.keys()[0] == "company_id", key.name


async def test_a_check_names_harmful_changes_and_allows_harmless_ones(fresh):
    async with fresh.running() as running:
        await fresh.sql("CREATE TABLE operators_own (note TEXT)")
        await fresh.sql("CREATE INDEX operators_index ON ledger (created_at)")
        await fresh.sql("ALTER TABLE heads ADD COLUMN note TEXT")
        assert await running.store.check_schema() == []

        await fresh.sql("DROP INDEX ledger_by_id")
        await fresh.sql("CREATE UNIQUE INDEX too_strict ON ledger (created_at)")
        await fresh.sql("ALTER TABLE heads DROP COLUMN last_id")
        await fresh.sql("DROP TABLE erased_rows")
        assert sorted(await running.store.check_schema()) == [
            "erased_rows: the table is missing",
            "heads.last_id: the column is missing",
            "ledger: ledger_by_id is missing or altered",
            "ledger: too_strict is not expected, and could refuse writes",
        ]


async def test_a_schema_from_a_later_release_is_refused(fresh):
    async with fresh.running() as running:
        await fresh.sql("UPDATE alembic_version SET version_num = '9999'")
        (finding,) = await running.store.check_schema()
        assert "later release" in finding
    with pytest.raises(SetupError, match="later release"):
        async with fresh.running():
            pass


async def test_a_migration_that_fails_leaves_nothing_behind(fresh):
    await fresh.sql("CREATE TABLE records (of_another_program TEXT)")
    with pytest.raises(SetupError, match="already exists"):
        async with fresh.running():
            pass
    await fresh.sql("DROP TABLE records")
    async with fresh.running() as running:
        assert await running.store.check_schema() == []


async def test_a_migration_fills_a_column_for_every_company(fresh):
    def add_a_required_column(op):
        op.add_column("heads", text("added", nullable=True))
        for company_id in each_company():
            fill = sa.text("UPDATE heads SET added = company_id WHERE company_id = :company")
            op.execute(fill.bindparams(company=company_id))
        # The database checks this on all rows, whatever the policy shows.
        with op.batch_alter_table("heads") as heads:
            heads.alter_column("added", nullable=False)

    added = sa.table("heads", sa.column("company_id"), sa.column("added"))
    async with (
        fresh.running() as running,
        running.company("acme") as one,
        running.company("o'brien\\ 100% :x") as other,
    ):
        await running.store.administer(migration(add_a_required_column))
        for company in (one, other):
            async with company.store.read() as reader:
                rows = await reader.fetch(Statement(sa.select(added)))
            assert (company.id, company.id) in map(tuple, rows)


@pytest.mark.postgresql
async def test_a_migration_that_ignores_companies_fails_loudly(running, company):
    with pytest.raises(SetupError, match="row-level security"):
        await running.store.administer(
            migration(lambda op: op.execute("UPDATE heads SET seq = seq"))
        )
