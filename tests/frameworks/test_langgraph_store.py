"""What `LedgerStore` does beyond, or otherwise than, LangGraph's `InMemoryStore`."""

import asyncio
import time
from datetime import UTC, datetime, timedelta

import pytest
from langgraph.store.base import GetOp, PutOp

from learning_ledger import AsyncLedger, Ledger
from learning_ledger.errors import (
    Forbidden,
    InvalidRequest,
    LearningFrozen,
    SetupError,
    Unreachable,
    UserForgotten,
)
from learning_ledger.langgraph import LedgerStore
from tests.erasure.support import forget
from tests.frameworks.support import DANA, ERIN, framework_key, keys, store_on
from tests.support.api import PRIVATE, SHARED
from tests.support.postgres import free_port
from tests.support.stored import unchanged

TEA = {"likes": "tea"}
READS = [
    lambda store: store.get(DANA, "drink"),
    lambda store: store.search(DANA),
    lambda store: store.search(DANA, query="tea"),
    lambda store: store.list_namespaces(prefix=DANA),
]
WRITES = [lambda store: store.put(DANA, "food", TEA), lambda store: store.delete(DANA, "drink")]


@pytest.fixture
def store(ledger):
    return store_on(ledger)


def all_raise(error, store, calls):
    for call in calls:
        with pytest.raises(error):
            call(store)


def test_a_value_belongs_to_the_user_of_its_namespace(store, ledger):
    for namespace in (DANA, (*ERIN, "work"), ("rules",)):
        store.put(namespace, "k", TEA)

    stored = ledger.values.search(scope=SHARED, all_users=True)

    assert {item.namespace[-1]: item.user_id for item in stored} == {
        "dana": "dana",
        "work": "erin",
        "rules": None,
    }
    assert {item.namespace for item in store.search(("users",))} == {DANA, (*ERIN, "work")}
    assert store.list_namespaces(prefix=("users", "*"), max_depth=2) == [DANA, ERIN]
    assert keys(store_on(ledger, None).search(())) == ["k"]


async def test_a_person_cannot_plant_a_value_in_what_others_are_served(store, company):
    erin = await company.key("erin")
    planted = [
        {"namespace": each, "key": "k", "value": TEA} for each in (DANA, ["rules"], ["users"])
    ]
    await erin.ok("/values/write", scope=PRIVATE, writes=planted)

    for prefix in ((), ("users",), DANA, ("rules",)):
        assert store.search(prefix) == []


def test_the_owner_must_be_stated_and_make_sense(ledger):
    with pytest.raises(TypeError, match="user_of"):
        LedgerStore(ledger, project="billing", agent="clerk")
    with pytest.raises(SetupError, match="must be a function"):
        store_on(ledger, "dana")
    with pytest.raises(SetupError, match="not int"):
        store_on(ledger, len).put(DANA, "k", TEA)
    with pytest.raises(SetupError, match="takes a Ledger, not AsyncLedger"):
        store_on(AsyncLedger(ledger.url))
    guests = store_on(ledger, lambda labels: labels[2] if "guests" in labels else labels[0])
    with pytest.raises(SetupError, match=r"another owner than all else below \('dana',\)"):
        guests.put(("dana", "guests", "erin"), "k", TEA)


def test_the_last_updated_come_first_and_keep_their_date_of_creation(store):
    began = datetime.now(UTC) - timedelta(milliseconds=1)
    for key, value in [("a", {}), ("b", {}), ("c", {}), ("a", TEA), ("b", {})]:
        store.put(DANA, key, value)
        time.sleep(0.002)

    a, c, b = found = store.search(DANA)

    assert keys(found) == ["a", "c", "b"]
    assert began <= a.created_at < b.created_at == b.updated_at < c.updated_at < a.updated_at
    assert a.updated_at <= datetime.now(UTC)


def test_a_value_comes_back_as_json_has_it(store):
    store.put(DANA, "k", {"pair": (1, 2), "by_year": {2026: "tea"}})

    assert store.get(DANA, "k").value == {"pair": [1, 2], "by_year": {"2026": "tea"}}


def test_a_comparison_passes_over_what_it_cannot_compare(store):
    values = {"number": 5, "date": "2026-03-01", "null": None, "list": [9]}
    store.batch([PutOp(DANA, key, {"at": at}) for key, at in values.items()])
    store.put(DANA, "absent", {})

    assert keys(store.search(DANA, filter={"at": {"$gt": 1}})) == ["number"]
    assert keys(store.search(DANA, filter={"at": {"$gt": "2026-01-31"}})) == ["date"]


