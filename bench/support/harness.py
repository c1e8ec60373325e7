"""Runs benchmarks on both databases. A benchmark is `async def measure(bench) -> list[Result]`."""

import argparse
import asyncio
import os
import statistics
import sys
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import ExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

from app.core.errors import RecordNotFound
from app.identity.credentials import bootstrap_again, create_company
from app.store import Company, Store
from app.wiring import SCHEMA
from bench.support.dataset import fill
from bench.support.ratios import Result, Work, print_table, seconds
from tests.support.api import Client
from tests.support.deployment import Deployment
from tests.support.postgres import Cluster, find_programs
from tests.support.processes import Server

FULL_SIZE = 1_000_000
_SMALL_SIZE = 50


@dataclass(frozen=True)
class Filled:
    company: Company
    secret: str
    """An administrator's key."""


@dataclass(frozen=True)
class Bench:
    deployment: Deployment
    store: Store
    records: int
    """The size of the large company. Scale other sizes with `scaled`."""

    def scaled(self, at_full_size: int, *, least: int = 1) -> int:
        return max(least, at_full_size * self.records // FULL_SIZE)

    def target(self, figure: float) -> float | None:
        """A target that holds on PostgreSQL only."""
        return figure if self.deployment.dialect == "postgresql" else None

    @property
    def is_toy(self) -> bool:
        """Whether the run only shows that the benchmarks work."""
        return self.records < FULL_SIZE // 10

    @property
    def rounds(self) -> int:
        return 1 if self.is_toy else 5

    @property
    def load_seconds(self) -> int:
        """How long one round of load lasts."""
        return 1 if self.is_toy else 3

    async def time_ratio(
        self,
        name: str,
        work: Work,
        against: Work,
        *,
        at_most: float | None = None,
        repeats: int = 40,
    ) -> Result:
        """The time of `work` over that of `against`. They take turns, so noise falls on both."""
        await work()
        await against()
        turns = range(1 if self.is_toy else repeats)
        medians = []
        for _ in range(self.rounds):
            pairs = [(await seconds(work), await seconds(against)) for _ in turns]
            medians.append([statistics.median(times) for times in zip(*pairs, strict=True)])
        ours, theirs = (statistics.median(times) * 1000 for times in zip(*medians, strict=True))
        ratios = [first / second for first, second in medians]
        return Result(name, ratios, at_most, detail=f"{ours:,.2f} ms against {theirs:,.2f} ms")

    async def add_small_companies(self) -> None:
        """The neighbours of the large company, without which the planner would have it easy."""
        names = [f"small-{nth}" for nth in range(self.scaled(1000, least=2))]
        for name in sorted(set(names) - dict(await self.store.companies()).keys()):
            await self.company(_SMALL_SIZE, name=name)

    async def company(self, records: int, *, name: str | None = None) -> Filled:
        """A company with so many seeded records, one ledger row each. It is built only once."""
        name = name or f"bench-{records}"
        try:
            company = await self.store.company(name)
            return Filled(company, (await bootstrap_again(company, "bench")).secret)
        except RecordNotFound:
            first = await create_company(self.store, name, "bench")
        company = await self.store.company(name)
        await fill(company, first.credential.id, records)
        if records >= FULL_SIZE // 100:
            await self.store.administer(lambda connection: connection.exec_driver_sql("ANALYZE"))
        return Filled(company, first.secret)

    @asynccontextmanager
    async def serving(self, **settings: object) -> AsyncIterator["Served"]:
        """One real server process on loopback."""
        # No heartbeat, whose first snapshot would seal the whole data set in mid-measurement.
        server = Server(self.deployment.configured(heartbeat_seconds=86_400, **settings).variables)
        try:
            await asyncio.to_thread(server.wait_until_ready)
            async with httpx.AsyncClient(base_url=server.url, timeout=600, trust_env=False) as http:
                yield Served(server, http)
        finally:
            server.close()


@dataclass(frozen=True)
class Served:
    server: Server
    http: httpx.AsyncClient

    def client(self, secret: str) -> Client:
        return Client(self.http, secret)


Measure = Callable[[Bench], Awaitable[list[Result]]]


def main(*measures: Measure, without_database: Callable[[], list[Result]] = list) -> None:
    parser = argparse.ArgumentParser(
        description="Prints ratios measured on loopback.",
        epilog="LEDGER_BENCH_DATABASE_URL and LEDGER_BENCH_DATA_DIR keep the data between runs.",
    )
    parser.add_argument("--records", type=int, default=FULL_SIZE, help="size of the large company")
    parser.add_argument(
        "--quick", dest="records", action="store_const", const=FULL_SIZE // 10, help="a tenth"
    )
    parser.add_argument("--database", choices=("postgresql", "sqlite"), help="only this one")
    options = parser.parse_args()
    with deployments(options.database) as chosen:
        results = asyncio.run(_run(chosen, measures, options.records))
    print_table([*results, *(("", result) for result in without_database())])


async def _run(
    deployments: Sequence[Deployment], measures: Sequence[Measure], records: int
) -> list[tuple[str, Result]]:
    results = []
    for deployment in deployments:
        async with Store(deployment.settings(), SCHEMA) as store:
            bench = Bench(deployment, store, records)
            await bench.add_small_companies()
            for measure in measures:
                name = Path(measure.__code__.co_filename).stem
                print(f"{deployment.dialect}: {name}", file=sys.stderr, flush=True)
                results += [(deployment.dialect, result) for result in await measure(bench)]
    return results


@contextmanager
def deployments(only: str | None) -> Iterator[list[Deployment]]:
    with ExitStack() as stack:
        directory = os.environ.get("LEDGER_BENCH_DATA_DIR") or stack.enter_context(
            tempfile.TemporaryDirectory(prefix="ledger-bench-")
        )
        chosen = []
        if only != "sqlite":
            url = os.environ.get("LEDGER_BENCH_DATABASE_URL")
            if url is None and find_programs():
                url = stack.enter_context(Cluster(shared_buffers="2GB", max_wal_size="8GB")).url
            if url is None:
                print("PostgreSQL was not found, so it is not measured.", file=sys.stderr)
            else:
                chosen.append(Deployment.of(directory, url))
        if only != "postgresql":
            chosen.append(Deployment.of(directory))
        yield chosen
