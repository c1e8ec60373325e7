"""Whether a page costs the same wherever it lies, and however much the company holds."""

import sqlalchemy as sa

from app.catalog.cursors import ScanCursors
from app.catalog.kinds import RESOURCE_KINDS
from app.catalog.schemas import CompanyLearningFilter
from app.records.reading import end_of
from app.records.tables import RECORDS
from app.store import Company, Statement, Store
from bench.support.dataset import MAIN_KIND
from bench.support.harness import Bench, main
from bench.support.ratios import Result, Work
from tests.support.api import Client

PAGE = 25


async def last_page_cursor(store: Store, company: Company) -> dict[str, str | int]:
    """The cursor that a walk would end with, made without the thousands of requests."""
    prefix = RESOURCE_KINDS[MAIN_KIND].prefix()
    from_the_end = (
        sa.select(RECORDS.c.key)
        .where(RECORDS.of_company, RECORDS.c.key > prefix, RECORDS.c.key < end_of(prefix))
        .order_by(RECORDS.c.key.desc())
        .limit(PAGE + 1)
    )
    async with company.read() as reader:
        *_, (position,) = await reader.fetch(Statement(from_the_end))
    selection = [MAIN_KIND, CompanyLearningFilter()]
    return ScanCursors(store.secret.cursor_key, company.id, selection).at(position)


def page(client: Client, **query: object) -> Work:
    return lambda: client.ok("/company/learning/query", query={"kind": MAIN_KIND, **query})


async def measure(bench: Bench) -> list[Result]:
    large, small = await bench.company(bench.records), await bench.company(bench.records // 10)
    cursor = await last_page_cursor(bench.store, large.company)
    async with bench.serving() as served:
        client = served.client(large.secret)
        first, last = page(client), page(client, cursor=cursor)
        ending = (await last())["page"]
        assert (len(ending["entries"]), ending["stop_reason"]) == (PAGE, "exhausted")
        in_small = page(served.client(small.secret))
        fruitless = page(client, filter={"text": "nowhere"}, max_scanned_records=1000)
        return [
            await bench.time_ratio("Last page against the first", last, first, at_most=1.2),
            await bench.time_ratio(
                "A page, against a company a tenth the size", first, in_small, at_most=1.2
            ),
            await bench.time_ratio(
                "Scanning 1,000 records in vain, against a page",
                fruitless,
                first,
                at_most=bench.target(5),
            ),
        ]


if __name__ == "__main__":
    main(measure)
