import asyncio
import json

import pytest

from app.core.clock import now_millis
from tests.support.api import PRIVATE, refused, succeeded
from tests.support.stored import unchanged
from tests.support.values import HOUR, Values, written

AWKWARD_TEXTS = [
    "",
    " ",
    "\x00",
    "a\x00b",
    "a.b",
    "%",
    "_",
    "*",
    "a|b",
    "é",
    "e\u0301",
    "😀" * 3000,
]


async def test_a_value_is_written_replaced_and_deleted(ana):
    first = await ana.put("currency", {"code": "EUR"})
    created = await ana.item("currency")
    second = await ana.put("currency", {"code": "CHF"})
    updated = await ana.item("currency")
    last = await ana.put("currency", None)

    assert (first["kind"], first["verdict"], first["user_id"]) == ("value", "kept", "ana")
    assert [each["verdict"] for each in first["history"]] == ["kept"]
    assert second["before"] == first["after"] == written("currency", {"code": "EUR"})
    assert created == written("currency", {"code": "EUR"}) | {
        "user_id": "ana",
        "version": 1,
        "created_at_millis": first["created_at_millis"],
        "updated_at_millis": first["created_at_millis"],
        "ttl_millis": None,
    }
    assert updated == created | {
        "value": {"code": "CHF"},
        "version": 2,
        "updated_at_millis": second["created_at_millis"],
    }
    assert (last["after"], await ana.item("currency")) == (None, None)


async def test_the_owner_is_part_of_the_address(company, agent, ana):
    own = Values(await company.key("ben"), scope=PRIVATE)
    owners = [agent, ana, own, ana.of("ana", agent_id="other"), ana.of("ana", project_id="other")]
    for nth, owner in enumerate(owners):
        await owner.put("k", {"nth": nth})

    for nth, owner in enumerate(owners):
        assert [item["value"] for item in await owner.search()] == [{"nth": nth}]
    assert await agent.of("ben").get("k") == {"nth": 2}
    assert (await agent.item("k"))["user_id"] is None


async def test_a_value_comes_back_as_it_was_sent(ana):
    value = {
        "z": [1, 1.0, True, None, -0.0, 1e300, 5e-324, 0.1, 2**64 - 1, -(2**63), {}, []],
        "": {"b": "\x00\u2028😀", "a": "x" * 900_000},
        "$gt": json.loads("[" * 59 + "]" * 59),
    }
    await ana.write(written("full", value), written("empty", {}))

    assert json.dumps(await ana.get("full")) == json.dumps(value)
    assert json.dumps((await ana.search())[1]["value"]) == json.dumps(value)
    assert await ana.get("empty") == {}


async def test_labels_and_keys_are_any_text(agent):
    owner = agent.of("😀" * 64, project_id="😀" * 64, agent_id="😁" * 64)
    writes = [written(text, {"n": n}, [text] * 4) for n, text in enumerate(AWKWARD_TEXTS)]
    deep = [
        "".join(chr(0x4E00 + (n * 977 + i * 131) % 20000) for i in range(99)) for n in range(16)
    ]
    await owner.write(*writes, written("k", {}, deep))

    for n, text in enumerate(AWKWARD_TEXTS):
        assert await owner.get(text, [text] * 4) == {"n": n}
        assert await owner.keys(prefix=[text]) == [text]
    assert await owner.namespaces(limit=1) == sorted([deep, *(w["namespace"] for w in writes)])


async def test_writing_what_is_there_adds_no_change(company, ana):
    await ana.put("k", {"a": 1, "b": 2}, index=["a"])

    async with unchanged(company):
        again = written("k", {"b": 2, "a": 1}, index=["a"])
        assert await ana.write(again, written("absent", None)) == [None, None]


@pytest.mark.parametrize(
    "difference",
    [{"value": {"a": 1.0}}, {"value": {"a": True}}, {"index": []}, {"ttl_millis": HOUR}],
)
async def test_any_difference_is_a_change(ana, difference):
    await ana.put("k", {"a": 1})

    assert await ana.write(written("k", {"a": 1}) | difference) != [None]


async def test_original_dates_are_the_items_and_the_ledger_keeps_the_true_time(ana):
    dates = {"created_at_millis": 1000, "updated_at_millis": 2000}
    began = now_millis()
    await ana.put("native", {})
    change = await ana.put("k", {"v": 1}, **dates)

    assert (await ana.item("k")).items() >= dates.items()
    assert change["created_at_millis"] >= began
    assert await ana.keys() == ["native", "k"]
    assert await ana.put("k", {"v": 1}, **dates) is None
    assert await ana.put("k", {"v": 1}) is None

    later = await ana.put("k", {"v": 2})
    item = await ana.item("k")
    assert item["created_at_millis"] == 1000
    assert item["updated_at_millis"] == later["created_at_millis"]


