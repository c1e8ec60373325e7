"""How a full find grows with the data, and what it takes from the writers."""

import asyncio
import secrets
import statistics
import time

from bench.support.harness import Bench, Served, main
from bench.support.load import UNIQUE, Load
from bench.support.ratios import Result
from bench.worker_memory import megabytes
from tests.support.api import SHARED, Client
from tests.support.conversations import user

ABSENT = "correct-horse-battery"


async def measure(bench: Bench) -> list[Result]:
    sizes = [bench.records // 10, bench.records]
    keys = [(await bench.company(size)).secret for size in sizes]
    async with bench.serving() as small, bench.serving() as large:
        servers = [small, large]
        admins = [served.client(key) for served, key in zip(servers, keys, strict=True)]
        rounds = [[await _micros_a_record(each) for each in admins] for _ in range(bench.rounds)]
        few, many = (megabytes(served, "VmHWM") for served in servers)
        beside = [
            await _writers_meanwhile(bench, *each)
            for each in zip(servers, keys, sizes, strict=True)
        ]
    ten_times = f"{sizes[1]:,} records over {sizes[0]:,}"
    short, long = map(statistics.median, zip(*rounds, strict=True))
    return [
        Result(
            f"Time of a full find, for each record: {ten_times}",
            [second / first for first, second in rounds],
            at_most=1.2,
            detail=f"{long:.0f} µs against {short:.0f} µs",
        ),
        Result(
            f"The worker's peak memory: {ten_times}",
            [many / few],
            at_most=1.1,
            detail=f"{many:.0f} MB against {few:.0f} MB",
        ),
        *beside,
    ]


async def _micros_a_record(admin: Client) -> float:
    """By those scanned, since other benchmarks have added to these companies."""
    began = time.perf_counter()
    scanned = await _full_pass(admin)
    return (time.perf_counter() - began) / scanned * 1e6


async def _full_pass(admin: Client) -> int:
    scanned, cursor = 0, None
    while True:
        page = await admin.ok("/company/find", text=ABSENT, cursor=cursor)
        scanned += page["scanned_records"]
        if (cursor := page["next_cursor"]) is None:
            return scanned


async def _writers_meanwhile(bench: Bench, served: Served, secret: str, size: int) -> Result:
    """They are the same company's, at the same worker."""
    admin = served.client(secret)
    turn = {"scope": SHARED, "request_id": UNIQUE, "messages": [user()]}
    names = [f"live-{secrets.token_hex(4)}" for _ in range(200)]
    load = Load(
        f"{served.server.url}/api/v1/conversations/append",
        (await admin.key("engine")).secret,
        [turn | {"thread": name, "started_by": name} for name in names],
    )

    async def keep_finding() -> None:
        while True:
            await _full_pass(admin)

    await load.run(1)
    ratios, waits = [], []
    for _ in range(bench.rounds):
        alone = await load.run(bench.load_seconds)
        finding = asyncio.create_task(keep_finding())
        meanwhile = await load.run(bench.load_seconds)
        assert finding.cancel(), finding.result()
        ratios.append(meanwhile.per_second / alone.per_second)
        waits.append(meanwhile.p99_millis)
    detail = f"99% of writes within {statistics.median(waits):,.0f} ms"
    return Result(
        f"Writes during a find over none: {size:,} records", ratios, None, 0.5, "", detail
    )


if __name__ == "__main__":
    main(measure)
