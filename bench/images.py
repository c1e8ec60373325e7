"""`image dump` and `image load`: against writing through the API, at two sizes, and in memory."""

import statistics
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import NamedTuple

from app.store import Company
from app.store.ledger.rows import LEDGER
from app.store.tree.sealing import seal
from bench.support.commands import Cost, cost_of
from bench.support.dataset import CONTEXT_ID, namespaces_of
from bench.support.harness import Bench, main
from bench.support.load import CONNECTIONS, UNIQUE, Load
from bench.support.ratios import Result
from tests.support import experiences
from tests.support.deployment import Deployment, empty_database


class Trip(NamedTuple):
    rows: int
    image_bytes: int
    dump: Cost
    load: Cost


async def measure(bench: Bench) -> list[Result]:
    before = await _api_rates(bench)
    small = await _trip(bench, (await bench.company(bench.records // 10)).company)
    large = await _trip(bench, (await bench.company(bench.records)).company)
    after = await _api_rates(bench)
    # A load cannot take turns with the API. A slow spell of the machine must not flatter it.
    many, one = (max(pair, key=statistics.median) for pair in zip(before, after, strict=True))
    return [
        _against_api(large, f"the API on {CONNECTIONS} connections", many, at_least=30),
        _against_api(large, "the API on one connection", one, at_least=30),
        _growth("dump", large, small),
        _growth("load", large, small),
        Result("Peak memory of `image dump`", [large.dump.peak_megabytes], at_most=200, unit="MB"),
        Result("Peak memory of `image load`", [large.load.peak_megabytes], at_most=200, unit="MB"),
        Result("Size of an image, for each record", [large.image_bytes / large.rows], unit="bytes"),
    ]


async def _trip(bench: Bench, company: Company) -> Trip:
    await seal(company)  # As the heartbeat would have, long before a dump.
    async with company.read(patient=True) as reader:
        rows = await reader.count(LEDGER)
    async with _elsewhere(bench) as empty:
        image = empty.settings().data_dir / "bench.image"
        dump = await cost_of(bench.deployment, "image", "dump", company.id, image)
        load = await cost_of(empty, "image", "load", image, "--no-tombstones")
        return Trip(rows, image.stat().st_size, dump, load)


@asynccontextmanager
async def _elsewhere(bench: Bench) -> AsyncIterator[Deployment]:
    """An empty database of the same sort, on the same disk."""
    async with AsyncExitStack() as stack:
        beside = bench.deployment.settings().data_dir
        directory = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=beside)))
        url = bench.deployment.url
        yield Deployment.of(directory, url and await stack.enter_async_context(empty_database(url)))


async def _api_rates(bench: Bench) -> tuple[list[float], list[float]]:
    """Experiences a second on many connections, and on one. Most of the data set is such."""
    filled = await bench.company(bench.records // 100, name="bench-written")
    request = experiences.request(id=UNIQUE, context_id=CONTEXT_ID)
    writes = [
        {"scope": each.scope.model_dump(exclude_none=True), "request": request}
        for each in namespaces_of(filled.company.id)
        if each.owner is None
    ]
    async with bench.serving() as served:
        writer = await served.client(filled.secret).key("bench", "experience_write")
        load = Load(f"{served.server.url}/api/v1/experiences", writer.secret, writes)

        async def rates(connections: int) -> list[float]:
            return [
                (await load.run(bench.load_seconds, connections=connections)).per_second
                for _ in range(bench.rounds)
            ]

        await load.run(1)
        return await rates(CONNECTIONS), await rates(1)


def _against_api(
    trip: Trip, name: str, rates: list[float], at_least: float | None = None
) -> Result:
    loaded = trip.rows / trip.load.seconds
    return Result(
        f"Speed of `image load`, over {name}",
        [loaded / max(rate, 1) for rate in rates],
        at_least=at_least,
        detail=f"{loaded:,.0f} against {statistics.median(rates):,.0f} records a second",
    )


def _growth(command: str, large: Trip, small: Trip) -> Result:
    longer, shorter = (getattr(trip, command).seconds for trip in (large, small))
    return Result(
        f"Time of `image {command}`: the large company over a tenth of it",
        [longer / shorter],
        at_most=12,
        detail=f"{longer:.1f} s for {large.rows:,} records, {shorter:.1f} s for {small.rows:,}",
    )


if __name__ == "__main__":
    main(measure)
