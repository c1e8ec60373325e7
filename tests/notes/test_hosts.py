"""A host sees and changes only those of a person's notes that its own projects wrote."""

import random
import runpy
from pathlib import Path

import pytest

from app.search import by_words
from app.store.migrating import text
from app.store.recomputing import compute_marked
from app.wiring import SCHEMA
from tests.images.support import dump, restore
from tests.support.api import EVERY_SCOPE, SHARED, refused, succeeded
from tests.support.learners import Learning
from tests.support.migrations import migration
from tests.support.notes import Shelf
from tests.support.snapshots import roll_back, take

HOST = ("memory_read", "memory_write", "memory_review", "memory_checkpoint", "learner_host")
PAY, MARKETING = (SHARED | {"project_id": project} for project in ("pay", "marketing"))


@pytest.fixture
async def pay(company):
    """Bob's own key, at work in the project that the host is not given."""
    return Shelf(await company.key("bob"), "user", "pay")


@pytest.fixture
async def host(company):
    engine = await company.key("engine", *HOST, grants=[MARKETING])
    return Shelf(engine, "user", "marketing", user_id="bob")


async def seen(shelf):
    """The names of the notes, on which the block, a search and reads must agree."""
    block = await shelf.block()
    names = [each["name"] for each in block["shown"]]
    assert block["omitted"] == 0
    assert sorted(await shelf.search("text", limit=50)) == names
    for name in ("tone", "salary"):
        response = await shelf.post("read", name=name)
        assert response.status_code == (200 if name in names else 404)
    return names


async def history(host):
    changes = await Learning(host.client, MARKETING).pages("/changes/query")
    return [change["id"] for change in reversed(changes)]


async def agent_rollback(host, snapshot, **members):
    path, named = "/learners/snapshots/rollback", {"snapshot_id": snapshot["id"]}
    return (await host.client.ok(path, scope=MARKETING, **named, **members))["rollback"]


async def test_a_note_from_another_project_is_neither_seen_nor_changed(pay, host):
    change = await pay.save("salary", "Secret text.")
    note = await pay.read("salary")
    await host.save("tone")

    assert await seen(host) == ["tone"]
    assert "salary" not in (await host.block(budget_bytes=256))["text"]
    for if_hash in (None, "", note["hash"]):
        response = await host.post("save", name="salary", content="Mine.", if_hash=if_hash)
        refused(response, 403, "forbidden", naming="choose another name")
    refused(await host.post("patch", name="salary", old_text="Secret", new_text="x"), 404)
    refused(await host.post("forget", name="salary"), 404)
    refused(await host.decide(change, "reverted"), 404)

    assert await pay.read("salary") == note
    for user_id in (None, "bob"):
        assert await seen(pay.but(project_id="marketing", user_id=user_id)) == ["salary", "tone"]


async def test_a_key_covers_a_project_by_the_shared_scope_of_any_agent(company, pay, host):
    await pay.save("salary")

    def policy(*ids):
        return {"scope_policy": EVERY_SCOPE | {"projects": {"mode": "only", "ids": ids}}}

    for authority, names in [
        ({"grants": [MARKETING, PAY | {"agent_id": "another"}]}, ["salary"]),
        ({"grants": [MARKETING, PAY | {"visibility": "private"}]}, []),
        ({"grants": [MARKETING, PAY | {"mission_id": "audit"}]}, []),
        (policy("marketing", "pay"), ["salary"]),
        (policy("marketing"), []),
    ]:
        assert await seen(host.but(client=await company.key("e", *HOST, **authority))) == names


async def test_a_note_from_two_projects_needs_both_until_one_is_undone(company, pay, host):
    first = await host.save("tone", "Plain text.")
    waiting = await Shelf(await company.key("bob", "memory_write"), "user", "pay").save("tone")
    succeeded(await pay.decide(waiting, "rejected"))
    assert await seen(host) == ["tone"]

    added = await pay.patch("tone", "Plain", "Secret")
    later = await pay.but(project_id="marketing").patch("tone", ".", "!")
    payroll = host.but(client=await company.key("e", *HOST, grants=[PAY]), project_id="pay")
    both = host.but(client=await company.key("e", *HOST, grants=[PAY, MARKETING]))
    assert [await seen(each) for each in (host, payroll, both)] == [[], [], ["tone"]]
    assert await history(host) == [first["id"]]
    learning = Learning(host.client, MARKETING, "bob")
    refused(await learning.post("/changes/read", change_id=later["id"]), 404)
    for deciding in (host, learning):
        refused(await deciding.decide(later, "kept"), 404)
        refused(await deciding.decide(first, "reverted"), 403)

    for change in (later, added):
        succeeded(await pay.decide(change, "reverted"))
    assert await seen(host) == ["tone"]
    assert await history(host) == [first["id"]]


