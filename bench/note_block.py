"""What Markdown adds to the cost of a block and of a save, against plain text of the same size."""

import secrets
from functools import partial

from bench.support.harness import Bench, main
from bench.support.ratios import Result
from tests.support.notes import Shelf

NOTES = 100
PLAIN = "h h " * 1000
MARKDOWN = {
    "1,000 headings": "# h\n" * 1000,
    "headings and bullets": "## A heading\n- a bullet of some ordinary length\n" * 85,
}
LARGEST_BUDGET = 262_144


async def measure(bench: Bench) -> list[Result]:
    filled = await bench.company(0, name=f"block-{secrets.token_hex(4)}")
    results = []
    async with bench.serving() as served:
        plain = Shelf(await served.client(filled.secret).key("dana"))
        await _fill(plain, PLAIN)
        for name, content in MARKDOWN.items():
            marked = plain.but(project_id=name)
            await _fill(marked, content)
            blocks = [partial(each.block, budget_bytes=LARGEST_BUDGET) for each in (marked, plain)]
            saves = partial(marked.save, "note-0", content), partial(plain.save, "note-0", PLAIN)
            block = f"The largest block of {NOTES} notes of {name}, against plain text"
            save = f"Saving a note of {name}, against plain text"
            results += [
                await bench.time_ratio(block, *blocks, at_most=1.5, repeats=10),
                await bench.time_ratio(save, *saves, repeats=10),
            ]
    return results


async def _fill(shelf: Shelf, content: str) -> None:
    for number in range(NOTES):
        await shelf.save(f"note-{number}", content)


if __name__ == "__main__":
    main(measure)
