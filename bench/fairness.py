"""What a flood from one company does to a quiet one on the same worker."""

import asyncio
import statistics

from bench.support.dataset import MAIN_KIND
from bench.support.harness import Bench, main
from bench.support.load import Load
from bench.support.ratios import Result

_FLOOD_CONNECTIONS = 64


async def measure(bench: Bench) -> list[Result]:
    large, small = await bench.company(bench.records), await bench.company(50, name="small-0")
    # The tests' long wait for a slot would hide a refusal.
    async with bench.serving(retrieval_wait_millis=None, pool_wait_millis=None) as served:
        url = f"{served.server.url}/api/v1/company/learning/query"
        flood, quiet = (
            Load(url, each.secret, [{"query": {"kind": MAIN_KIND}}]) for each in (large, small)
        )
        seconds = bench.load_seconds
        if not bench.is_toy:
            await asyncio.gather(flood.run(1), quiet.run(1))
        rounds = []
        for _ in range(bench.rounds):
            alone = await quiet.run(seconds, connections=1)
            beside, _ = await asyncio.gather(
                quiet.run(seconds, connections=1, may_be_refused=True),
                flood.run(seconds, connections=_FLOOD_CONNECTIONS, may_be_refused=True),
            )
            rounds.append((beside, alone))
    flooded, calm = (
        statistics.median(outcome.p99_millis for outcome in outcomes)
        for outcomes in zip(*rounds, strict=True)
    )
    return [
        Result(
            "A quiet company's p99 beside a flood, against alone",
            [beside.p99_millis / max(alone.p99_millis, 0.001) for beside, alone in rounds],
            at_most=bench.target(5),
            detail=f"{flooded:.1f} ms against {calm:.1f} ms",
        ),
        Result(
            "Its requests refused",
            [sum(beside.refused + beside.lost for beside, _ in rounds)],
            at_most=bench.target(0),
            unit="requests",
        ),
    ]


if __name__ == "__main__":
    main(measure)
