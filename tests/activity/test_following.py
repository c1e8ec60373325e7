"""Cursors, waiting and restores."""

import asyncio

import pytest

from app.activity.indexing import progress_of
from app.store import Chain
from app.store.tables.own import LEAVES
from tests.images.support import dump, restore
from tests.support.activity import ACTIVITY, Follower, actions, every_event, following
from tests.support.api import SHARED, refused
from tests.support.learners import Learning


async def test_a_follower_sees_each_write_once_while_many_write(company, dana):
    feed = await following(company.admin, actions=["change.propose"])

    async def write(user_id):
        return [(await Learning(dana, SHARED, user_id).pending())["id"] for _ in range(5)]

    writers = asyncio.gather(*(write(f"user-{nth}") for nth in range(8)))
    events = []
    while not writers.done():
        events += await feed.news(limit=3)
    seen = [event["target"]["id"] for event in events + await feed.news()]

    assert len(seen) == 40
    for written in await writers:
        assert [id for id in seen if id in written] == written


@pytest.mark.postgresql
async def test_a_write_that_commits_late_is_not_missed(company):
    feed = await following(company.admin)
    chain = Chain("a", "billing", "clerk")
    async with company.store.write(None, chain) as slow:
        late = await slow.append(chain, "login")
        await company.key("quick")
        (early,) = await feed.news()

    assert late.id < early["id"]
    assert [event["id"] for event in await feed.news()] == [late.id]


async def test_the_newest_come_first_and_their_pages_end(company):
    for name in "abcd":
        await company.key(name)

    listing = company.admin.ledger.activity.query
    newest = [event.id async for event in listing(limit=2)]
    assert newest[::-1] == [event.id async for event in listing(limit=2, order="oldest")]
    assert len(newest) == 5
    assert (await listing(limit=5).page()).next_cursor is None


async def test_a_reader_waits_for_an_event_that_matches(company, dana):
    feed = await following(company.admin, actions=["change.keep"])
    assert await feed.news(wait_millis=50) == []

    waiting = asyncio.create_task(feed.news(wait_millis=30_000))
    learning = Learning(dana, SHARED, "ana")
    change = await learning.pending()
    await asyncio.sleep(0.5)
    assert not waiting.done()
    await learning.decided(change, "kept")
    assert actions(await waiting) == ["change.keep"]


async def test_a_key_that_is_revoked_while_it_waits_is_told_nothing(company):
    auditor = await company.key("shipper", "company_audit", grants=[])
    cursor = (await following(auditor)).cursor
    asked = {"order": "oldest", "cursor": cursor, "wait_millis": 30_000}
    waiting = asyncio.create_task(auditor.post(ACTIVITY, **asked))
    await asyncio.sleep(0.3)

    await company.admin.ok(f"/credentials/{auditor.credential['id']}/revoke", expected_revision=1)
    refused(await waiting, 401)


async def test_a_cursor_holds_for_one_company_order_and_filter(company, other_company):
    own = {"order": "oldest", "cursor": (await following(company.admin)).cursor}

    refused(await other_company.admin.post(ACTIVITY, **own), 400, naming="another company")
    refused(await company.admin.post(ACTIVITY, **own, agent_id="clerk"), 400, naming="cursor")
    refused(await company.admin.post(ACTIVITY, cursor=own["cursor"]), 400, naming="cursor")
    refused(await company.admin.post(ACTIVITY, wait_millis=1), 400, naming="oldest")


async def test_after_a_restore_the_feed_is_whole_and_older_cursors_are_refused(
    running, company, dana, fresh, tmp_path
):
    await Learning(dana, SHARED, "ana").kept()
    feed = Follower(company.admin)
    events = await feed.news()
    await dump(running, company, tmp_path / "image")

    async with fresh.running() as target:
        restored = await restore(target, company, tmp_path / "image")
        response = await restored.admin.post(ACTIVITY, order="oldest", cursor=feed.cursor)
        refused(response, 400, "invalid_request", naming="restored")
        assert (await every_event(restored.admin))[: len(events)] == events


async def test_a_cursor_is_refused_if_the_history_forked_unannounced(company):
    feed = await following(company.admin)
    (leaf,) = await company.rows(LEAVES)
    await company.alter(LEAVES, leaf, row_id="written after the backup came back")

    response = await company.admin.post(ACTIVITY, order="oldest", cursor=feed.cursor)
    refused(response, 400, naming="restored")


async def test_writes_are_indexed_while_nobody_reads(fresh):
    async def indexed(size):
        async with asyncio.timeout(60):
            while True:
                async with company.store.read() as reader:
                    if (await progress_of(reader)).size == size:
                        return
                await asyncio.sleep(0.02)

    eager = fresh.configured(activity_seconds=0.02)
    async with eager.running() as running, running.company() as company:
        for size in (2, 3):
            await company.key()
            await indexed(size)
