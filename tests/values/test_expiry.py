import asyncio

import pytest

from app.memory.documents import DOCUMENTS
from app.memory.expiry import EXPIRIES
from app.values.expiring import erase_expired
from tests.erasure.support import files_holding
from tests.images.support import dump, load
from tests.support import snapshots
from tests.support.api import refused, succeeded
from tests.support.stored import unchanged
from tests.support.values import HOUR, Values, written

BRIEF = {"ttl_millis": HOUR}


async def holds(company, text):
    return text in repr(await company.dump())


def decide(company, change, verdict):
    return company.admin.post("/company/changes/decide", change_id=change["id"], verdict=verdict)


async def test_an_expired_value_is_absent_at_once(company, agent, ana, earlier):
    with earlier(2 * HOUR):
        await ana.put("k", {}, ["gone"], **BRIEF)
        await ana.put("k", {}, ["stays"], ttl_millis=3 * HOUR)
        assert await ana.get("k", ["gone"]) == {}

    assert await ana.get("k", ["gone"], renew=True) is None
    assert await ana.put("k", None, ["gone"]) is None
    for owner, members in [(ana, {}), (agent, {"all_users": True})]:
        assert [item["ttl_millis"] for item in await owner.search(**members)] == [3 * HOUR]
        assert await owner.namespaces(**members) == [["stays"]]
    assert len(await company.admin.pages("/company/memory/query", table="values")) == 1


async def test_an_administrator_sees_each_expiry_and_counts_what_is_left(
    company, ana, ben, earlier
):
    with earlier(2 * HOUR):
        await ana.put("gone", {}, **BRIEF)
        await ana.of("cy").put("gone", {}, **BRIEF)
    await ana.put("k", {}, **BRIEF)
    await ana.put("other", {}, ttl_millis=2 * HOUR)
    await ben.put("k", {})

    listed = await company.admin.pages("/company/memory/query", table="values")
    assert {
        (each["user_id"], each["body"]["key"]): each["expires_at_millis"]
        - each["updated_at_millis"]
        for each in listed
        if "expires_at_millis" in each
    } == {("ana", "k"): HOUR, ("ana", "other"): 2 * HOUR}
    people = await company.admin.pages("/company/learners/query", count_values=True, limit=2)
    assert {each["user_id"]: each["values"] for each in people} == {"ana": 2, "ben": 1, "cy": 0}


async def test_its_text_leaves_the_database_with_its_history(company, ana, asking, earlier):
    with earlier(2 * HOUR):
        await ana.put("secret-key", {"v": "secret-1"})
        await ana.put("secret-key", {"v": "secret-2"}, **BRIEF)
        await asking.put("secret-key", {"v": "secret-3"})
        await ana.put("deleted", {"v": "secret-4"}, **BRIEF)
        await ana.put("deleted", None)
        await ana.write(*(written(str(n), {"v": "secret"}, **BRIEF) for n in range(60)))
    await ana.put("spared", {}, **BRIEF)

    assert await erase_expired(company.store)

    assert not await holds(company, "secret")
    assert await ana.keys() == ["spared"]
    assert await company.admin.pages("/company/changes/query", verdict="pending") == []
    tombstones = succeeded(await company.admin.get("/company/tombstones"))["tombstones"]
    assert tombstones["redacted_changes"] == []
    async with unchanged(company):
        assert not await erase_expired(company.store)


