import random

import pytest
from langgraph.store.memory import InMemoryStore

from app.values.fields import searched_texts
from app.values.filters import passes
from app.values.search import MOST_SCANNED
from tests.support.api import PRIVATE, refused, succeeded
from tests.support.values import Values, written

LABELS = ["a", "ab", "a.b", "", "\x00", "é", "\uffff", "😀", "long" * 40]


async def test_a_prefix_matches_whole_labels_and_the_last_updated_come_first(ana):
    namespaces = [["a"], ["a", "b"], ["ab"], ["a.b"], ["a", "b", "c"], ["b", "a"], ["*"]]
    await ana.write(*(written("/".join(each), {}, each) for each in namespaces))
    await ana.put("a/b", {"again": True}, ["a", "b"])

    assert await ana.keys(prefix=["a"], limit=1) == ["a/b", "a/b/c", "a"]
    assert await ana.keys(prefix=["a", "b"]) == ["a/b", "a/b/c"]
    assert await ana.keys(prefix=["*"]) == ["*"]
    assert await ana.keys(prefix=["%"]) == []
    assert list(map(len, await ana.pages("/search", limit=7))) == [7]


async def test_a_filter_scans_under_a_budget_and_its_cursor_misses_nothing(ana):
    count = MOST_SCANNED + 100
    for start in range(0, count, 100):
        await ana.write(*(written(str(n), {"n": n}) for n in range(start, start + 100)))

    pages = await ana.pages("/search", filter={"n": {"$lt": 2}})

    assert [[item["key"] for item in page] for page in pages] == [[], ["1", "0"]]
    some = {"n": {"$gte": 50, "$lt": 450}}
    assert await ana.keys(filter=some, limit=100) == [str(n) for n in range(449, 49, -1)]


async def test_a_page_of_large_values_is_cut_short(ana):
    for n in range(7):
        await ana.put(str(n), {"text": "x" * 1_000_000})

    pages = await ana.pages("/search")

    assert [[item["key"] for item in page] for page in pages] == [list("65432"), list("10")]


async def test_a_cursor_holds_for_one_search(ana, ben):
    await ana.write(written("a", {}), written("b", {}))
    cursor = succeeded(await ana.post("/search", limit=1))["next_cursor"]

    succeeded(await ana.post("/search", cursor=cursor, limit=5, renew=True))
    for response in (
        await ben.post("/search", cursor=cursor),
        await ana.post("/search", cursor=cursor, prefix=["facts"]),
        await ana.post("/search", cursor=cursor, filter={"a": 1}),
        await ana.post("/namespaces", cursor=cursor),
    ):
        refused(response, 400, naming="cursor")


async def test_all_users_are_the_agent_and_its_own_users(company, agent, ana, ben):
    strangers = [ana.of("ana", agent_id="other"), ana.of("eve", project_id="other")]
    for nth, owner in enumerate([agent, ana, ben, *strangers]):
        await owner.put("k", {}, updated_at_millis=5)
        await owner.put("own", {}, ["own", str(nth)])

    found = await agent.search(all_users=True, prefix=["facts"], limit=1)

    assert sorted(item["user_id"] or "" for item in found) == ["", "ana", "ben"]
    assert await agent.namespaces(all_users=True) == [["facts"], *(["own", n] for n in "012")]

    no_host = await company.key("dana", "memory_read")
    for path in ("/search", "/namespaces"):
        refused(await Values(no_host).post(path, all_users=True), 403, naming="learner_host")
        for mistaken in (ana, Values(no_host, scope=PRIVATE)):
            refused(await mistaken.post(path, all_users=True), 400, naming="all_users")


async def test_namespaces_are_listed_as_langgraph_lists_them(ana):
    chance = random.Random(1)

    def labels(choices, low, high):
        return tuple(chance.choices(choices, k=chance.randint(low, high)))

    namespaces = {labels(LABELS, 1, 4) for _ in range(50)}
    await ana.write(*(written(key, {}, each) for each in namespaces for key in "ab"))
    for _ in range(40):
        prefix, suffix = (labels([*LABELS, *"*" * 6], 0, 2) for _ in range(2))
        depth = chance.choice([None, 1, 2, 3])

        def fits(ends, pattern):
            pairs = zip(ends, pattern, strict=False)
            return len(ends) >= len(pattern) and all(want in (got, "*") for got, want in pairs)

        matching = (ns for ns in namespaces if fits(ns, prefix) and fits(ns[::-1], suffix[::-1]))
        found = await ana.namespaces(
            prefix=prefix, suffix=suffix, max_depth=depth, limit=chance.choice([1, 3, 100])
        )
        assert list(map(tuple, found)) == sorted({each[:depth] for each in matching})


