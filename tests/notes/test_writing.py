"""Saving, patching and forgetting, and the verdicts on them."""

import asyncio
import hashlib

import pytest

from app.notes import service
from tests.support.api import refused, succeeded
from tests.support.documented import DOCS, run_page
from tests.support.stored import unchanged


async def test_a_save_awaits_approval_and_then_can_be_read(asking, project):
    content, meta = "# Steps\r\n\tClose the books. ", {"description": "Month end"}
    change = await asking.save("month-end", content, meta=meta)

    assert (change["verdict"], change["kind"], change["shelf"]) == ("pending", "note", "project")
    assert (change["project_id"], change["agent_id"]) == ("billing", "clerk")
    assert (change["subject"], change["before"]) == ("month-end", None)
    assert change["after"] == {"content": content, "meta": meta}
    refused(await asking.post("read", name="month-end"), 404, naming="awaits approval")
    assert await asking.search("books") == []
    refused(await asking.decide(change, "kept"), 403, naming="memory_review")

    kept = succeeded(await project.decide(change, "kept"))["change"]

    assert await asking.read("month-end") == {
        "shelf": "project",
        "name": "month-end",
        "content": content,
        "meta": meta,
        "hash": "sha256:" + hashlib.sha256(content.encode()).hexdigest(),
        "updated_at_millis": kept["history"][0]["at_millis"],
    }


async def test_omitted_meta_stays_and_empty_meta_clears(project):
    await project.save("plan", "One.", meta={"owner": "Dana"})

    await project.save("plan", "Two.")
    await project.patch("plan", "Two", "Three")
    assert (await project.read("plan"))["meta"] == {"owner": "Dana"}

    await project.save("plan", "Four.", meta={})
    assert (await project.read("plan"))["meta"] == {}
    assert await project.search("dana") == []


async def test_if_hash_guards_a_save(company, project):
    await project.save("plan", "One.", if_hash="")
    stale = (await project.read("plan"))["hash"]
    await project.save("plan", "Two.", if_hash=stale)

    async with unchanged(company):
        for name, if_hash, advice in [
            ("plan", "", "already exists"),
            ("plan", stale, "changed since"),
            ("other", stale, "no such note"),
        ]:
            response = await project.post("save", name=name, content="Three.", if_hash=if_hash)
            refused(response, 409, "revision_conflict", naming=advice)


async def test_of_racing_saves_of_a_new_note_one_wins(project):
    saves = (project.post("save", name="plan", content=f"{n}", if_hash="") for n in range(8))
    statuses = [response.status_code for response in await asyncio.gather(*saves)]

    assert sorted(statuses) == [200] + [409] * 7
    assert (await project.read("plan"))["content"] == str(statuses.index(200))


async def test_a_pending_save_does_not_overwrite_a_later_one(asking, project):
    change = await asking.save("plan", "Asked first.")
    await project.save("plan", "Kept first.")

    refused(await project.decide(change, "kept"), 409, "revision_conflict")
    assert (await project.read("plan"))["content"] == "Kept first."


@pytest.mark.parametrize("kept_at_once", [True, False])
async def test_twenty_concurrent_patches_all_survive(asking, project, kept_at_once):
    await project.save("list", "".join(f"- [{n}] open\n" for n in range(20)))
    shelf = project if kept_at_once else asking

    patches = (shelf.patch("list", f"[{n}] open", f"[{n}] done") for n in range(20))
    changes = await asyncio.gather(*patches)
    assert {change["verdict"] for change in changes} == {"kept" if kept_at_once else "pending"}
    for response in await asyncio.gather(*(project.decide(each, "kept") for each in changes)):
        succeeded(response)

    assert (await project.read("list"))["content"] == "".join(f"- [{n}] done\n" for n in range(20))


async def test_a_bad_patch_says_how_to_correct_it(company, project):
    await project.save("plan", "aaa b")

    async with unchanged(company):
        for old_text, new_text, status, advice in [
            ("aa", "x", 409, "occurs 2 times; add some of the text around it"),
            ("B", "x", 409, "occurs 0 times; read the note again"),
            ("", "x", 400, "old_text: must not be empty"),
            ("aaa b", "", 400, "forget the note instead"),
            ("b", "é" * 2047, 400, "would have 4098 bytes"),
        ]:
            edit = {"old_text": old_text, "new_text": new_text}
            refused(await project.post("patch", name="plan", **edit), status, naming=advice)


