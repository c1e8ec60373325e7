"""What searching and counting cost, against a plain page."""

from bench.paging import page
from bench.support.dataset import COMMON_WORD, RARE_STATUS, RARE_WORD
from bench.support.harness import Bench, main
from bench.support.ratios import Result

SEARCHES = {
    "a rare word": {"filter": {"text": RARE_WORD}},
    "a common word": {"filter": {"text": COMMON_WORD}},
    "a rare status": {"status": RARE_STATUS},
}


async def measure(bench: Bench) -> list[Result]:
    filled = await bench.company(bench.records)
    async with bench.serving() as served:
        client = served.client(filled.secret)

        async def cost(name: str, path: str, **body: object) -> Result:
            def work():
                return client.ok(f"/company/learning{path}", **body)

            return await bench.time_ratio(
                f"{name}, against a page", work, page(client), at_most=bench.target(5)
            )

        results = [
            await cost(f"Search for {name}", "/search", query=query)
            for name, query in SEARCHES.items()
        ]
        return [*results, await cost("Summary", "/summary")]


if __name__ == "__main__":
    main(measure)
