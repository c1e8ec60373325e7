import math
import random

import pytest

from app.search import by_words, matching
from app.store import Reader
from tests.support.api import refused
from tests.support.notes import stock

COMMON = ["the", "then", "a", "of", "to"]


def random_notes(count):
    chance = random.Random(5)
    rare = [f"w{number}x" for number in range(60)]
    return {
        f"n{number}": " ".join(
            chance.choices(COMMON, k=chance.randint(3, 20)) + chance.choices(rare, k=3)
        )
        for number in range(count)
    }


async def test_any_word_of_a_query_may_begin_a_word_of_the_name_meta_or_content(project):
    await project.save("deploy-steps", "Run it.")
    await project.save("second", "Text.", meta={"description": "Deployment notes"})
    await project.save("third", "We (deployed) on Friday.")
    await project.save("fourth", "Never redeploy.", meta={"deploy": "yes"})

    assert set(await project.search("How to DEPLOY?")) == {"deploy-steps", "second", "third"}
    assert await project.search("d") == await project.search("De")
    assert await project.search("edep") == []
    assert await project.search("?! %") == []


async def test_ties_go_by_shelf_and_name_and_more_tells_of_the_rest(own, project):
    for shelf, name in [(project, "b"), (own, "z"), (project, "a"), (own, "c")]:
        await shelf.save(name, "Same words.")

    assert await project.search("same words") == ["c", "z", "a", "b"]
    assert await project.search("same", shelves=["project"]) == ["a", "b"]
    for limit, more in [(3, True), (4, False)]:
        found = await project.ok("search", query="same", limit=limit)
        assert (len(found["notes"]), found["more"]) == (limit, more)


async def test_the_ranking_is_that_of_bm25(company, project):
    notes = random_notes(120)
    await stock(company.store, notes)
    # A name counts as a word, and one of three digits as two.
    texts = {name: [name] * (len(name) // 2) + text.split() for name, text in notes.items()}
    average = sum(map(len, texts.values())) / len(texts)

    def score(name, word):
        holding, count = sum(word in text for text in texts.values()), texts[name].count(word)
        rarity = math.log(1 + (len(texts) - holding + 0.5) / (holding + 0.5))
        return rarity * count * 1.9 / (count + 0.9 * (0.6 + 0.4 * len(texts[name]) / average))

    for words in (["w7x", "w8x"], ["w3x", "w41x", "w5x"], [f"w{at}x" for at in range(30)]):
        scores = {name: sum(score(name, word) for word in words) for name in texts}
        found = await project.search(" ".join(words), limit=50)
        best = sorted(filter(None, scores.values()), reverse=True)[:50]
        assert [scores[name] for name in found] == pytest.approx(best)


async def test_a_whole_message_is_a_query_up_to_the_stated_limit(project):
    await project.save("month-end", "Close the books.")
    await project.save("other", "Nothing alike.")
    message = " ".join(f"w{number}" for number in range(1500)) + " book?"

    assert await project.search(message.ljust(8192)) == ["month-end"]
    refused(await project.post("search", query=message.ljust(8193)), 400, naming="8192")


async def test_more_words_cost_no_more_statements_and_the_rarest_count(
    monkeypatch, company, project
):
    words = [f"{number:03x}x" for number in range(800)]
    await stock(company.store, {"a": " ".join(words), "b": " ".join(words), "rare": "Zebra."})
    fetched, fetch = [], Reader.fetch

    def counting(reader, statement, **params):
        fetched.append("source" in params)
        return fetch(reader, statement, **params)

    async def cost(count):
        fetched.clear()
        assert "rare" in await project.search(" ".join([*words[:count], "zebra"]))
        return sum(fetched)

    monkeypatch.setattr(Reader, "fetch", counting)
    assert await cost(800) == await cost(200) > 0


@pytest.fixture
def large_shelves(monkeypatch):
    """A shelf of hundreds is searched as one of thousands would be."""
    monkeypatch.setattr(by_words, "POSTINGS_BUDGET", 40)
    monkeypatch.setattr(matching, "KEYS_BUDGET", 100)


@pytest.mark.usefixtures("large_shelves")
async def test_on_a_large_shelf_common_words_do_not_hide_a_rare_one(company, project):
    notes = random_notes(200)
    await stock(company.store, notes)

    for word in ("w7x", "w23x", "w59x"):
        holding = {name for name, content in notes.items() if word in content}
        found = await project.search(f"the {word} of a then to", limit=len(holding))
        assert set(found) == holding
    found = await project.ok("search", query="the", limit=50)
    assert (len(found["notes"]), found["more"]) == (50, True)


@pytest.mark.usefixtures("large_shelves")
async def test_a_note_with_many_like_words_does_not_hide_the_others(project):
    await project.save("many", " ".join(f"item{number}" for number in range(400)))
    await project.save("last", "Itemized.")

    assert await project.search("item") == ["many", "last"]
