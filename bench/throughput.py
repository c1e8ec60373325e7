"""Requests a second against the floor of the same stack, with one worker and 16 connections."""

import statistics

import orjson
import sqlalchemy as sa

from app.catalog.presentation import entry
from app.core.digest import encode
from app.records.tables import RECORDS, Record
from app.store import Company, Statement
from bench.support import floor
from bench.support.dataset import CONTEXT_ID, MAIN_KIND, namespaces_of
from bench.support.harness import Bench, main
from bench.support.load import UNIQUE, Load
from bench.support.ratios import Result
from tests.support import experiences, samples

_OLDEST = Statement(
    RECORDS.select()
    .where(RECORDS.c.stamp.is_not(None))
    .order_by(RECORDS.c.stamp)
    .limit(sa.literal_column("3000"))
)


async def measure(bench: Bench) -> list[Result]:
    filled = await bench.company(bench.records)
    company = filled.company
    records = await records_to_read(company)
    selections = [orjson.loads(encode(entry(each, company.id)))["resource"] for each in records]
    shared = [each.scope for each in namespaces_of(company.id) if each.owner is None]
    request = experiences.request(id=UNIQUE, context_id=CONTEXT_ID)
    writes = [
        {"scope": scope.model_dump(exclude_none=True), "request": request} for scope in shared
    ]

    artifact = samples.artifact(id=UNIQUE)
    builders = [
        {"project_id": "workshop", "agent_id": f"builder-{nth}", "visibility": "shared"}
        for nth in range(64)
    ]
    artifacts = [{"scope": scope, "artifact": artifact} for scope in builders]
    plain_artifacts = [{"scope": scope, "request": artifact} for scope in builders]

    async with bench.serving() as served, floor.serving_floor(bench, company.id) as floor_url:
        writer = await served.client(filled.secret).key("bench", "experience_write", "tool_develop")

        def ours(path: str, bodies: list, secret: str = filled.secret) -> Load:
            return Load(f"{served.server.url}/api/v1{path}", secret, bodies)

        def bare(path: str, bodies: list) -> Load:
            return Load(floor_url + path, floor.SECRET, bodies)

        jobs = [
            (
                "`/query`, 25 verified entries",
                ours("/company/learning/query", [{"query": {"kind": MAIN_KIND}}]),
                bare("/query", [{"kind": MAIN_KIND}]),
                0.6,
            ),
            (
                "`/read`",
                ours("/company/learning/read", [{"resource": each} for each in selections]),
                bare("/read", [{"key": each.key.hex()} for each in records]),
                0.5,
            ),
            (
                "A durable write, on 40 chains",
                ours("/experiences", writes, writer.secret),
                bare("/insert", writes),
                0.4,
            ),
            (
                "A tool artifact, by 64 agents",
                ours("/tools/artifacts", artifacts, writer.secret),
                bare("/insert", plain_artifacts),
                0.4,
            ),
            (
                "The same, with a floor that never resets a connection",
                ours("/tools/artifacts", artifacts, writer.secret),
                bare("/lean-insert", plain_artifacts),
                0.4,
            ),
            (
                "A durable write, on one chain",
                ours("/experiences", writes[:1], writer.secret),
                bare("/insert", writes[:1]),
                None,
            ),
        ]
        return [await against_floor(bench, *job) for job in jobs]


async def against_floor(
    bench: Bench, name: str, ours: Load, bare: Load, target: float | None
) -> Result:
    if not bench.is_toy:
        for load in (ours, bare):
            await load.run(1)
    rates = [
        [(await load.run(bench.load_seconds)).per_second for load in (ours, bare)]
        for _ in range(bench.rounds)
    ]
    service, plain = map(statistics.median, zip(*rates, strict=True))
    return Result(
        f"{name}, as a share of the floor",
        [first / max(second, 1) for first, second in rates],
        at_least=target and bench.target(target),
        detail=f"{service:,.0f} against {plain:,.0f} a second",
    )


async def records_to_read(company: Company) -> list[Record]:
    """Of every kind, in the data set's proportions."""
    async with company.read() as reader:
        return await reader.rows(RECORDS, _OLDEST)


if __name__ == "__main__":
    main(measure)