async def test_a_refused_batch_writes_nothing(company, ana):
    await ana.put("taken", {"v": 1}, expected_version=0)

    async with unchanged(company):
        writes = [written("new", {}), written("taken", {"v": 2}, expected_version=0)]
        response = await ana.post("/write", writes=writes)
        refused(response, 409, "revision_conflict", naming="writes[1].expected_version")
    assert await ana.put("taken", {"v": 2}, expected_version=1)


async def test_of_racing_writers_of_one_version_one_wins(ana):
    writes = [[written("k", {"by": n}, expected_version=0)] for n in range(6)]

    answers = await asyncio.gather(*(ana.post("/write", writes=each) for each in writes))

    assert sorted(each.status_code for each in answers) == [200] + [409] * 5


async def test_a_batch_creates_replaces_and_deletes_at_once(ana):
    await ana.write(*(written(f"k{n}", {"v": 1}) for n in range(60)))

    changes = await ana.write(
        *(written(f"k{n}", [None, {"v": 1}, {"v": 2}][n % 3]) for n in range(100))
    )

    moved = [n % 3 == 2 or (n % 3 == 0) == (n < 60) for n in range(100)]
    assert list(map(bool, changes)) == moved
    assert {item["key"]: item["value"]["v"] for item in await ana.search()} == {
        f"k{n}": n % 3 for n in range(100) if n % 3
    }


async def test_a_repeated_request_returns_its_changes_and_undoes_nothing(company, ana, earlier):
    with earlier(HOUR):
        await ana.put("old", {"v": 0})
    writes = [written("old", {"v": 0}), written("a", {"v": 1}), written("b", {"v": 1})]
    first = await ana.write(*writes, request_id="turn")
    await ana.write(written("a", {"v": 2}), request_id="turn#00")

    async with unchanged(company):
        assert await ana.write(*writes, request_id="turn") == first
        for other in (
            writes[1:],
            [written("c", {})],
            [*writes[:2], written("b", {"v": 9})],
            [written("old", {"v": 9}), *writes[1:]],
        ):
            response = await ana.post("/write", writes=other, request_id="turn")
            refused(response, 409, "idempotency_conflict")


async def test_a_session_id_is_recorded_and_makes_nobody_a_visitor(agent, ana, ben):
    for owner in (ana, ben, agent):
        (change,) = await owner.write(written("k", {}), session_id="1")
        assert (change["session_id"], change["user_id"]) == ("1", owner.user_id)


@pytest.mark.parametrize(
    ("write", "naming"),
    [
        ({"namespace": []}, "writes[1].namespace: must have between 1 and 16"),
        ({"namespace": ["a"] * 17}, "writes[1].namespace: must have between 1 and 16"),
        ({"namespace": ["a", 7]}, "writes[1].namespace[1]: must be a string"),
        ({"namespace": "a"}, "writes[1].namespace: must be an array"),
        ({"key": 7}, "writes[1].key: must be a string"),
        ({"key": "\ud800"}, "writes[1].key: holds half of a surrogate pair"),
        ({"key": "fine"}, "writes[1] has the namespace and key of writes[0]"),
        ({"value": [1]}, "writes[1].value: must be an object"),
        ({"value": {"n": [2**64]}}, "writes[1].value: must hold only integers"),
        ({"value": {"n": float("nan")}}, "writes[1].value: must hold only finite"),
        ({"value": {"n": json.loads("[" * 61 + "]" * 61)}}, "must nest at most 64"),
        ({"ttl_millis": 0}, "writes[1].ttl_millis: must be between"),
        ({"index": ["a", "b[x"]}, "writes[1].index[1]: must be a path"),
        ({"updated_at_millis": 2**62}, "writes[1].updated_at_millis: must be between"),
    ],
)
async def test_a_bad_write_is_named(ana, write, naming):
    response = await ana.post("/write", writes=[written("fine", {}), written("k", {}) | write])

    refused(response, 400, "invalid_request", naming=naming)
    assert await ana.search() == []


async def test_a_batch_past_a_limit_is_refused(ana):
    many = [written(str(n), {}) for n in range(101)]
    for writes in ([], many):
        refused(await ana.post("/write", writes=writes), 400, naming="between 1 and 100")
    large = [written("k", {"text": "x" * 2**20})]
    refused(await ana.post("/write", writes=large), 413, naming="at most 1048576 bytes")


async def test_a_read_answers_each_ref_in_its_place(ana):
    await ana.write(written("a", {"v": 1}), written("b", {"v": 2}))
    refs = [{"namespace": ["facts"], "key": key} for key in ("b", "none", "a", "b")]

    items = succeeded(await ana.post("/read", refs=refs))["items"]

    assert [item and item["key"] for item in items] == ["b", None, "a", "b"]