async def test_a_namespace_goes_with_its_last_value_and_long_labels_stay_apart(ana):
    first, second = (["x" * 500 + end] for end in "12")
    await ana.write(written("a", {}, first), written("b", {}, first), written("a", {}, second))

    await ana.put("a", None, first)
    assert sorted(await ana.namespaces()) == [first, second]
    assert await ana.namespaces(suffix=second) == [second]
    await ana.put("b", None, first)
    assert await ana.namespaces() == [second]


async def test_a_rare_suffix_is_found_past_short_pages(ana):
    await ana.write(*(written("k", {}, [f"{n:03}", "common"]) for n in range(100)))
    await ana.write(written("k", {}, ["100", "common"]), written("k", {}, ["101", "rare"]))

    pages = await ana.pages("/namespaces", suffix=["rare"], limit=1)

    assert pages == [[], [["101", "rare"]]]


def test_a_filter_means_what_it_does_in_langgraph():
    chance = random.Random(2)
    scalars = [None, True, False, 0, 1, 1.0, 2.5, "1", "2", "x"]

    def anything(depth, leaf):
        sort = chance.randrange(4 if depth else 2)
        if sort == 2:
            return [anything(depth - 1, leaf) for _ in range(chance.randrange(2))]
        return members(depth - 1, leaf) if sort == 3 else leaf()

    def members(depth, leaf):
        return {name: anything(depth, leaf) for name in chance.sample("ab", chance.randrange(3))}

    def scalar():
        return chance.choice(scalars)

    def condition():
        order = {chance.choice(["$gt", "$gte", "$lt", "$lte"]): chance.choice(scalars[1:-1])}
        equality = {chance.choice(["$eq", "$ne"]): anything(1, scalar)}
        return chance.choice([scalar(), order, equality, order | equality])

    outcomes = []
    for _ in range(3000):
        store, value, wanted = InMemoryStore(), members(2, scalar), members(2, condition)
        store.put(("n",), "k", value)
        try:
            theirs = bool(store.search(("n",), filter=wanted))
        except (TypeError, ValueError):  # It cannot order a member that is no number.
            theirs = False
        assert passes(value, wanted) == theirs, (value, wanted)
        outcomes += [theirs] if wanted else []
    assert 100 < sum(outcomes) < len(outcomes) - 100


def test_dates_are_ordered_as_text_and_large_integers_exactly():
    assert passes({"on": "2026-03-01"}, {"on": {"$gt": "2026-02-28", "$lt": "2026-03-02"}})
    assert not passes({"on": 7}, {"on": {"$lt": "2026-03-02"}})
    assert passes({"id": 2**63 + 1}, {"id": {"$gt": 2**63}})


@pytest.mark.parametrize(
    ("wanted", "naming"),
    [
        ([], "filter: must be an object"),
        ({"a": {"$in": [1]}}, "a.$in must be one of $eq, $ne, $gt"),
        ({"a": [{"b": {"$gt": 1, "c": 2}}]}, "a[0].b.c must be one of"),
        ({"a": {"$gt": None}}, "a.$gt must be given a number or a string"),
        ({"a": list(range(1000))}, "at most 1000 conditions"),
    ],
)
async def test_a_bad_filter_is_refused_even_with_nothing_to_scan(ana, wanted, naming):
    refused(await ana.post("/search", filter=wanted), 400, "invalid_request", naming=naming)


@pytest.mark.parametrize(
    ("index", "texts"),
    [
        (None, ["T", "one", "1", "two", "A", "B"]),
        (["$"], ["T", "one", "1", "two", "A", "B"]),
        ([], []),
        (["title", "missing", "title.deeper", "by[0]"], ["T"]),
        (["parts[*].text", "parts[0].text"], ["one", "two"]),
        (["parts[-1]"], ["two"]),
        (["parts.[0].n", "parts[5]"], ["1"]),
        (["{title, by.name}"], ["T", "A"]),
        (["by.{name,firm}"], ["A", "B"]),
        (["*.name"], ["A"]),
    ],
)
def test_index_names_the_texts_that_a_query_searches(index, texts):
    parts = [{"text": "one", "n": 1}, {"text": "two", "done": True, "due": None}]
    value = {"title": "T", "parts": parts, "by": {"name": "A", "firm": "B"}}

    assert searched_texts({"value": value, "index": index}) == texts
