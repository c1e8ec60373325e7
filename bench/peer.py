"""Listing the same records from LangGraph's `AsyncPostgresStore`, as its guide advises."""

from urllib.parse import quote

from langgraph.store.postgres import AsyncPostgresStore

from bench.paging import PAGE, last_page_cursor, page
from bench.support.dataset import MAIN_KIND
from bench.support.floor import copy_records
from bench.support.harness import Bench, main
from bench.support.ratios import Result

# Its own table, filled in one statement with what `aput` would store, a namespace for each of ours.
_FILL = """
    INSERT INTO store (prefix, key, value, created_at, updated_at)
    SELECT concat_ws('.', company_id, kind, left(md5(namespace), 8)), id,
           convert_from(body, 'UTF8')::jsonb,
           to_timestamp(recorded_at / 1000.0), to_timestamp(recorded_at / 1000.0)
    FROM floor.records WHERE kind IS NOT NULL
"""


async def measure(bench: Bench) -> list[Result]:
    if bench.deployment.url is None:
        return []
    filled = await bench.company(bench.records)
    company_id = filled.company.id
    url = await copy_records(bench, company_id)
    url += f"{'&' if '?' in url else '?'}options={quote('-c search_path=floor')}"
    namespace = (company_id, MAIN_KIND)
    async with AsyncPostgresStore.from_conn_string(url) as peer, bench.serving() as served:
        await peer.setup()
        if not await peer.asearch(namespace, limit=1):
            for sql in ("TRUNCATE store", _FILL, "ANALYZE store"):
                await peer.conn.execute(sql)
        counted = await peer.conn.execute(
            "SELECT count(*) FROM floor.records WHERE kind = %s", [MAIN_KIND]
        )
        deepest = (await counted.fetchone())["count"] - PAGE

        async def peer_page(offset: int) -> None:
            assert len(await peer.asearch(namespace, limit=PAGE, offset=offset)) == PAGE

        client = served.client(filled.secret)
        last = page(client, cursor=await last_page_cursor(bench.store, filled.company))
        few = {"at_most": 1, "repeats": 1}
        return [
            await bench.time_ratio(
                "First page, against the peer's", page(client), lambda: peer_page(0), **few
            ),
            await bench.time_ratio(
                "Last page, against the peer's", last, lambda: peer_page(deepest), **few
            ),
        ]


if __name__ == "__main__":
    main(measure)
