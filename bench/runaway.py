"""What one key's flood of writes, which meets its limits, does to another company."""

import asyncio
import statistics
import uuid

from app.companies import operating
from app.companies.schemas import OperatorChangeRequest
from bench.support.dataset import MAIN_KIND
from bench.support.harness import Bench, Served, main
from bench.support.load import UNIQUE, Load, Outcome
from bench.support.ratios import Result
from tests.support.api import SHARED, refused
from tests.support.conversations import user

_FLOOD_CONNECTIONS = 64
_QUOTA_BYTES = 100_000
_PATH = "/conversations/append"
_WRITE = {
    "scope": SHARED,
    "thread": UNIQUE,
    "request_id": UNIQUE,
    "started_by": None,
    "messages": [user("Again and again. " * 250)],
}


async def measure(bench: Bench) -> list[Result]:
    neighbour = await bench.company(50, name="small-0")
    seconds = 1 if bench.is_toy else 10
    rates = {"its quota and its rate limit": 60, "its quota alone": None}
    rounds: dict[str, list[tuple[Outcome, Outcome]]] = {name: [] for name in rates}
    # The tests' long waits would hide a refusal.
    async with bench.serving(retrieval_wait_millis=None, pool_wait_millis=None) as served:
        url = f"{served.server.url}/api/v1/company/learning/query"
        quiet = Load(url, neighbour.secret, [{"query": {"kind": MAIN_KIND}}])
        await quiet.run(1, connections=1)
        for _ in range(bench.rounds):
            alone = await quiet.run(seconds, connections=1)
            for name, rate in rates.items():
                beside = await _beside_a_flood(bench, served, quiet, rate, seconds)
                rounds[name].append((beside, alone))
    refusals = sum(each.refused + each.lost for pairs in rounds.values() for each, _ in pairs)
    return [
        *(_compared(name, pairs) for name, pairs in rounds.items()),
        Result("Its requests refused", [refusals], at_most=0, unit="requests"),
    ]


async def _beside_a_flood(
    bench: Bench, served: Served, quiet: Load, rate: int | None, seconds: int
) -> Outcome:
    """From the flood's first write, in a new company, so that its way to the limits counts too."""
    runaway = await bench.company(0, name=f"runaway-{uuid.uuid4().hex}")
    quota = OperatorChangeRequest(contract_version=1, max_stored_bytes=_QUOTA_BYTES)
    await operating.change(bench.store, runaway.company.id, quota)
    admin = served.client(runaway.secret)
    key, witness = await admin.key("agent", requests_per_minute=rate), await admin.key("witness")
    flood = Load(f"{served.server.url}/api/v1{_PATH}", key.secret, [_WRITE])
    beside, _ = await asyncio.gather(
        quiet.run(seconds, connections=1, may_be_refused=True),
        flood.run(seconds, connections=_FLOOD_CONNECTIONS, may_be_refused=True),
    )
    if not bench.is_toy:
        refused(await witness.post(_PATH, **_WRITE), 409, "quota_exceeded")
        refused(await key.post(_PATH, **_WRITE), 429 if rate else 409)
    return beside


def _compared(name: str, pairs: list[tuple[Outcome, Outcome]]) -> Result:
    flooded, calm = (
        statistics.median(outcome.p99_millis for outcome in outcomes)
        for outcomes in zip(*pairs, strict=True)
    )
    return Result(
        f"A quiet company's p99 beside a key that floods into {name}, against alone",
        [beside.p99_millis / max(alone.p99_millis, 0.001) for beside, alone in pairs],
        at_most=3,
        detail=f"{flooded:.1f} ms against {calm:.1f} ms",
    )


if __name__ == "__main__":
    main(measure)