async def test_a_patch_kept_late_records_what_it_did_and_can_be_reverted(asking, project):
    await project.save("plan", "red green")
    change = await asking.patch("plan", "red", "pink")
    await project.patch("plan", "green", "blue")

    kept = succeeded(await project.decide(change, "kept"))["change"]
    assert (kept["before"]["content"], kept["after"]["content"]) == ("red blue", "pink blue")

    succeeded(await project.decide(change, "reverted"))
    assert (await project.read("plan"))["content"] == "red blue"


async def test_a_patch_that_no_longer_applies_stays_pending(asking, project):
    await project.save("plan", "red green")
    change = await asking.patch("plan", "red", "pink")

    await project.patch("plan", "green", "red")
    refused(await project.decide(change, "kept"), 409, naming="occurs 2 times")
    await project.forget("plan")
    refused(await project.decide(change, "kept"), 409, naming="forgotten meanwhile")

    succeeded(await project.decide(change, "rejected"))


async def test_a_forget_asks_and_can_be_reverted(asking, project):
    await project.save("plan", "Ship it.", meta={"owner": "Dana"})
    change = await asking.forget("plan")
    assert await project.search("ship") == ["plan"]

    succeeded(await project.decide(change, "kept"))
    assert await project.search("ship") == []
    for verb, edit in [("read", {}), ("forget", {}), ("patch", {"old_text": "S", "new_text": ""})]:
        refused(await project.post(verb, name="plan", **edit), 404, "record_not_found")

    succeeded(await project.decide(change, "reverted"))
    assert await project.search("dana") == ["plan"]


async def test_a_repeated_request_makes_no_second_change(company, project):
    await project.save("plan", "a")
    first = await project.patch("plan", "a", "aa", request_id="turn-1")

    async with unchanged(company):
        assert await project.patch("plan", "a", "aa", request_id="turn-1") == first
        other = await project.post("forget", name="plan", request_id="turn-1")
        refused(other, 409, "idempotency_conflict")


async def test_a_full_shelf_takes_no_new_note_by_any_way(asking, project, own, monkeypatch):
    monkeypatch.setattr(service, "SHELF_CAPACITY", 2)
    await project.save("gone")
    forgotten = await project.forget("gone")
    await project.save("one")
    pending = await asking.save("late")
    await project.save("two")

    for response in [
        await asking.post("save", name="three", content="Text."),
        await project.decide(pending, "kept"),
        await project.decide(forgotten, "reverted"),
    ]:
        refused(response, 409, "invalid_state", naming="full, with 2 notes; forget one")
    await project.save("two", "Replaced.")
    await own.save("three")
    await project.forget("one")
    succeeded(await project.decide(pending, "kept"))


async def test_a_bad_save_names_its_field(company, project):
    bad_names = ["Deploy Steps", "a_b", "-a", "a-", "a--b", "../a", "a\n", "é"]
    async with unchanged(company):
        for members, naming in [
            *(({"name": name}, "name: ") for name in [*bad_names, "", "a" * 65, "a\x00"]),
            ({"name": "My Note"}, "as in `deploy-steps`"),
            ({"content": ""}, "content: must not be empty"),
            ({"content": "é" * 2048 + "x"}, "4096"),
            ({"content": "cut \ud83d"}, "surrogate"),
            ({"meta": {"Bad Key": "x"}}, "meta"),
            ({"meta": {"key": "two\u2028lines"}}, "`key` must be a single line"),
            ({"meta": {"a": "x" * 512, "b": "x" * 511}}, "1024 bytes in all"),
            ({"meta": {"count": 1}}, "meta.count"),
            ({"if_hash": "abc"}, "if_hash"),
            ({"shelf": "team"}, "shelf"),
        ]:
            response = await project.post("save", **{"name": "a", "content": "x"} | members)
            refused(response, 400, "invalid_request", naming=naming)


async def test_the_manual_runs(company):
    key = await company.key("dana", "memory_read", "memory_write", "memory_review")

    *_, found, block = await run_page("notes.md", key)

    assert [note["content"] for note in found["notes"]] == [
        "Close the books on the second working day."
    ]
    assert block["block"]["text"] in (DOCS / "notes.md").read_text()
