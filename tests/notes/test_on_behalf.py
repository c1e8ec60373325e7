"""What a host writes on a project's shelf for a person."""

import uuid

import pytest

from app.memory.tables import CHANGES
from tests.erasure.support import export, files_holding, forget, redact, retained, tables_holding
from tests.images.support import dump, restore, save_tombstones
from tests.support.api import refused, succeeded
from tests.support.notes import Shelf


@pytest.fixture
def bob():
    return f"bob{uuid.uuid4().hex}"


@pytest.fixture
def for_bob(project, bob):
    return project.but(user_id=bob)


async def listed(company, user_id, project_id=None, **members):
    return retained(await forget(company, user_id, project_id, **members), "project_notes")["ids"]


async def test_a_forget_lists_the_changes_and_takes_the_name_out(
    running, company, project, for_bob, bob
):
    for name in ("patched", "deleted", "others"):
        await project.save(name, "Old text.")
    changes = [
        await for_bob.save("saved", request_id="turn-1"),
        await for_bob.patch("patched", "Old", "New"),
        await for_bob.forget("deleted"),
    ]
    ids = [change["id"] for change in changes]
    assert {(each["for_user_id"], each["user_id"]) for each in changes} == {(bob, None)}
    assert await for_bob.save("saved", request_id="turn-1") == changes[0]
    lines, _ = await export(company, bob)
    assert [line["row"] for line in lines if line["table"] == "project_notes"] == changes
    digests = {row.request_digest for row in await company.rows(CHANGES) if row.id in ids}

    assert await listed(company, bob) == ids[::-1]

    assert await tables_holding(running, company, bob) == set()
    assert files_holding(running.deployment, bob) == set()
    assert digests.isdisjoint(row.request_digest for row in await company.rows(CHANGES))
    for response in [
        await for_bob.post("save", name="saved", content="Some text.", request_id="turn-1"),
        await for_bob.post("patch", name="others", old_text="Old", new_text="New"),
        await for_bob.post("forget", name="others"),
        await for_bob.decide(changes[0], "reverted"),
    ]:
        refused(response, 410, "user_forgotten")
    assert set(await project.search("text")) == {"saved", "patched", "others"}
    succeeded(await project.decide(changes[1], "reverted"))


async def test_a_forget_in_one_project_leaves_the_others(company, for_bob, bob):
    here = await for_bob.save("plan")
    elsewhere = for_bob.but(project_id="support")
    await elsewhere.save("plan")

    assert await listed(company, bob, "billing") == [here["id"]]

    refused(await for_bob.post("save", name="plan", content="Text."), 410)
    again = await elsewhere.save("plan")
    assert await listed(company, bob) == [again["id"]]


async def test_redacting_what_is_listed_leaves_none_of_their_words(
    running, company, project, for_bob, bob
):
    words = f"words{uuid.uuid4().hex}"
    asking = for_bob.but(client=await company.key("engine", "memory_write", "learner_host"))
    await for_bob.save("theirs", words)
    await asking.save("theirs", f"{words} again")
    await project.save("others", "Clean.")
    for _ in range(2):
        await asking.save("others", words)

    for change_id in await listed(company, bob):
        await redact(company, change_id=change_id)

    assert await tables_holding(running, company, words) == set()


async def test_an_older_image_comes_up_without_the_name(
    running, fresh, company, for_bob, bob, tmp_path
):
    await for_bob.save("plan")
    image = await dump(running, company, tmp_path / "image")
    await forget(company, bob)
    tombstones = await save_tombstones(company, tmp_path / "tombstones")

    async with fresh.running() as target:
        restored = await restore(target, company, image, tombstone_file=tombstones)
        assert await tables_holding(target, restored, bob) == set()
        assert await Shelf(for_bob.client.through(target.http)).search("plan") == ["plan"]
