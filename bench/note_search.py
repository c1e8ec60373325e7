"""Searching a full shelf against reading one note, and how near the ranking is to exact BM25."""

import itertools
import random
import secrets
import string
from functools import partial

from app.notes.service import SHELF_CAPACITY
from bench.support.harness import Bench, main
from bench.support.ratios import Result
from tests.support.notes import Shelf, exact_ranking, stock

COMMON = (
    "the of and to a in is it for that on with as i do how we be this are or not when what "
    "use run test file build service before after should which where"
)
VOCABULARY = 20_000
SAMPLED_QUERIES = 40


class Language:
    """English's commonest words and then invented ones, as frequent as Zipf's law has it."""

    def __init__(self) -> None:
        self._random = random.Random(7)
        self.words = [*COMMON.split(), *(self._invented() for _ in range(VOCABULARY))]
        self._weights = list(itertools.accumulate(1 / (n + 1) for n in range(len(self.words))))

    def _invented(self) -> str:
        return "".join(self._random.choices(string.ascii_lowercase, k=self._random.randint(4, 9)))

    def text(self, shortest: int, longest: int) -> str:
        length = self._random.randint(shortest, longest)
        return " ".join(self._random.choices(self.words, cum_weights=self._weights, k=length))


async def measure(bench: Bench) -> list[Result]:
    filled = await bench.company(0, name=f"notes-{secrets.token_hex(4)}")
    language = Language()
    size = bench.scaled(SHELF_CAPACITY, least=100)
    notes = {f"note-{number}": language.text(20, 180) for number in range(size)}
    await stock(filled.company, notes)
    await bench.store.administer(lambda connection: connection.exec_driver_sql("ANALYZE"))
    words = language.words
    queries = {
        "a rare word": words[5000],
        "the commonest word": "the",
        "a sentence": f"How do I run the {words[60]} test for a {words[900]} service?",
        "only common words": "What is it that we should do with this, and when?",
    }
    async with bench.serving() as served:
        shelf = Shelf(await served.client(filled.secret).key("dana"))
        read = partial(shelf.read, "note-0")
        results = [
            await bench.time_ratio(
                f"Search {size:,} notes for {name}, against a read",
                partial(shelf.search, query),
                read,
                at_most=10,
                repeats=20,
            )
            for name, query in queries.items()
        ]
        message = f"Search {size:,} notes for a message of 600 words, against a read"
        searching = partial(shelf.search, language.text(600, 600))
        results.append(await bench.time_ratio(message, searching, read, repeats=3))
        block = f"The block of {size:,} notes, against a read"
        results.append(await bench.time_ratio(block, shelf.block, read, repeats=3))
        sentences = [language.text(6, 12) for _ in range(SAMPLED_QUERIES)]
        rank = exact_ranking(notes)
        agreed = [len({*await shelf.search(each)} & {*rank(each)[:5]}) for each in sentences]
    name = f"Of exact BM25's best five, found for {SAMPLED_QUERIES} random sentences"
    return [*results, Result(name, [100 * sum(agreed) / (5 * SAMPLED_QUERIES)], unit="%")]


if __name__ == "__main__":
    main(measure)