async def test_a_read_or_an_equal_write_renews_it_with_no_change(company, agent, ana, earlier):
    keys = ["read", "searched", "rewritten", "only-read"]
    with earlier(HOUR * 3 // 2):
        await ana.write(*(written(key, {"k": key}, **BRIEF) for key in keys))
    with earlier(HOUR * 3 // 4):
        await ana.get("read", renew=True)
        await agent.search(all_users=True, filter={"k": "searched"}, renew=True)
        await ana.put("rewritten", {"k": "rewritten"}, **BRIEF)
        await ana.get("only-read")

    await erase_expired(company.store)

    assert await ana.keys() == keys[2::-1]
    assert len(await company.admin.pages("/company/changes/query")) == len(keys)


async def test_a_write_without_a_time_to_live_ends_it_once_it_is_kept(
    company, ana, asking, earlier
):
    with earlier(2 * HOUR):
        await ana.write(*(written(key, {}, **BRIEF) for key in ("direct", "kept", "pending")))
        await ana.put("direct", {})
        kept, _ = await asking.write(written("kept", {}), written("pending", {}))
        succeeded(await decide(company, kept, "kept"))
        await ana.put("lasting", {})
        await asking.put("lasting", {}, **BRIEF)
        succeeded(await decide(company, await ana.put("direct", {}, **BRIEF), "reverted"))

    await erase_expired(company.store)

    assert sorted(await ana.keys()) == ["direct", "kept", "lasting"]


@pytest.mark.parametrize("keep", [True, False])
async def test_a_write_over_an_expired_value_starts_afresh(company, ana, earlier, keep):
    with earlier(2 * HOUR):
        await ana.put("k", {"v": "secret"}, **BRIEF)

    (change,) = await ana.write(written("k", {"v": "new"}, expected_version=0), keep=keep)
    await erase_expired(company.store)
    succeeded(await decide(company, change, "kept"))

    item = await ana.item("k")
    assert (change["before"], item["value"], item["version"]) == (None, {"v": "new"}, 1)
    assert item["created_at_millis"] >= change["created_at_millis"]
    assert not await holds(company, "secret")


async def test_no_verdict_or_rollback_brings_it_back(company, ana, asking, earlier):
    with earlier(2 * HOUR):
        await ana.put("k", {"v": "secret-1"}, **BRIEF)
        snapshot = await snapshots.take(company)
        last = await ana.put("k", {"v": "secret-2"}, **BRIEF)
        pending = await asking.put("k", {"v": "secret-3"})

    refused(await decide(company, last, "reverted"), 409, "invalid_state", naming="expired")
    refused(await decide(company, pending, "kept"), 409, "invalid_state", naming="expired")
    assert (await snapshots.roll_back(company, snapshot))["changes"] == []
    assert not await holds(company, "secret")


async def test_a_value_that_a_rollback_restores_expires_again(company, ana, earlier):
    with earlier(2 * HOUR):
        await ana.put("k", {"v": 1}, **BRIEF)
        snapshot = await snapshots.take(company)
        await ana.put("k", {"v": 2})
        await snapshots.roll_back(company, snapshot)
        assert await ana.get("k") == {"v": 1}

    assert await ana.get("k") is None


async def test_loading_an_image_erases_what_has_expired_since(
    running, company, ana, fresh, tmp_path, earlier
):
    with earlier(HOUR * 3 // 2):
        await ana.write(written("a", {"v": "secret"}, **BRIEF), written("renewed", {}, **BRIEF))
    with earlier(HOUR * 3 // 4):
        await ana.get("renewed", renew=True)
        image = await dump(running, company, tmp_path / "acme.image")

    await load(fresh, image)

    async with fresh.running() as target:
        loaded = await target.tenant(company.id, company.admin)
        assert not await holds(loaded, "secret")
        assert await Values(ana.client.through(target.http), "ana").keys() == ["renewed"]
        assert (await loaded.verify()).problems == []


async def test_damage_neither_erases_a_value_nor_keeps_the_others(company, ana, earlier, caplog):
    await ana.put("hurried", {"v": "whole"}, **BRIEF)
    (hurried,) = await company.rows(EXPIRIES)
    await company.alter(EXPIRIES, hurried, expires_at=1)
    with earlier(2 * HOUR):
        await ana.put("due", {"v": "secret"}, **BRIEF)

    await erase_expired(company.store)

    assert [row.id for row in await company.rows(DOCUMENTS)] == [hurried.id]
    assert not await holds(company, "secret")
    assert "is not erased" in caplog.text


async def test_the_service_erases_them_by_itself(fresh):
    deployment = fresh.configured(heartbeat_seconds=0.05)
    async with deployment.running() as running, running.company() as company:
        await Values(await company.key()).put("k", {"v": "a-brief-secret"}, ttl_millis=1)

        async def is_stored():
            return await holds(company, "a-brief-secret") or files_holding(fresh, "a-brief-secret")

        async with asyncio.timeout(60):
            while await is_stored():
                await asyncio.sleep(0.05)
