"""`db distribute`, and the schema's life after it."""

import pytest
import sqlalchemy as sa

from app.core.errors import SetupError
from app.store import Statement
from app.store.migrating import create_company_index, create_company_table, each_company, text
from app.wiring import SCHEMA
from tests.audit.filling import fill
from tests.support.citus import at_node
from tests.support.deployment import SECRET
from tests.support.migrations import migration
from tests.support.processes import failed, printed

ISOLATED = [table.name for table in SCHEMA.tables if table.isolated]


def distribute(deployment, *arguments):
    done = deployment.command("db", "distribute", *arguments)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.splitlines()


async def test_a_database_without_citus_is_refused_in_one_line(fresh):
    naming = {"sqlite": "SQLite cannot", "postgresql": "CREATE EXTENSION citus"}[fresh.dialect]
    failed(fresh.command("db", "distribute"), naming)


@pytest.mark.postgresql
async def test_a_cluster_that_is_not_ready_is_refused(nodes):
    async with nodes.deployment.running() as running:
        with pytest.raises(SetupError, match="citus_add_node"):
            await running.store.distribute()
        await nodes.name_coordinator()
        await nodes.add(nodes.workers[0])
        await nodes.sql(
            "SELECT citus_remove_node(nodename, nodeport) FROM pg_dist_node WHERE groupid = 0"
        )
        with pytest.raises(SetupError, match="citus_set_coordinator_host"):
            await running.store.distribute()


@pytest.mark.postgresql
async def test_rows_move_whole_to_one_worker_and_then_to_an_added_one(nodes):
    deployment, (first, second, *_) = nodes.deployment, nodes.workers
    before = []
    async with deployment.running() as running:
        for name in ("acme", "o'brien\\ 100%", "默认", "initech"):
            async with running.company(name) as company:
                await (fill(company) if name == "acme" else company.key())
            before.append((company, await company.dump()))

    async def assert_unchanged():
        async with deployment.running() as running:
            assert await running.store.check_schema() == []
            for company, rows in before:
                moved = await running.tenant(company.id, company.admin)
                assert await moved.dump() == rows
                assert (await moved.verify()).problems == []

    await nodes.name_coordinator()
    await nodes.add(first)
    lines = distribute(deployment, "--shards", 4)
    assert f"heads: {sum(len(rows['heads']) for _, rows in before)} rows moved" in lines
    assert lines[len(ISOLATED) :] == [
        f"{first} holds 4 shards of each table.",
        "All company data is distributed.",
    ]
    await assert_unchanged()
    left_behind = "SELECT sum(pg_relation_size(name::regclass)) FROM unnest($1::text[]) AS name"
    assert await nodes.sql(left_behind, ISOLATED) == [(0,)]
    failed(deployment.command("db", "distribute", "--shards", 8), "4 shards already")

    await nodes.add(second)
    _, empty, advice, _ = distribute(deployment)
    assert empty == f"{second} holds 0 shards of each table."
    await nodes.sql(advice.split("`")[1])
    await nodes.sql("SELECT citus_rebalance_wait()")
    assert distribute(deployment)[1:] == [
        f"{second} holds 2 shards of each table.",
        "All company data is distributed.",
    ]
    assert {await nodes.worker_of(company.id) for company, _ in before} == {first, second}
    await assert_unchanged()


@pytest.mark.postgresql
async def test_a_later_migration_adds_tables_and_fills_columns(cluster):
    def later(op):
        op.add_column("heads", text("added", nullable=True))
        op.add_column("credentials", text("added", nullable=True))
        link = sa.ForeignKeyConstraint(["company_id", "chain"], ["heads.company_id", "heads.chain"])
        create_company_table("later", sa.Column("chain", sa.LargeBinary), link, key=("chain",))
        create_company_table("later_logins", text("id"), key=("id",), isolated=False)
        for company_id in each_company():
            for statement in (
                "UPDATE heads SET added = company_id WHERE company_id = :company",
                "INSERT INTO later SELECT company_id, chain FROM heads WHERE company_id = :company",
            ):
                op.execute(sa.text(statement).bindparams(company=company_id))
        create_company_index("heads_by_added", "heads", "added")

    joined = Statement(sa.text("SELECT added FROM later JOIN heads USING (company_id, chain)"))
    names = [await cluster.name_placed_on(worker, "migrated") for worker in cluster.workers]
    async with (
        cluster.deployment.running() as running,
        running.company(names[0]) as one,
        running.company(names[1]) as other,
    ):
        await running.store.administer(migration(later))
        for company in (one, other):
            async with company.store.read() as reader:
                assert [tuple(row) for row in await reader.fetch(joined)] == [(company.id,)]
    managed = "SELECT citus_table_type FROM citus_tables WHERE table_name::text LIKE 'later%'"
    assert sorted(await cluster.sql(managed)) == [("distributed",), ("local",)]


@pytest.mark.postgresql
async def test_a_check_finds_a_table_that_left_and_another_run_brings_it_back(cluster):
    async with cluster.deployment.running() as running:
        await cluster.sql("SELECT undistribute_table('seal_queue')")
        await cluster.sql("SELECT undistribute_table('login_sessions')")
        await cluster.sql("SELECT update_distributed_table_colocation('freezes', 'none')")
        assert sorted(await running.store.check_schema()) == [
            "freezes: the table is not co-located with ledger by company_id",
            "login_sessions: Citus does not manage the table; run `db distribute`",
            "seal_queue: Citus does not manage the table; run `db distribute`",
        ]
        await cluster.sql("SELECT update_distributed_table_colocation('freezes', 'ledger')")
        assert list((await running.store.distribute()).moved) == ["seal_queue"]
        assert await running.store.check_schema() == []


@pytest.mark.postgresql
async def test_the_service_does_not_start_on_a_worker(cluster):
    url = at_node(cluster.deployment.url, cluster.workers[0])
    with pytest.raises(SetupError, match="coordinator"):
        async with cluster.deployment.configured(database_url=url).running():
            pass


@pytest.mark.postgresql
async def test_the_secret_is_rotated(cluster):
    old, secret = cluster.deployment, "another secret, for this test alone"
    new = old.configured(secret_key=secret)
    async with old.running() as running, running.company() as company:
        companies = len(await running.store.companies())
    rotated = printed(old.configured(new_secret_key=secret).command("secret", "rotate"))
    assert rotated["rewrapped_keys"] == companies
    async with new.running() as running:
        same = await running.tenant(company.id, company.admin)
        assert (await same.verify()).problems == []
    printed(new.configured(new_secret_key=SECRET).command("secret", "rotate"))
