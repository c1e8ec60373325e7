import random

import pytest

from app.notes.recalling import RECALLED_NOTES
from app.search import ahead, by_words, matching
from app.search.query import Query
from app.search.ranking import rank, rank_in
from app.search.sources import View
from app.store import Chain
from tests.support.notes import stock

SHELF = Chain("a", "billing")
WORDS = [
    *("the", "of", "a", "to", "deploy", "deployed", "deployment", "redeploy", "invoice"),
    *("invoices", "Rechnung", "Rechnungsnummer", "nummer", "café", "cafe", "rotate", "rotation"),
    *("password", "pass", "請求書"),
]
ABSENT = ["kundennummer", "holiday", "de"]


@pytest.mark.parametrize(
    ("ahead_budget", "postings_budget", "keys_budget"),
    [(600, 2000, 1500), (60, 2000, 1500), (6000, 10, 1500), (600, 2000, 1)],
    ids=["as shipped", "some words ahead", "common words probed", "vocabulary cut short"],
)
async def test_a_ranking_is_the_same_whatever_was_read_ahead(
    company, monkeypatch, ahead_budget, postings_budget, keys_budget
):
    monkeypatch.setattr(ahead, "_MOST_POSTINGS", ahead_budget)
    monkeypatch.setattr(by_words, "POSTINGS_BUDGET", postings_budget)
    monkeypatch.setattr(matching, "KEYS_BUDGET", keys_budget)
    chance = random.Random(3)
    frequencies = [1 / place for place in range(1, len(WORDS) + 1)]
    for batch in range(3):
        texts = (" ".join(chance.choices(WORDS, frequencies, k=9)) for _ in range(25))
        await stock(company.store, {f"{batch},{nth}": text for nth, text in enumerate(texts)})

    found, since = 0, 0
    async with company.store.read(keyed=True) as reader:
        for _ in range(40):
            text = " ".join(chance.sample(WORDS + ABSENT, chance.randint(1, 5)))
            query = Query(text, chance.choice([0, since]), any_beginning=chance.random() < 0.5)
            part = await ahead.read_ahead(reader, RECALLED_NOTES, SHELF, query)

            ranking = await rank_in([part], query, 6)

            assert ranking == await rank(reader, [View(RECALLED_NOTES, SHELF)], query, 6), text
            found += len(ranking.found)
            since = ranking.found[-1].at if ranking.found else 0
    assert found > 150
