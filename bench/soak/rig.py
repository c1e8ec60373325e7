"""Two servers on one database, and the faults that befall them."""

import asyncio
import random
import tempfile
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from bench.soak.proxy import Proxy
from tests.support.deployment import Deployment
from tests.support.postgres import Cluster
from tests.support.processes import Server
from tests.support.receiver import Receiver

Fault = Callable[[], Awaitable[None]]

SERVERS = 2
_SETTINGS = {
    # The service's own time-outs, where the tests have patient ones.
    "pool_wait_millis": None,
    "lock_timeout_millis": None,
    "heartbeat_seconds": 5,
    "activity_seconds": None,
    "outbound_allow": "127.0.0.1",
    "log_level": "error",
}
_OTHER_BACKENDS = """
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE usename = current_user AND pid <> pg_backend_pid()
"""


class Rig:
    def __init__(
        self, direct: Deployment, cluster: Cluster | None, proxy: Proxy | None, seed: int
    ) -> None:
        self.direct = direct
        """The deployment without the proxy."""
        self.servers: list[Server] = []
        """Those that serve at the moment."""
        self.clients: set[asyncio.StreamWriter] = set()
        self._cluster = cluster
        self._proxy = proxy
        self._random = random.Random(seed)
        self._started: list[Server] = []
        self._receivers = AsyncExitStack()

    def faults(self) -> dict[str, Fault]:
        faults = {"kill -9 of a server": self._kill_server, "clients cut off": self._cut_clients}
        if self._cluster is None:
            return faults
        return faults | {
            "immediate stop of PostgreSQL": self._stop_database,
            "database connections cut": self._cut_database,
            "backends terminated": self._terminate_backends,
        }

    def logged_errors(self) -> Counter[str]:
        return Counter(
            " ".join([line["message"], line.get("exception", ""), *line.get("frames", [])[-3:]])
            for server in self._started
            for line in server.log
        )

    async def start_server(self) -> None:
        deployment = self.direct.configured(**_SETTINGS)
        if self._proxy:
            url = f"postgresql://ledger@127.0.0.1:{self._proxy.port}/ledger?sslmode=disable"
            deployment = deployment.configured(database_url=url)
        server = Server(deployment.variables)
        self._started.append(server)
        await asyncio.to_thread(server.wait_until_ready)
        self.servers.append(server)

    async def receiver(self) -> Receiver:
        return await self._receivers.enter_async_context(Receiver().listening())

    async def close(self) -> None:
        for server in self._started:
            server.close()
        await self._receivers.aclose()

    async def _kill_server(self) -> None:
        self.servers.pop(self._random.randrange(SERVERS)).kill()
        await self.start_server()

    async def _cut_clients(self) -> None:
        for client in list(self.clients):
            client.transport.abort()

    async def _stop_database(self) -> None:
        await asyncio.to_thread(self._cluster.stop)
        await asyncio.to_thread(self._cluster.start)

    async def _cut_database(self) -> None:
        await self._proxy.cut_commits(8)
        self._proxy.cut_all()

    async def _terminate_backends(self) -> None:
        await self.direct.sql(_OTHER_BACKENDS)


@asynccontextmanager
async def open_rig(dialect: str, seed: int, **postgresql: str) -> AsyncIterator[Rig]:
    """Starts all that it needs, on loopback. `postgresql` are settings of the cluster."""
    async with AsyncExitStack() as stack:
        directory = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="ledger-soak-")))
        cluster = proxy = None
        if dialect == "postgresql":
            cluster = stack.enter_context(Cluster(fsync="on", **postgresql))
            proxy = await stack.enter_async_context(Proxy(cluster.port))
        rig = Rig(Deployment.of(directory, cluster and cluster.url), cluster, proxy, seed)
        stack.push_async_callback(rig.close)
        await asyncio.gather(*(rig.start_server() for _ in range(SERVERS)))
        yield rig
