"""The suite's own databases go away whoever is still in them."""

import asyncio

import asyncpg

from tests.support.deployment import empty_database, run_sql
from tests.support.postgres import Cluster, find_programs, need

SLOW_TO_VACUUM = """
    CREATE TABLE numbers WITH (autovacuum_vacuum_cost_delay = 100, autovacuum_vacuum_cost_limit = 1)
    AS SELECT generate_series(1, 100000) AS number
"""
VACUUMING = """
    SELECT FROM pg_stat_activity
    WHERE backend_type = 'autovacuum worker' AND query LIKE '%numbers'
"""


async def test_a_database_is_dropped_under_autovacuum_and_an_open_connection():
    need(find_programs(), "PostgreSQL")
    with Cluster(fsync="off", autovacuum_naptime=1) as cluster:
        async with empty_database(cluster.url, name="scratch") as url:
            await run_sql(url, SLOW_TO_VACUUM)
            left_open = await asyncpg.connect(url)
            async with asyncio.timeout(120):
                while not await run_sql(cluster.superuser_url, VACUUMING):
                    await asyncio.sleep(0.05)
        left_open.terminate()
        assert ("scratch",) not in await run_sql(cluster.url, "SELECT datname FROM pg_database")
