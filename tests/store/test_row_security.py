"""PostgreSQL itself keeps companies apart, should a statement forget to."""

import os
import re
import subprocess
from urllib.parse import urlsplit

import asyncpg
import pytest
import sqlalchemy as sa

from app.records.tables import RECORDS
from app.store import Statement, Step
from app.store.ledger.rows import HEADS
from app.wiring import SCHEMA
from tests.support.api import succeeded
from tests.support.deployment import empty_database
from tests.support.postgres import find_programs, need
from tests.support.processes import ROOT
from tests.support.samples import context

pytestmark = pytest.mark.postgresql

AWKWARD_NAMES = ["acme", "ACME", "acme ", "o'brien", "a\\", "a\\\\", "\\'; --", '"$1"', "%", "默认"]


def companies_in(table):
    return Statement(sa.select(table.c.company_id).distinct())


@pytest.fixture
def superuser(fresh, superuser_url):
    """The fresh database, as a role that bypasses row-level security."""
    database = urlsplit(fresh.url).path
    return fresh.configured(database_url=urlsplit(superuser_url)._replace(path=database).geturl())


async def test_a_read_with_no_company_filter_sees_only_the_current_company(
    deployment, company, other_company
):
    seen = set()
    async with company.store.read() as reader:
        for table in SCHEMA.tables:
            if table.isolated:
                seen |= {name for (name,) in await reader.fetch(companies_in(table))}
    assert seen == {company.id}
    assert await deployment.sql("SELECT * FROM heads") == []


async def test_a_write_with_no_company_filter_reaches_no_other_company(company, other_company):
    (head,) = await company.rows(HEADS)
    update = sa.update(HEADS.sql).values(seq=HEADS.c.seq)
    insert = sa.insert(HEADS.sql).values(company_id=other_company.id, **HEADS.params(head))
    async with company.store.transaction() as transaction:
        assert await transaction.apply(Step(Statement(update), [{}])) == [1]
    with pytest.raises(asyncpg.InsufficientPrivilegeError, match="row-level security"):
        async with company.store.transaction() as transaction:
            await transaction.apply(Step(Statement(insert), [{}]))


@pytest.mark.parametrize("conforming", ["on", "off"])
async def test_any_name_selects_its_own_company(fresh, conforming):
    database = urlsplit(fresh.url).path[1:]
    await fresh.sql(f"ALTER DATABASE {database} SET standard_conforming_strings = {conforming}")
    async with fresh.running() as running:
        for name in AWKWARD_NAMES:
            async with running.company(name) as company, company.store.read() as reader:
                assert [tuple(row) for row in await reader.fetch(companies_in(HEADS))] == [(name,)]


async def test_a_check_finds_a_table_that_lost_its_protection(fresh):
    async with fresh.running() as running:
        await fresh.sql("ALTER TABLE heads NO FORCE ROW LEVEL SECURITY")
        await fresh.sql("CREATE POLICY everyone ON records USING (true)")
        findings = await running.store.check_schema()
    assert [finding.partition(":")[0] for finding in findings] == ["heads", "records"]


async def test_a_role_that_bypasses_it_gets_a_warning(fresh, superuser, caplog):
    async with fresh.running():
        assert "bypasses" not in caplog.text
    async with superuser.running():
        assert "bypasses row-level security" in caplog.text


async def test_a_backup_made_as_the_docs_say_restores_whole(deployment, fresh, superuser, tmp_path):
    page = (ROOT / "docs/deployment.md").read_text().partition("## Backups")[2]
    make_role, commands = re.findall(r"```\w+\n(.*?)```", page, re.DOTALL)[:2]
    programs = need(find_programs(), "pg_dump")

    def back_up_and_restore(source, target):
        path = f"{programs}:{os.environ['PATH']}"
        variables = {"PATH": path, "BACKUP_URL": source, "RESTORE_URL": target}
        return subprocess.run(
            ["sh", "-ec", commands], env=variables, cwd=tmp_path, capture_output=True, text=True
        )

    companies = []
    async with fresh.running() as running:
        for _ in range(2):
            async with running.company() as company:
                await (await company.key()).ok("/learning/contexts", id="c", context=context())
            companies.append((company, await company.rows(RECORDS)))

    await superuser.sql(make_role)
    try:
        async with empty_database(deployment.url) as target:
            assert "row-level security" in back_up_and_restore(fresh.url, target).stderr
            done = back_up_and_restore(fresh.url.replace("ledger@", "ledger_backup@"), target)
            assert (done.returncode, done.stderr) == (0, "")
            async with fresh.configured(database_url=target).running() as restored:
                assert await restored.store.check_schema() == []
                for company, records in companies:
                    copy = await restored.tenant(company.id, company.admin)
                    assert await copy.rows(RECORDS) == records != []
                    assert (await copy.verify()).problems == []
                    succeeded(await copy.admin.get("/identity"))
    finally:
        await superuser.sql("DROP ROLE ledger_backup")
