"""The Citus cluster behind the test database, if its URL is that of a coordinator."""

from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit

from app.store import Store
from app.wiring import SCHEMA
from tests.support.deployment import Deployment, empty_database, run_sql

SHARDS = 4


async def is_coordinator(deployment):
    installed = "SELECT 1 FROM pg_extension WHERE extname = 'citus'"
    return deployment.dialect == "postgresql" and bool(await deployment.sql(installed))


async def distribute(deployment):
    async with Store(deployment.settings(), SCHEMA) as store:
        await store.distribute(SHARDS)


def at_node(url, node):
    """The same role and database at the address `host:port`."""
    parts = urlsplit(url)
    return parts._replace(netloc=f"{parts.netloc.rpartition('@')[0]}@{node}").geturl()


@dataclass(frozen=True)
class Nodes:
    """Databases of one name on a coordinator and its workers, each known as `host:port`."""

    deployment: Deployment
    superuser_url: str
    coordinator: str
    workers: list

    @property
    def database(self):
        return urlsplit(self.deployment.url).path[1:]

    def superuser_at(self, node):
        url = urlsplit(self.superuser_url)._replace(path=f"/{self.database}").geturl()
        return at_node(url, node)

    async def sql(self, statement, *arguments, node=None):
        """As a superuser, by default on the coordinator."""
        return await run_sql(self.superuser_at(node or self.coordinator), statement, *arguments)

    async def name_coordinator(self):
        await self.sql("SELECT citus_set_coordinator_host($1, $2)", *_split(self.coordinator))

    async def add(self, worker):
        await self.sql("SELECT citus_add_node($1, $2)", *_split(worker))

    async def worker_of(self, company_id):
        ((worker,),) = await self.sql(
            "SELECT nodename || ':' || nodeport FROM pg_dist_shard_placement "
            "WHERE shardid = get_shard_id_for_distribution_column('ledger', $1::text)",
            company_id,
        )
        return worker

    async def name_placed_on(self, worker, prefix):
        """An id that would put a company on that worker."""
        for name in (f"{prefix}-{number}" for number in range(100)):
            if await self.worker_of(name) == worker:
                return name
        raise AssertionError(f"{worker} holds no shard")

    async def move(self, company_id, worker):
        """Gives the company a shard of its own, on that worker."""
        source = await self.worker_of(company_id)
        isolate = (
            "SELECT isolate_tenant_to_new_shard('ledger', $1::text, 'CASCADE', 'block_writes')"
        )
        ((shard,),) = await self.sql(isolate, company_id)
        move = "SELECT citus_move_shard_placement($1, $2::text, $3::int, $4, $5, 'block_writes')"
        await self.sql(move, shard, *_split(source), *_split(worker))

    @asynccontextmanager
    async def closed(self, worker):
        """The worker's database drops its connections, and takes no new one."""
        url = at_node(self.superuser_url, worker)
        await run_sql(url, f"ALTER DATABASE {self.database} ALLOW_CONNECTIONS false")
        try:
            await _disconnect(url, self.database)
            yield
        finally:
            await run_sql(url, f"ALTER DATABASE {self.database} ALLOW_CONNECTIONS true")


@asynccontextmanager
async def empty_nodes(deployment, superuser_url, data_dir):
    """A new database with the extension on each of the deployment's nodes, not yet joined."""
    addresses = "SELECT nodename || ':' || nodeport FROM pg_dist_node ORDER BY groupid"
    coordinator, *workers = [address for (address,) in await deployment.sql(addresses)]
    async with AsyncExitStack() as stack:
        url = await stack.enter_async_context(empty_database(deployment.url))
        nodes = Nodes(Deployment.of(data_dir, url), superuser_url, coordinator, workers)
        for worker in workers:
            beside = at_node(deployment.url, worker)
            await stack.enter_async_context(empty_database(beside, name=nodes.database))
        for node in (*workers, coordinator):
            await nodes.sql("CREATE EXTENSION citus", node=node)
            # The owner may not end Citus's own connections, so it cannot drop the database.
            drop = f"DROP DATABASE {nodes.database} WITH (FORCE)"
            stack.push_async_callback(run_sql, at_node(superuser_url, node), drop)
        yield nodes


async def _disconnect(superuser_url, database):
    everyone = """
        SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity
        WHERE datname = $1 AND backend_type = 'client backend'
    """
    await run_sql(superuser_url, everyone, database)


def _split(node):
    host, _, port = node.rpartition(":")
    return host, int(port)
