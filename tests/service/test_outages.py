"""A database that is down, silent, cut off, changed or busy gives 503s, and then recovers."""

import asyncio
from collections import Counter

import pytest
import sqlalchemy as sa

from app.core.errors import StorageUnavailable
from app.store import COMPANY_CHAIN, Statement
from app.store.ledger.rows import LEDGER
from tests.support.api import SHARED, refused, succeeded
from tests.support.samples import artifact, context

CONTEXTS = "/learning/contexts"
QUERY = "/company/learning/query"
CUT_CONNECTIONS = """
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE usename = current_user AND pid <> pg_backend_pid()
"""
COUNT_FAR = """(
    WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 1000000)
    SELECT max(n) FROM numbers
)"""
# A statement, and a time-out in milliseconds that it passes.
SLOW = {
    "postgresql": (Statement(sa.select(sa.literal_column("pg_sleep(0.7)"))), 500),
    "sqlite": (Statement(sa.select(sa.literal_column(COUNT_FAR))), 1),
}


def unavailable(response, naming=""):
    refused(response, 503, "storage_unavailable", naming=naming)


async def test_a_database_that_is_down_gives_503_until_it_is_back(cluster, own):
    async with own.running() as running, running.company() as company:
        dana = await company.key()
        cluster.stop()
        try:
            # The service's own waits are far longer here, so none of them is what ends these.
            async with asyncio.timeout(60):
                for _ in range(3):
                    unavailable(await dana.post(CONTEXTS, id="c", context=context()))
                    unavailable(await running.http.get("/ready"))
            succeeded(await running.http.get("/health"))
        finally:
            cluster.start()
        succeeded(await running.http.get("/ready"))
        await dana.ok(CONTEXTS, id="c", context=context())


async def test_a_database_that_is_silent_gives_503_until_it_speaks(cluster, own):
    hasty = own.configured(pool_wait_millis=1500)
    async with hasty.running() as running, running.company() as company:
        with cluster.frozen():
            # One finds an open connection, and the other has to make one.
            for response in await asyncio.gather(
                company.admin.get("/identity"), running.http.get("/ready")
            ):
                unavailable(response, "in time")
        succeeded(await company.admin.get("/identity"))


async def test_cut_connections_give_no_500_and_retries_store_each_write_once(own, serve):
    server, statuses = await serve(own), Counter()

    async def write(client, number):
        for step in range(10):
            members = {"scope": SHARED, "artifact": artifact(id=f"{number}-{step}")}
            for _ in range(200):
                status = (await client.post("/tools/artifacts", **members)).status_code
                statuses[status] += 1
                if status != 503:
                    break

    async with own.running() as running, running.company() as company:
        dana = (await company.key()).through(server.http)
        writers = asyncio.gather(*(write(dana, number) for number in range(8)))
        while not writers.done() and statuses[503] < 60:
            await own.sql(CUT_CONNECTIONS)
            await asyncio.sleep(0.03)
        await writers
        assert (set(statuses), statuses[200]) == ({200, 503}, 80), server.output
        assert sum(row.chain_key.startswith("a|") for row in await company.rows(LEDGER)) == 80


async def test_ready_follows_the_schema(fresh):
    async with fresh.running() as running:
        ((revision,),) = await fresh.sql("SELECT version_num FROM alembic_version")
        for change, undo in [
            (
                "UPDATE alembic_version SET version_num = 'later'",
                f"UPDATE alembic_version SET version_num = '{revision}'",
            ),
            (
                "ALTER TABLE alembic_version RENAME TO away",
                "ALTER TABLE away RENAME TO alembic_version",
            ),
        ]:
            await fresh.sql(change)
            unavailable(await running.http.get("/ready"), "schema")
            await fresh.sql(undo)
            succeeded(await running.http.get("/ready"))
        running.service.stopping.set()
        unavailable(await running.http.get("/ready"), "shutting down")


async def test_a_company_that_drains_its_share_of_the_pool_stalls_no_other(fresh):
    small = fresh.configured(pool_size=2, pool_wait_millis=1000)
    async with small.running() as running, running.company() as busy, running.company() as quiet:

        def query(company):
            return asyncio.create_task(company.admin.post(QUERY, query={"kind": "context"}))

        async with busy.store.read():
            patient, *hanging_up = (query(busy) for _ in range(5))
            succeeded(await query(quiet))
            for request in hanging_up:
                request.cancel()
            unavailable(await patient, "no database connection")
        # Each of the two connections is free again, or the inner one would not come.
        async with quiet.store.read(), busy.store.read():
            pass
        succeeded(await query(busy))


async def test_a_lock_that_is_held_too_long_gives_503_and_stores_nothing(deployment, company, dana):
    async with deployment.configured(lock_timeout_millis=1000).running() as hasty:
        async with company.store.write(None, COMPANY_CHAIN):
            response = await dana.through(hasty.http).post(CONTEXTS, id="c", context=context())
        unavailable(response)
        refused(await dana.get(f"{CONTEXTS}/c"), 404)
        await dana.through(hasty.http).ok(CONTEXTS, id="c", context=context())


async def test_a_slow_statement_is_stopped_unless_it_is_bulk_work(deployment, company):
    slow, millis = SLOW[deployment.dialect]
    async with deployment.configured(statement_timeout_millis=millis).running() as hasty:
        store = await hasty.store.company(company.id)
        with pytest.raises(StorageUnavailable, match="in time"):
            async with store.read() as reader:
                await reader.fetch(slow)
        async with store.read(patient=True) as reader:
            assert len(await reader.fetch(slow)) == 1
        with pytest.raises(StorageUnavailable, match="in time"):
            async with store.write(None, COMPANY_CHAIN) as write:
                await write.fetch(slow)
        # On the connections whose statements were stopped.
        await company.admin.through(hasty.http).key("dana")


@pytest.mark.postgresql
async def test_a_writer_that_hangs_loses_its_locks(deployment, company, dana):
    async def hang(store):
        async with store.write(None, COMPANY_CHAIN) as write:
            await dana.ok(CONTEXTS, id="c", context=context())
            await write.fetch(LEDGER.all_rows)

    async with deployment.configured(statement_timeout_millis=500).running() as hasty:
        with pytest.raises(StorageUnavailable):
            await hang(await hasty.store.company(company.id))
    succeeded(await dana.get(f"{CONTEXTS}/c"))


async def test_requests_cancelled_at_any_point_give_their_connections_back(fresh):
    async with fresh.configured(pool_size=2).running() as running, running.company() as company:
        dana = await company.key()
        for number in range(60):
            request = asyncio.create_task(dana.post(CONTEXTS, id=f"{number}", context=context()))
            await asyncio.sleep(number / 5000)
            request.cancel()
            await asyncio.wait([request])
        await dana.ok(CONTEXTS, id="last", context=context())
