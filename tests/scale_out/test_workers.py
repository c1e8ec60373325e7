"""What holds once a company's rows lie on a worker, and its keys on the coordinator."""

import asyncio

import asyncpg
import pytest

from app.identity.tables import CREDENTIALS
from app.records.tables import RECORDS
from app.store.ledger.rows import LEDGER
from app.store.tree.sealing import verifier_key_of
from app.store.verify.verification import verify
from app.wiring import SCHEMA
from tests.images.support import dump, fill_every_table, restore
from tests.support.api import EVERY_SCOPE, refused, succeeded
from tests.support.citus import at_node
from tests.support.samples import context
from tests.support.snapshots import listed, roll_back

pytestmark = pytest.mark.postgresql

EXPERIENCES = {"kind": "experience"}


async def test_a_company_needs_one_worker_and_no_other(cluster, tmp_path):
    ours, theirs, *_ = cluster.workers
    here, there = [await cluster.name_placed_on(worker, "alone") for worker in (ours, theirs)]
    async with cluster.deployment.running() as running, running.company(there) as other:
        async with cluster.closed(theirs):
            async with running.company(here) as company:
                await fill_every_table(company)
                await roll_back(company, (await listed(company))[-1])
                await company.admin.ok("/company/learning/query", query=EXPERIENCES)
                image = await dump(running, company, tmp_path / "alone.image")
                ledger = set(await company.rows(LEDGER))
                await running.store.delete_company(here)
                restored = await restore(running, company, image)
                assert set(await restored.rows(LEDGER)) == ledger

            cut_off = await other.admin.post("/company/learning/query", query=EXPERIENCES)
            refused(cut_off, 503, "storage_unavailable")
            succeeded(await running.http.get("/ready"))
        await other.admin.ok("/company/learning/query", query=EXPERIENCES)


async def test_row_level_security_holds_on_the_shards_themselves(cluster):
    worker = cluster.workers[0]
    names = [await cluster.name_placed_on(worker, prefix) for prefix in ("seen", "unseen")]
    async with cluster.deployment.running() as running:
        for name in names:
            async with running.company(name) as company:
                await (await company.key()).ok("/learning/contexts", id="c", context=context())
    shards = await cluster.sql(
        "SELECT shard_name FROM citus_shards "
        "WHERE nodename || ':' || nodeport = $1 AND table_name::text = ANY($2)",
        worker,
        [table.name for table in SCHEMA.tables if table.isolated],
    )
    everyone = " UNION ".join(f"SELECT company_id FROM {shard}" for (shard,) in shards)
    assert {name for (name,) in await cluster.sql(everyone, node=worker)} >= {*names}

    owner = await asyncpg.connect(at_node(cluster.deployment.url, worker))
    try:
        assert await owner.fetch(everyone) == []
        await owner.execute("SELECT set_config('ledger.company', $1, false)", names[0])
        assert [name for (name,) in await owner.fetch(everyone)] == names[:1]
    finally:
        await owner.close()


async def test_only_a_write_to_both_nodes_commits_in_two_phases(cluster):
    spec = {"subject_id": "omar", "capabilities": ["experience_write"], "scope_policy": EVERY_SCOPE}
    impatient = cluster.deployment.configured(lock_timeout_millis=500)
    async with impatient.running() as running, running.company() as company:
        dana = await company.key()
        superuser = await asyncpg.connect(cluster.superuser_at(cluster.coordinator))
        try:
            # Citus notes there what it asks a worker to prepare.
            await superuser.execute("BEGIN; LOCK TABLE pg_dist_transaction IN SHARE MODE")
            await dana.ok("/learning/contexts", id="c", context=context())
            refused(await company.admin.post("/credentials", spec=spec | {"grants": []}), 503)
        finally:
            await superuser.close()
        assert {row.subject_id for row in await company.rows(CREDENTIALS)} == {"admin", "dana"}


async def test_a_company_moves_to_another_worker_while_it_writes(cluster, serve):
    first, second, *_ = cluster.workers
    name = await cluster.name_placed_on(first, "moving")
    async with cluster.deployment.running() as running, running.company(name) as company:
        dana = (await company.key()).through((await serve(cluster.deployment)).http)
        moving = asyncio.create_task(cluster.move(name, second))
        written = []
        while not moving.done():
            written.append(f"context-{len(written)}")
            await dana.ok("/learning/contexts", id=written[-1], context=context())
        await moving
        await dana.ok("/learning/contexts", id="afterwards", context=context())

        assert await cluster.worker_of(name) == second
        assert len(await company.rows(RECORDS)) == len(written) + 1


async def test_a_long_read_sees_keys_and_ledger_at_one_moment(coordinator, company):
    async with company.store.read(patient=True) as reader:
        assert await reader.count(CREDENTIALS) == 1
        await company.key()
        assert (await verify(reader, verifier_key_of(company.store))).problems == []


async def test_keys_that_are_being_issued_raise_no_alarm(coordinator, company):
    async def issue():
        for number in range(20):
            await company.key(f"agent-{number}")

    async def read_keys():
        while not issuing.done():
            for key in succeeded(await company.admin.get("/credentials"))["page"]["items"][-1:]:
                succeeded(await company.admin.get(f"/credentials/{key['id']}"))

    async def verify_often():
        while not issuing.done():
            assert (await company.verify()).problems == []

    issuing = asyncio.create_task(issue())
    await asyncio.gather(issuing, read_keys(), verify_often(), verify_often())
