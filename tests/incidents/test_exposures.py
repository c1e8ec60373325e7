"""A read that names a session records what that session was shown."""

import asyncio

import pytest

from app.exposures.tables import EXPOSURES
from tests.erasure.support import export, forget, learn, say, stable_dump, tables_holding
from tests.support.api import SHARED, refused
from tests.support.notes import Shelf
from tests.support.values import Values


async def shown(company):
    return sorted((row.session_id, row.user_id, row.ref) for row in await company.rows(EXPOSURES))


async def test_each_read_records_what_it_gave_and_no_more(company, host):
    shelf, values = Shelf(host, user_id="omar"), Values(host, "omar")
    near = await shelf.save("near", "Zebra, zebra.")
    far = await shelf.save("far", "A zebra, and " + "much else besides. " * 50)
    value = await values.put("pet", {"is": "a cat"})
    lesson = await learn(host, "omar", "tone", {"text": "Be brief."})
    traits = await learn(host, "omar", "traits", {"calm": True}, kind="trait")
    await say(host, "omar", "chat", "Be brief about the cat")
    omar = {"scope": SHARED, "user_id": "omar"}

    await shelf.ok("read", name="far", session_id="read")
    await shelf.search("zebra", limit=1, session_id="search")
    await shelf.block(budget_bytes=256, session_id="block")
    await values.get("pet", session_id="get")
    await values.get("absent", session_id="nothing")
    await values.search(session_id="list")
    await values.search(query="cat", session_id="query")
    await host.ok("/learners/state", **omar, session_id="state")
    await host.ok("/learners/docs", **omar, table="lessons", session_id="docs")
    await host.ok("/recall", **omar, query="brief cat", session_id="recall")
    await host.ok("/recall", **omar, query="zebra", budget_bytes=20, session_id="budget")

    expected = {
        "read": [far],
        "search": [near],
        "block": [near],
        "get": [value],
        "list": [value],
        "query": [value],
        "state": [lesson, traits],
        "docs": [lesson],
        "recall": [lesson, value],
        "budget": [near],
    }
    assert await shown(company) == sorted(
        (session, "omar", change["id"]) for session, all in expected.items() for change in all
    )


async def test_a_read_writes_only_what_is_new_to_a_named_session(company, host):
    shelf = Shelf(host, user_id="omar")
    first = await shelf.save("plan", "One.")
    before = await stable_dump(company)
    await shelf.block()
    assert await stable_dump(company) == before

    await asyncio.gather(*(shelf.block(session_id="s") for _ in range(6)))
    recorded = await stable_dump(company)
    await shelf.search("one", session_id="s")
    assert await stable_dump(company) == recorded
    assert await shown(company) == [("s", "omar", first["id"])]

    second = await shelf.save("plan", "Two.")
    await shelf.block(session_id="s")
    await shelf.but(agent_id="auditor").block(session_id="s")
    assert [ref for *_, ref in await shown(company)] == [first["id"], second["id"], second["id"]]


async def test_they_belong_to_the_sessions_user(company, host):
    await Shelf(host).save("plan")
    reader = await company.key("erin", "memory_read")
    await host.ok("/learners/sessions", scope=SHARED, user_id="omar", session_id="joined")

    await Shelf(host).block(session_id="joined")
    await Shelf(host).block(session_id="nobodys")
    await Shelf(reader).block(session_id="joined")

    assert {row[:2] for row in await shown(company)} == {
        ("joined", "omar"),
        ("nobodys", None),
        ("joined", "erin"),
    }


async def test_someone_who_only_read_is_exported_and_forgotten(running, company, host):
    note = await Shelf(host).save("plan")
    theirs = Shelf(host, user_id="only-a-reader")
    await theirs.block(session_id="their-session")

    lines, counts = await export(company, "only-a-reader")
    assert counts["exposures"] == 1
    assert any(note["id"] in str(line) for line in lines if line["table"] == "exposures")

    assert (await forget(company, "only-a-reader"))["deleted"]["exposures"] == 1
    assert len((await theirs.block(session_id="their-session"))["shown"]) == 1
    assert await tables_holding(running, company, "only-a-reader") == set()
    assert await tables_holding(running, company, "their-session") == set()


async def test_they_are_recorded_under_a_freeze(company, host):
    note = await Shelf(host).save("plan")
    await company.admin.ok("/company/freezes", target={"type": "company"}, mode="frozen")
    await Shelf(host, user_id="omar").block(session_id="s")
    assert await shown(company) == [("s", "omar", note["id"])]


async def test_each_write_of_a_note_records_its_session(host):
    shelf = Shelf(host)
    saved = await shelf.save("plan", "One.", session_id="a", request_id="r")
    patched = await shelf.patch("plan", "One", "Two", session_id="b")
    deleted = await shelf.forget("plan", session_id="c")
    assert [each["session_id"] for each in (saved, patched, deleted)] == ["a", "b", "c"]
    assert await shelf.save("plan", "One.", session_id="after-a-restart", request_id="r") == saved


@pytest.mark.parametrize("session_id", [" ", "a\x00b", "x" * 513])
async def test_a_bad_session_id_is_refused(host, session_id):
    refused(await Shelf(host).post("block", session_id=session_id), 400, naming="session_id")
