"""`/values/search` with a `query`."""

import pytest

from app.values import ranked
from tests.support.api import refused
from tests.support.learners import learner_target
from tests.support.values import Values, written


@pytest.fixture
def values(engine):
    return Values(engine, "alice")


async def test_matches_come_best_first_within_the_prefix_and_the_filter(values):
    await values.write(
        written("a", {"text": "green tea", "hot": True}, ["drinks", "day"]),
        written("b", {"text": "black teas", "hot": False}, ["drinks", "night"]),
        written("c", {"text": "coffee", "hot": True}, ["drinks", "day"]),
        written("d", {"text": "tea towel", "hot": False}, ["cloth"]),
    )

    found = await values.search(query="green tea")
    assert [each["key"] for each in found] == ["a", "d", "b"]
    assert found[0]["score"] > found[1]["score"] > found[2]["score"] > 0
    assert await values.search(query="green tea", limit=1) == found
    assert await values.keys(query="green tea", prefix=["drinks"]) == ["a", "b"]
    assert await values.keys(query="green tea", filter={"hot": False}) == ["d", "b"]
    assert await values.keys(query="tea", prefix=["food"]) == []


async def test_index_says_which_fields_are_searched(values):
    value = {"title": "tea", "body": "cake"}
    await values.write(
        written("all", value),
        written("some", value, index=["title"]),
        written("none", value, index=[]),
    )

    assert sorted(await values.keys(query="tea")) == ["all", "some"]
    assert await values.keys(query="cake") == await values.keys(query="title") == ["all"]


async def test_all_users_are_each_ranked_alone(monkeypatch, company, values):
    await values.put("hers", {"text": "tea"})
    (alone,) = await values.search(query="tea")
    for owner in ("bob", "carol", None):
        await values.of(owner).put("theirs", {"text": "tea"})
    await company.admin.ok("/company/freezes", target=learner_target("carol"), mode="off")
    everyone = values.of(None)

    found = await everyone.search(query="tea", all_users=True, limit=2)
    assert [each["user_id"] for each in found] == [None, "alice", "bob"]
    assert found[1] == alone
    monkeypatch.setattr(ranked, "MOST_USERS", 3)
    refused(await everyone.post("/search", query="tea", all_users=True), 400, naming="3 users")
