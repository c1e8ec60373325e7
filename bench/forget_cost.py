"""What it costs to forget a user with 1,000 records, in a large company and in a tenth of it."""

import statistics
import uuid
from functools import partial
from pathlib import Path

import sqlalchemy as sa

from app.store import Company, Person, Statement
from app.store.erasure.forget import forget_within
from bench.support.harness import Bench, main
from bench.support.ratios import Result, seconds
from tests.erasure.support import write_artifacts
from tests.support.stored import forget

USER_RECORDS = 1_000

_ROWS_READ = Statement(
    sa.text(
        "SELECT sum(pg_stat_get_xact_tuples_returned(oid))::bigint FROM pg_class "
        "WHERE relnamespace = current_schema()::regnamespace"
    )
)


async def measure(bench: Bench) -> list[Result]:
    large = (await bench.company(bench.records)).company
    small = (await bench.company(bench.records // 10)).company
    records = min(USER_RECORDS, bench.records // 10)
    work = f"Forget a user with {records:,} records"
    growth = await _growth(work, large, small, records)
    if bench.store.dialect == "postgresql":
        return [growth, await _rows_read(large, records)]
    return [growth, await _with_rewrite(bench, f"{work}, and rewrite the file", large, records)]


async def _new_user(company: Company, records: int) -> Person:
    name = f"user-{uuid.uuid4().hex}"
    await write_artifacts(company, [(name, "word")], records)
    return Person(name)


async def _growth(work: str, large: Company, small: Company, records: int) -> Result:
    """The transaction alone: both companies lie in the one file that SQLite rewrites after it."""

    async def transaction(company: Company, person: Person) -> None:
        async with company.write_alone(None) as write:
            await forget_within(write, person, company.person_hash(person))

    async def time_in(company: Company) -> float:
        return await seconds(partial(transaction, company, await _new_user(company, records)))

    # Enough rounds for PostgreSQL to try its generic plans. The first only warms up.
    _, *pairs = [(await time_in(large), await time_in(small)) for _ in range(10)]
    ours, theirs = (statistics.median(times) * 1000 for times in zip(*pairs, strict=True))
    return Result(
        f"{work}: the large company over a tenth of it",
        [first / second for first, second in pairs],
        at_most=1.5,
        detail=f"{ours:.0f} ms against {theirs:.0f} ms",
    )


async def _rows_read(company: Company, records: int) -> Result:
    """A scan of a whole table would cost both companies the same, so the ratio cannot show it."""
    person = await _new_user(company, records)
    async with company.write_alone(None) as write:
        ((before,),) = await write.fetch(_ROWS_READ)
        await forget_within(write, person, company.person_hash(person))
        ((after,),) = await write.fetch(_ROWS_READ)
    return Result(
        "Rows and index entries that a forget reads, for each record of the user",
        [(after - before) / records],
        unit="rows",
    )


async def _with_rewrite(bench: Bench, work: str, company: Company, records: int) -> Result:
    times = []
    for _ in range(3):
        person = await _new_user(company, records)
        times.append(1000 * await seconds(partial(forget, company, None, person)))
    directory = Path(bench.deployment.variables["LEDGER_DATA_DIR"])
    return Result(
        work, times, unit="ms", detail=f"a file of {_largest_file(directory) >> 20:,} MiB"
    )


def _largest_file(directory: Path) -> int:
    return max(file.stat().st_size for file in directory.iterdir())


if __name__ == "__main__":
    main(measure)
