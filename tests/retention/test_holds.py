"""Nothing that a legal hold covers is erased, by any road."""

import asyncio
from functools import partial

import pytest

from app.core.errors import LegalHold
from app.images.deleting import delete_company
from app.images.restoring import apply_tombstones
from app.store.erasure import ageing, rewrite
from app.values.expiring import Swept, sweep_expired
from tests.erasure.support import FORGET, REDACT, find, forget, learn, say, stable_dump, summarise
from tests.images.support import dump, restore, save_tombstones
from tests.retention.support import DAY
from tests.support import snapshots
from tests.support.api import SHARED, refused
from tests.support.learners import Learning
from tests.support.notes import Shelf
from tests.support.retention import hold, holds, release, rule, set_rules, stores, target_of
from tests.support.values import HOUR, Values

CHAT = {"project_id": "billing", "agent_id": "clerk", "thread": "chat"}
COVERING = [{}, {"project_id": "billing"}, {"user_id": "ana"}]
covering = pytest.mark.parametrize("names", COVERING, ids=lambda names: target_of(**names)["type"])


async def is_refused(company, placed, path, **members):
    refused(await company.admin.post(path, **members), 409, "legal_hold", naming=placed["id"])


@covering
async def test_it_refuses_every_erasure_until_it_is_released(running, company, dana, names):
    change = await learn(dana, "ana", "tone", "zq-lesson")
    await say(dana, "ana", "chat", "zq-message")
    placed = await hold(company, **names)
    before = await stable_dump(company)

    for dry_run in (True, False):
        for project_id in (None, "billing"):
            person = {"user_id": "ana", "project_id": project_id}
            await is_refused(company, placed, FORGET, **person, dry_run=dry_run)
        await is_refused(company, placed, REDACT, change_id=change["id"], dry_run=dry_run)
        await is_refused(company, placed, REDACT, thread=CHAT, dry_run=dry_run)
    with pytest.raises(LegalHold, match=placed["id"]):
        await running.store.delete_company(company.id)
    assert await stable_dump(company) == before

    await learn(dana, "ana", "tone", "Agents go on working.")
    assert [await release(company, placed), await release(company, placed)] == [True, False]
    await forget(company, "ana")
    assert not await stores(company, "zq-")
    assert not await stores(company, "'ana'")


async def test_what_it_does_not_cover_is_erased(company, dana):
    await say(dana, "ana", "chat", "zq-ana")
    await say(dana, "ben", "chat", "zq-ben")
    await Learning(dana, SHARED | {"project_id": "legal"}, "cy").kept(after="zq-legal")
    await learn(dana, "cy", "tone", "zq-billing")
    await hold(company, user_id="ana")
    on_project = await hold(company, project_id="legal")

    await forget(company, "ben")
    await is_refused(company, on_project, FORGET, user_id="cy", project_id=None)
    await forget(company, "cy", "billing")

    found = [await stores(company, f"zq-{each}") for each in ("ana", "legal", "ben", "billing")]
    assert found == [True, True, False, False]


async def test_it_covers_what_is_about_its_target_on_other_chains(company, dana):
    await say(dana, "ana", "chat", "Hello.")
    await say(dana, "ben", "chat", "Hello.")
    await summarise(dana, "chat", "Both said hello.", 2)
    for_ana = await Shelf(dana, user_id="ana").save("hours")
    await Shelf(dana, "user", project_id="legal", user_id="cy").save("own")
    on_ana, on_project = await hold(company, user_id="ana"), await hold(company, project_id="legal")

    await is_refused(company, on_ana, FORGET, user_id="ben", project_id=None)
    await is_refused(company, on_ana, REDACT, change_id=for_ana["id"])
    await is_refused(company, on_project, FORGET, user_id="cy", project_id=None)


async def test_a_forget_can_be_repeated_and_a_key_revoked_under_a_hold(company, dana):
    await say(dana, "ana", "chat", "Hello.")
    first = await forget(company, "ana")
    await hold(company)

    assert (await forget(company, "ana"))["id"] == first["id"]
    await company.admin.ok(f"/credentials/{dana.credential['id']}/revoke", expected_revision=1)


async def test_holds_are_listed_and_each_must_be_released(company, dana):
    await say(dana, "ana", "chat", "Hello.")
    first, second = [await hold(company, reason, user_id="ana") for reason in ("One", "Two")]

    assert await hold(company, "One", user_id="ana") == first
    assert await holds(company) == [second, first]
    assert (first["target"], first["reason"]) == ({"type": "user", "user_id": "ana"}, "One")
    await release(company, first)
    assert await holds(company) == [second]
    await is_refused(company, second, FORGET, user_id="ana", project_id=None)


async def test_bad_requests(company, dana):
    await say(dana, "ana", "chat", "Hello.")
    await forget(company, "gone")

    async def place(target, reason="Claim"):
        return await company.admin.post("/company/holds", target=target, reason=reason)

    refused(await place({"type": "agent", "agent_id": "clerk"}), 400, naming="target")
    refused(await place({"type": "user"}), 400, naming="target.user_id")
    refused(await place(target_of(), " "), 400, naming="reason")
    refused(await place(target_of("Ana")), 409, "near_match")
    refused(await place(target_of("gone")), 410, "user_forgotten")
    refused(await company.admin.post("/company/holds/release", hold_id="none"), 404)
    assert await holds(company) == []


