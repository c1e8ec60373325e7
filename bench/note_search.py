"""Searching a full shelf against reading one note, and what its budget costs the ranking."""

import secrets
from functools import partial
from unittest.mock import patch

from app.notes.recalling import RECALLED_NOTES
from app.notes.service import SHELF_CAPACITY
from app.search import by_words
from app.search.query import Query
from app.search.ranking import rank
from app.search.sources import View
from app.store import Chain, Company
from bench.support.harness import Bench, main
from bench.support.language import Language
from bench.support.ratios import Result
from tests.support.notes import Shelf, stock

SAMPLED_QUERIES = 40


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
    agreed = [await _agreement(filled.company, each) for each in sentences]
    name = f"Of the best five with no budget, found for {SAMPLED_QUERIES} random sentences"
    return [*results, Result(name, [100 * sum(agreed) / (5 * SAMPLED_QUERIES)], unit="%")]


async def _agreement(company: Company, text: str) -> int:
    view, query = View(RECALLED_NOTES, Chain("a", "billing")), Query(text, any_beginning=True)
    async with company.read(keyed=True) as reader:
        rankings = [await rank(reader, [view], query, 5)]
        with patch.object(by_words, "POSTINGS_BUDGET", 10**9):
            rankings.append(await rank(reader, [view], query, 5))
    bounded, exact = ({each.shown.row.id for each in ranking.found} for ranking in rankings)
    return len(bounded & exact)


if __name__ == "__main__":
    main(measure)
