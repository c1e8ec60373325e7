import base64
import json

import pytest

from app.conversations.tables import MESSAGES
from tests.erasure import shared_resources
from tests.erasure.support import FIND, REDACT, find, learn, say, stable_dump
from tests.support.api import SHARED, refused
from tests.support.conversations import Conversation, calls
from tests.support.notes import Shelf
from tests.support.values import Values


def fields(items):
    return sorted((item["type"], item["field"], item["redactable"]) for item in items)


async def test_an_item_says_where_the_text_is(company, dana):
    await say(dana, "ana", "chat", "Hello.", f"{'a' * 50} It is Hunter2, hunter2. {'b' * 50}")

    assert await find(company, "HUNTER2") == [
        {
            "type": "messages",
            "ref": {"project_id": "billing", "agent_id": "clerk", "thread": "chat", "seq": 2},
            "field": "text",
            "snippet": f"…{'a' * 33} It is Hunter2, hunter2. {'b' * 29}…",
            "matched": "Hunter2",
            "occurrences": 2,
            "project_id": "billing",
            "agent_id": "clerk",
            "user_id": "ana",
            "redactable": True,
        }
    ]


async def test_a_ref_is_what_the_catalog_takes(company):
    await shared_resources.stock(company)

    items = await find(company, "said-by-experience")

    assert {item["ref"]["kind"] for item in items} >= {"experience", "experience_event", "strategy"}
    for item in items:
        if item["type"] == "resources":
            await company.admin.ok("/company/learning/read", resource=item["ref"])
        else:
            await company.admin.ok("/company/learning/evidence/read", evidence=item["ref"])


async def test_keys_numbers_and_json_within_a_string_are_searched(company, dana):
    await learn(dana, "ana", "card", {"4111 1111": [{"number": 4111_1111}]}, keep=False)
    arguments = json.dumps({"password": 'pä"ss'})
    await Conversation(dana, "chat").append(calls("a", input=arguments), started_by="ana")

    assert fields(await find(company, "4111")) == [
        ("changes", "after.4111 1111", True),
        ("changes", "after.4111 1111[0].number", True),
    ]
    assert fields(await find(company, 'PA\u0308"SS')) == [("messages", "data.calls[0].input", True)]


async def test_the_services_own_member_names_and_hashes_are_no_hits(company, dana):
    await Shelf(dana).save("hours", "Mornings.")
    await Values(dana, "ana").put("name", {"first": "Ana"})
    await say(dana, "ana", "chat", "Hello.")
    (message,) = await company.rows(MESSAGES)

    for text in ("content", "namespace", "history", "null", message.id[-7:], "argon2", "dana"):
        assert await find(company, text) == []
    assert fields(await find(company, message.id)) == [("messages", "id", False)]


@pytest.mark.parametrize("text", ["100%", "a_c", "'; --", 'say "x"', "c:\\new", "\\\\x"])
async def test_no_character_is_special(company, dana, text):
    await say(dana, "ana", "chat", "1000 abc c:\new \\x say x", f"<{text}>")

    assert [item["snippet"] for item in await find(company, text)] == [f"<{text}>"]


async def test_an_identifier_is_reported_and_not_redactable(company, dana):
    await say(dana, "ana", "chat-hunter2", "hunter2")
    await Values(dana, "ana").put("key-hunter2", {"a": 1})

    assert fields(await find(company, "hunter2")) == [
        ("changes", "after.key", False),
        ("messages", "text", True),
        ("messages", "thread", False),
        ("values", "key", False),
    ]


async def test_filters_go_by_the_owner(company, other_company, dana):
    await say(await other_company.key(), "ana", "chat", "hunter2")
    await say(dana, "ana", "chat", "hunter2")
    await say(dana, "ben", "chat", "hunter2")
    for changed in ({"agent_id": "scribe"}, {"project_id": "sales"}):
        await Values(dana, "ana").of("ana", **changed).put("k", {"a": "hunter2"})
    await company.admin.ok("/company/snapshots", label="hunter2")

    async def owners(**filters):
        items = await find(company, "hunter2", **filters)
        return {(item["project_id"], item["agent_id"], item["user_id"]) for item in items}

    assert len(await owners()) == 5
    assert await owners(user_id="ben") == {("billing", "clerk", "ben")}
    assert await owners(project_id="sales") == {("sales", "clerk", "ana")}
    assert await owners(project_id="billing", agent_id="scribe") == {("billing", "scribe", "ana")}


@pytest.mark.parametrize("budget", [{"limit": 1}, {"limit": 3}, {"max_scanned_records": 1}])
async def test_pages_give_each_hit_once_whatever_the_budget(company, dana, budget):
    await learn(dana, "ana", "many", {f"k{number}": "hunter2" for number in range(4)})
    await say(dana, "ana", "chat", "hunter2", "Hello.", "hunter2")

    whole = await find(company, "hunter2")
    page = await company.admin.ok(FIND, text="hunter2", **budget)

    assert len(whole) == 10
    assert await find(company, "hunter2", **budget) == whole
    assert len(page["items"]) <= budget.get("limit", 25)
    assert page["scanned_records"] <= budget.get("max_scanned_records", 1000)


async def test_a_page_ends_at_its_budget_of_bytes(company, dana):
    for _ in range(3):
        await say(dana, "ana", "chat", "-" * 2_200_000 + "hunter2")

    page = await company.admin.ok(FIND, text="hunter2")

    assert (len(page["items"]), page["scanned_records"]) == (2, 2)
    assert len(await find(company, "hunter2")) == 3


async def test_a_cursor_hides_its_position_and_suits_only_its_listing(company, other_company, dana):
    await learn(dana, "ana", "about-hunter2", ["hunter2", "hunter2"])
    cursor = (await company.admin.ok(FIND, text="hunter2", limit=1))["next_cursor"]

    assert b"hunter2" not in base64.urlsafe_b64decode(cursor + "==")
    for asker, changed in [
        (company, {"user_id": "ana"}),
        (company, {"cursor": cursor[:-2]}),
        (company, {"cursor": "ü"}),
        (other_company, {}),
    ]:
        response = await asker.admin.post(FIND, **{"text": "hunter2", "cursor": cursor} | changed)
        refused(response, 400, naming="cursor")


@pytest.mark.parametrize("text", ["", "ab", "é", "    ", "é" * 512 + "a"])
async def test_a_text_that_is_too_short_or_too_long_is_refused(company, dana, text):
    await say(dana, "ana", "chat", f"<{text}>")
    before = await stable_dump(company)

    for route in (FIND, REDACT):
        refused(await company.admin.post(route, text=text), 400, naming="text: must")
    assert await stable_dump(company) == before


async def test_the_limits_count_bytes(company, dana):
    await say(dana, "ana", "chat", "李", "é" * 512)

    assert len(await find(company, "李")) == len(await find(company, "é" * 512)) == 1


async def test_a_damaged_row_is_still_searched(company, dana):
    await Conversation(dana, "chat", SHARED).append(calls("a"), started_by="ana")
    await company.alter(MESSAGES, (await company.rows(MESSAGES))[0], data=b'{"hunter2\xff')

    assert fields(await find(company, "hunter2")) == [("messages", "data", True)]
