"""Values cost the same few round trips, and read the same few rows, however many there are."""

from itertools import count

import pytest

from app.values.expiring import erase_expired
from tests.performance.statement_log import counting_trips, logging_cluster, observing, rows_visited
from tests.support.deployment import Deployment
from tests.support.values import HOUR, Values, written

BATCHES = 8


@pytest.fixture(scope="module")
def cluster():
    with logging_cluster() as cluster:
        yield cluster


@pytest.fixture(scope="module")
async def requests(anyio_backend, cluster, tmp_path_factory):
    deployment = Deployment.of(tmp_path_factory.mktemp("values") / "data", cluster.url)
    async with deployment.running() as running, running.company() as company:
        agent, numbers = Values(await company.key("engine")), count()
        ana = agent.of("ana")

        def batch(**members):
            namespace = ["facts", str(next(numbers))]
            writes = (written(str(n), {"n": n}, namespace, **members) for n in range(100))
            return ana.write(*writes, request_id=namespace[1])

        async def expire_one():
            await ana.put("brief", {}, ttl_millis=1)
            while not await erase_expired(company.store):
                pass

        for _ in range(BATCHES):
            await batch(ttl_millis=HOUR)
        await deployment.configured(database_url=cluster.url.replace("ledger@", "postgres@")).sql(
            "ANALYZE"
        )
        yield {
            "read": lambda: ana.get("7", ["facts", "0"]),
            "search": lambda: ana.post("/search", prefix=["facts", "0"], limit=10),
            "search all users": lambda: agent.post("/search", all_users=True, limit=10),
            "namespaces": lambda: ana.post("/namespaces", prefix=["facts"]),
            "write": lambda: ana.put("7", {"n": -next(numbers)}, ["facts", "0"], ttl_millis=HOUR),
            "write 100": batch,
            "expire": expire_one,
        }


# Each begins with the credential's look-up, and a write ends with its COMMIT.
ROUND_TRIPS = {"read": 2, "search": 2, "search all users": 2, "namespaces": 2, "write 100": 6}


@pytest.mark.parametrize(("name", "expected"), ROUND_TRIPS.items())
async def test_round_trips(requests, name, expected):
    await requests[name]()
    with counting_trips() as trips:
        await requests[name]()
    assert len(trips) == expected, trips


@pytest.mark.parametrize("name", [*ROUND_TRIPS, "write", "expire"])
async def test_no_request_reads_more_than_its_own_rows(cluster, requests, name):
    async with observing(cluster) as observed:
        await requests[name]()

    assert observed.scans
    for scan in observed.scans:
        assert rows_visited(scan) <= 30, scan
