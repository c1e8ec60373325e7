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
    companies = [await bench.company(size) for size in sizes]
    times, peaks, results = [], [], []
    for size, filled in zip(sizes, companies, strict=True):
        async with bench.serving() as served:
            began = time.perf_counter()
            scanned = await _full_pass(served.client(filled.secret))
            times.append(time.perf_counter() - began)
            peaks.append(megabytes(served, "VmHWM"))
            assert scanned >= size
            results.append(await _writers_meanwhile(bench, served, filled.secret, size))
    ten_times = f"{sizes[1]:,} records over {sizes[0]:,}"
    took = f"{times[1]:,.1f} s against {times[0]:,.1f} s"
    held = f"{peaks[1]:.0f} MB against {peaks[0]:.0f} MB"
    return [
        Result(f"Time of a full find: {ten_times}", [times[1] / times[0]], 12, detail=took),
        Result(f"The worker's peak memory: {ten_times}", [peaks[1] / peaks[0]], 1.1, detail=held),
        *results,
    ]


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