def test_a_query_ranks_the_indexed_fields_and_the_rest_follow(ledger):
    store = store_on(ledger, index={"fields": ["text"]})
    store.put(DANA, "default", {"text": "green tea"})
    store.put(DANA, "named", {"text": "bread", "tags": [{"name": "tea"}]}, index=["tags[*].name"])
    store.put(DANA, "unindexed", {"text": "tea"}, index=False)

    found = store.search(DANA, query="tea")

    assert set(keys(found[:2])) == {"default", "named"}
    assert found[0].score >= found[1].score
    assert [(item.key, item.score) for item in found[2:]] == [("unindexed", None)]
    assert store.search(DANA, query="tea", offset=1) == found[1:]


def test_reading_renews_exactly_what_it_returns(ledger):
    seconds = 4
    store = store_on(ledger, ttl={"default_ttl": seconds / 60})
    unrenewing = store_on(ledger, ttl={"refresh_on_read": False})
    names = ("got", "rewritten", "peeked", "by default", "unread", "cleared")
    puts = [PutOp(DANA, name, TEA, ttl=seconds / 60) for name in names]
    store.batch([*puts, *(PutOp((*DANA, "page"), key, TEA, ttl=seconds / 60) for key in "abc")])
    store.put(DANA, "default", TEA)
    written = time.monotonic()
    store.put(DANA, "cleared", TEA, ttl=None)

    time.sleep(seconds / 2)
    assert store.get(DANA, "peeked", refresh_ttl=False)
    assert unrenewing.get(DANA, "by default")
    assert len(store.search(DANA, refresh_ttl=False)) == 10
    store.put(DANA, "rewritten", TEA)
    assert store.get(DANA, "got")
    (second,) = store.search((*DANA, "page"), offset=1, limit=1)
    time.sleep(max(0, written + seconds + 0.05 - time.monotonic()))

    assert set(keys(store.search(DANA))) == {"got", "rewritten", "cleared", second.key}
    assert store.get(DANA, "unread") is None


def test_a_batch_too_large_for_one_request_is_split(store):
    small = [PutOp((DANA, ERIN)[n % 2], str(n), {"n": n}) for n in range(230)]
    large = [PutOp(DANA, f"large-{n}", {"text": "é" * 200_000}, index=False) for n in range(3)]
    puts = small + large

    assert store.batch(iter(puts)) == [None] * len(puts)

    got = store.batch(GetOp(put.namespace, put.key) for put in puts)
    assert [item.value for item in got] == [put.value for put in puts]
    pages = [store.search(("users",), limit=110, offset=offset) for offset in (0, 110, 220)]
    assert sorted(key for page in pages for key in keys(page)) == sorted(keys(puts))


def nested(levels):
    return {"in": nested(levels - 1)} if levels else 0


def test_what_is_just_within_the_limits_is_kept(store):
    for value in (nested(61), {"n": [2**64 - 1, -(2**63)]}, {"text": "x" * (2**20 - 8500)}):
        store.put(DANA * 8, "k", value, ttl=100 * 366 * 24 * 60)
        assert store.get(DANA * 8, "k").value == value
    assert store.list_namespaces(max_depth=100) == [DANA * 8]


async def test_a_batch_for_several_users_writes_nothing_if_one_is_refused(store, company):
    def put_for(*users):
        store.batch([PutOp(("users", user), "drink", TEA) for user in users])

    put_for("erin", "omar")
    target = {"type": "learner", "project_id": "billing", "agent_id": "clerk", "user_id": "erin"}
    await company.admin.ok("/company/freezes", target=target, mode="frozen")
    await forget(company, "omar")
    async with unchanged(company):
        with pytest.raises(LearningFrozen):
            put_for("dana", "erin")
        with pytest.raises(UserForgotten):
            put_for("dana", "omar")


