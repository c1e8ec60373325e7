"""`verify` against merely streaming and hashing the same bytes, and its peak memory."""

import hashlib
import statistics

from app.audit.verifying import verify_company
from app.store import Company
from app.store.tree.sealing import seal
from app.store.verify.verification import verified_tables
from bench.support.commands import cost_of
from bench.support.harness import Bench, main
from bench.support.ratios import Result, seconds

_ROUNDS = 3


async def measure(bench: Bench) -> list[Result]:
    company = (await bench.company(bench.records)).company
    rows = (await seal(company)).size

    async def verify() -> None:
        assert (await verify_company(company)).ok

    await stream_and_hash(company)
    times = [
        (await seconds(verify), await seconds(lambda: stream_and_hash(company)))
        for _ in range(_ROUNDS)
    ]
    ours, floor = map(statistics.median, zip(*times, strict=True))
    peak = (await cost_of(bench.deployment, "verify", company.id)).peak_megabytes
    return [
        Result(
            "Speed of `verify`, over streaming and hashing",
            [floor / ours for ours, floor in times],
            at_least=0.25,
            detail=f"{ours:.2f} s against {floor:.2f} s for {rows:,} ledger rows",
        ),
        Result("Peak memory of `verify`", [peak], at_most=200, unit="MB"),
    ]


async def stream_and_hash(company: Company) -> None:
    """Reads the rows that `verify` reads, unordered, and takes the SHA-256 of each body."""
    async with company.read(patient=True) as reader:
        for table in verified_tables(reader.schema):
            async for batch in reader.stream(table.all_rows, table.batch):
                if "body" in table.columns:
                    body = table.columns.index("body")
                    for row in batch:
                        hashlib.sha256(row[body] or b"").digest()


if __name__ == "__main__":
    main(measure)