@covering
async def test_expiry_passes_over_it_and_serves_nothing(company, dana, earlier, names):
    ana = Values(dana, "ana")
    with earlier(2 * HOUR):
        await ana.put("k", {"v": "zq-first"})
        snapshot = await snapshots.take(company)
        await ana.put("k", {"v": "zq-brief"}, ttl_millis=HOUR)
    placed = await hold(company, **names)

    assert await sweep_expired(company.store) == Swept(due=0, held=1)
    await snapshots.roll_back(company, snapshot)
    assert await ana.get("k") is None
    assert await stores(company, "zq-brief")

    await release(company, placed)
    assert await sweep_expired(company.store) == Swept(due=1, held=0)
    assert not await stores(company, "zq-")


async def test_a_refused_deletion_keeps_the_images(imaging):
    async with imaging.company() as company:
        await snapshots.take(company, persist=True)
        placed = await hold(company, user_id="ana")
        directory = imaging.store.settings.image_dir
        files = sorted(directory.rglob("*"))

        with pytest.raises(LegalHold):
            await delete_company(imaging.store, company.id)

        assert sorted(directory.rglob("*")) == files
        assert any(placed["id"].encode() in each.read_bytes() for each in files if each.is_file())


async def test_a_hold_and_an_erasure_that_race_take_turns(company, dana):
    users = [f"user-{number}" for number in range(8)]
    for user in users:
        await say(dana, user, user, f"zq-{user}")

    async def race(number, user):
        calls = [
            company.admin.post("/company/holds", target=target_of(user), reason="Claim"),
            company.admin.post(FORGET, user_id=user, project_id=None),
        ]
        order = 1 if number % 2 else -1
        return [each.status_code for each in await asyncio.gather(*calls[::order])][::order]

    for number, user in enumerate(users):
        statuses = await race(number, user)
        assert statuses == ([200, 409] if await stores(company, f"zq-{user}") else [410, 200])


@pytest.mark.parametrize("road", ["text", "thread", "change", "retention", "expiry"])
async def test_what_is_there_once_a_hold_is_answered_stays_whatever_was_under_way(
    company, dana, earlier, monkeypatch, road
):
    monkeypatch.setattr(rewrite, "KEYS_AT_ONCE", 1)
    monkeypatch.setattr(rewrite, "PIECE_ROWS", 1)
    monkeypatch.setattr(ageing, "_ROWS_AT_ONCE", 1)
    await set_rules(company, *map(rule, ("messages", "history", "documents")))

    async def stored():
        return {repr(item) for item in await find(company, "zq-old", limit=100)}

    for head_start in range(3):
        user = f"user-{head_start}"
        with earlier(40 * DAY):
            await say(dana, user, user, "zq-old", "zq-old")
            change = await learn(dana, user, "tone", "zq-old")
            await Values(dana, user).put("k", {"v": "zq-old"}, ttl_millis=HOUR)
        post = company.admin.post
        erasure = {
            "text": partial(post, REDACT, text="zq-old"),
            "thread": partial(post, REDACT, thread=CHAT | {"thread": user}),
            "change": partial(post, REDACT, change_id=change["id"]),
            "retention": partial(post, "/company/retention/run"),
            "expiry": partial(sweep_expired, company.store),
        }[road]
        async with asyncio.TaskGroup() as others:
            others.create_task(erasure())
            for _ in range(head_start):
                await say(dana, user, user, "An agent goes on.")
            placed = await hold(company, user_id=user)
            held = {each for each in await stored() if user in each}

        assert held <= await stored()
        await release(company, placed)


async def test_holds_outlive_a_restore(running, company, dana, target, tmp_path):
    for user in ("ana", "ben", "cy"):
        await say(dana, user, user, f"zq-{user}")
    in_image, released = await hold(company, user_id="ana"), await hold(company, user_id="ben")
    image = await dump(running, company, tmp_path / "image")
    await release(company, released)
    await forget(company, "ben")
    on_cy, on_newcomer = [await hold(company, user_id=user) for user in ("cy", "newcomer")]
    on_all = await hold(company, "zq-reason")
    file = await save_tombstones(company, tmp_path / "tombstones")

    copy = await restore(target, company, image, tombstone_file=file)

    assert not any(name in file.read_text() for name in ("newcomer", "zq-reason"))
    assert not await stores(copy, "zq-ben")
    assert [(each["id"], each["target"]["type"]) for each in await holds(copy)] == [
        (on_all["id"], "company"),
        (on_newcomer["id"], "unnamed"),
        (on_cy["id"], "user"),
        (in_image["id"], "user"),
    ]
    assert (await save_tombstones(copy, tmp_path / "again")).read_text() == file.read_text()
    await release(copy, on_all)
    await say(dana.through(target.http), "newcomer", "chat", "Hello.")
    await is_refused(copy, on_newcomer, FORGET, user_id="newcomer", project_id=None)
    assert (await copy.verify()).problems == []


async def test_a_file_from_another_copy_cannot_erase_what_this_one_holds(
    running, company, dana, target, tmp_path
):
    await say(dana, "ana", "chat", "zq-ana")
    copy = await restore(target, company, await dump(running, company, tmp_path / "image"))
    await forget(copy, "ana")
    file = await save_tombstones(copy, tmp_path / "tombstones")
    placed = await hold(company, user_id="ana")

    with pytest.raises(LegalHold, match=placed["id"]):
        await apply_tombstones(running.store.settings, company.store, file)
    assert await stores(company, "zq-ana")