async def test_a_waiting_patch_does_not_bring_out_what_was_added_meanwhile(company, pay, host):
    await host.save("tone", "Plain text.")
    key = await company.key("engine", "memory_write", "learner_host", grants=[MARKETING])
    asked = {"name": "tone", "old_text": ".", "new_text": "!", "request_id": "turn-1"}
    waiting = (await host.but(client=key).ok("patch", **asked))["change"]
    await pay.patch("tone", "Plain", "Secret")

    refused(await host.decide(waiting, "kept"), 403)
    succeeded(await pay.decide(waiting, "kept"))

    refused(await host.but(client=key).post("patch", **asked), 404)
    assert waiting["id"] not in await history(host)


async def test_a_deleted_name_starts_afresh_and_a_rollback_lends_no_text(company, pay, host):
    await pay.save("salary", "Secret text.")
    snapshot = await take(company)
    await pay.but(project_id="marketing").forget("salary")

    mine = await host.save("salary", "Other text.")
    assert await seen(host) == ["salary"]
    for dry_run in (True, False):
        assert (await agent_rollback(host, snapshot, dry_run=dry_run))["changes"] == []

    (moved,) = (await roll_back(company, snapshot))["changes"]
    assert moved["project_id"] == "marketing"
    assert await seen(host) == []
    assert await history(host) == [mine["id"]]


async def test_a_hosts_rollback_passes_over_what_it_does_not_see(company, pay, host):
    await host.save("tone", "Old text.")
    snapshot = await take(company)
    await host.save("tone", "New text.")
    await host.save("salary", "Plain text.")
    await pay.patch("salary", "Plain", "Secret")

    rollback = await agent_rollback(host, snapshot)

    assert [each["id"] for each in rollback["changes"]] == ["tone"]
    assert (await host.read("tone"))["content"] == "Old text."
    assert (await pay.read("salary"))["content"] == "Secret text."


@pytest.mark.parametrize("large", [False, True])
async def test_hidden_notes_do_not_shape_a_search(monkeypatch, pay, host, large):
    if large:
        monkeypatch.setattr(by_words, "POSTINGS_BUDGET", 10)
    chance, words = random.Random(3), ["ant", "bee", "cat", "dog", "eel"]
    for number in range(20, 30):
        await host.save(f"note-{number}", " ".join(chance.choices(words, k=chance.randint(1, 9))))
    absent = " ".join(f"x{number}" for number in range(200))
    queries = ["ant bee", "cat eel ant", "dog bee", "secret", f"ant dog {absent}"]

    async def answers():
        return [await host.ok("search", query=query, limit=9) for query in queries]

    alone = await answers()
    for number in range(10):
        await pay.save(f"secret-{number}", f"{'ant dog ' * 100} {absent}")

    assert await answers() == alone


async def test_an_image_keeps_who_sees_what(running, fresh, company, pay, host, tmp_path):
    await pay.save("salary")
    await host.save("tone")
    image = await dump(running, company, tmp_path / "image")

    async with fresh.running() as target:
        await restore(target, company, image)
        assert await seen(host.but(client=host.client.through(target.http))) == ["tone"]


async def test_the_migration_works_it_out_for_notes_that_are_already_stored(fresh):
    (script,) = Path(__file__).parents[2].glob("alembic/versions/*_note_sight.py")

    def undo_and_migrate(op):
        for table in ("note_facts", "note_sections", "note_steps", "note_projects"):
            op.drop_table(table)
        op.create_table("note_sizes", text("name"))
        runpy.run_path(str(script))["upgrade"]()
        compute_marked(op.get_bind(), SCHEMA)

    async with fresh.running() as running, running.company() as company:
        pay = Shelf(await company.key("bob"), "user", "pay")
        engine = await company.key("engine", *HOST, grants=[MARKETING])
        host = Shelf(engine, "user", "marketing", user_id="bob")
        for name in ("salary", "tone"):
            await host.save(name, "# Plain text")
        await pay.patch("salary", "Plain", "Secret")

        await running.store.administer(migration(undo_and_migrate))

        assert await seen(host) == ["tone"]
        assert "#### Secret text" in (await pay.block())["text"]