async def test_bad_input_names_its_cause_and_writes_nothing(store, company):
    good = [PutOp(DANA, str(n), TEA) for n in range(101)]
    async with unchanged(company):
        for bad, cause in [
            (PutOp(DANA, "k", {"text": "x" * 2**20}), "the limit is 1,040,384"),
            (PutOp(DANA, "k", {"text": "x" * (2**20 - 100)}), "the limit is"),
            (PutOp(DANA, "k", {"n": (2**64,)}), "an integer must be"),
            (PutOp(DANA, "k", nested(62)), "at most 61 levels"),
            (PutOp(DANA * 9, "k", TEA), "1 to 16 labels, not 18"),
            (PutOp(DANA, 7, TEA), "key must be a string"),
            (PutOp(DANA, "k", TEA, index="likes"), "index must be a list"),
            (PutOp(DANA, "k", TEA, ttl=1e9), "ttl must be"),
            (PutOp(("users", " "), "k", TEA), "user_id: must not be empty or blank"),
            (PutOp(DANA, "k", {"at": datetime.now(UTC)}), "datetime"),
            (PutOp(DANA, "k", {"n": float("nan")}), "JSON"),
            (PutOp(DANA, "k", {"text": "\ud800"}), "valid Unicode"),
            (PutOp(DANA, "k", ["tea"]), "must be a dict"),
            (PutOp(DANA, "k", TEA, ttl=-1), "ttl must be"),
            (PutOp(("users", 7), "k", TEA), "must be strings, not int"),
            (PutOp("users", "k", TEA), "with the comma"),
            ("put", "no operation"),
        ]:
            with pytest.raises(InvalidRequest, match=cause):
                store.batch([*good, bad])
        with pytest.raises(InvalidRequest, match=r"filter.*\$in"):
            store.search(DANA, filter={"likes": {"$in": ["tea"]}})
        with pytest.raises(InvalidRequest, match="negative"):
            store.search(DANA, offset=-1)


async def test_a_put_that_would_wait_for_review_must_be_asked_for(ledger, company):
    asking = ledger.with_token(await framework_key(company, review=True))
    async with unchanged(company):
        with pytest.raises(Forbidden, match=r"memory_review.*review=True"):
            store_on(asking).put(DANA, "drink", TEA)

    for key, each in {"drink": asking, "with a key that could keep it": ledger}.items():
        store = store_on(each, review=True)
        store.put(DANA, key, TEA)
        assert store.get(DANA, key) is None
        (change,) = await company.admin.pages("/company/changes/query", verdict="pending")
        await company.admin.ok("/company/changes/decide", change_id=change["id"], verdict="kept")
        assert store.get(DANA, key).value == TEA


async def test_a_freeze_refuses_writes_and_off_refuses_reads_too(store, company):
    store.put(DANA, "drink", TEA)
    store.put(ERIN, "food", TEA)
    dana = {"type": "learner", "project_id": "billing", "agent_id": "clerk", "user_id": "dana"}

    await company.admin.ok("/company/freezes", target=dana, mode="frozen")
    all_raise(LearningFrozen, store, WRITES)
    assert all(read(store) for read in READS)

    await company.admin.ok("/company/freezes", target=dana, mode="off")
    all_raise(LearningFrozen, store, READS + WRITES)
    assert keys(store.search(("users",))) == ["food"]
    assert store.list_namespaces() == [ERIN]

    clerk = {"type": "agent", "agent_id": "clerk"}
    await company.admin.ok("/company/freezes", target=clerk, mode="off")
    all_raise(LearningFrozen, store, [lambda s: s.search(()), lambda s: s.list_namespaces()])


async def test_a_forgotten_user_is_an_error_and_not_an_empty_memory(store, company):
    store.put(DANA, "drink", TEA)
    store.put(ERIN, "food", TEA)

    await forget(company, "dana")

    all_raise(UserForgotten, store, READS + WRITES)
    assert keys(store.search(("users",))) == ["food"]


def test_so_is_a_service_that_is_down():
    with Ledger(f"http://127.0.0.1:{free_port()}", "key", retries=0) as ledger:
        store = store_on(ledger)
        all_raise(Unreachable, store, READS + WRITES)
        with pytest.raises(Unreachable):
            asyncio.run(store.aget(DANA, "drink"))


def test_one_store_serves_many_event_loops_and_tasks(store):
    async def put_and_count(word):
        await asyncio.gather(*(store.aput(DANA, f"{word}-{n}", TEA) for n in range(8)))
        return len(await store.asearch(DANA, limit=100))

    assert [asyncio.run(put_and_count(word)) for word in ("first", "second")] == [8, 16]
