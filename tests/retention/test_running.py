"""Runs among other things: the heartbeat, writers, holds that arrive, and being cut off."""

import asyncio

import pytest

from app.store.erasure import ageing
from tests.erasure.support import learn, nonzero, say
from tests.retention.support import DAY, cut_off, texts
from tests.support import snapshots
from tests.support.processes import eventually
from tests.support.retention import hold, rule, run, set_rules


@pytest.fixture(autouse=True)
def small_pages(monkeypatch):
    monkeypatch.setattr(ageing, "_ROWS_AT_ONCE", 2)


async def receipts(company):
    return await company.admin.pages("/company/receipts/query")


async def test_the_heartbeat_applies_the_rules(fresh):
    beating = fresh.configured(heartbeat_seconds=0.05)
    async with beating.running() as running, running.company() as company:
        await say(await company.key(), "ana", "chat", "one", "two", "three")
        await set_rules(company, rule("messages", 1 / DAY))

        await eventually(lambda: receipts(company))

        (receipt,) = await receipts(company)
        assert nonzero(receipt["deleted"]) == {"messages": 3}
        assert receipt["actor"] == {"credential_id": None, "account_id": None}
        assert await texts(company) == []


async def test_the_next_receipt_counts_a_run_that_was_cut_off(running, company, dana, earlier):
    with earlier(40 * DAY):
        await say(dana, "ana", "chat", *"abcdefgh")
    await set_rules(company, rule("messages"))

    await cut_off(running, company, after_pages=2)
    assert (await texts(company), await receipts(company)) == (list("efgh"), [])

    done = await run(company)
    assert (done["erased"]["messages"], done["receipt"]["deleted"]["messages"]) == (4, 8)


async def test_nothing_goes_once_a_hold_or_a_longer_rule_is_answered(company, dana, earlier):
    with earlier(40 * DAY):
        await say(dana, "ana", "chat", *map(str, range(90)))
    await set_rules(company, rule("messages"))

    async def stop_a_run_by(stopping):
        count = len(await texts(company))
        under_way = asyncio.create_task(run(company))
        while len(await texts(company)) == count:
            await asyncio.sleep(0)
        await stopping
        left = await texts(company)
        done = await under_way
        assert await texts(company) == left != []
        assert done["receipt"]["deleted"]["messages"] == count - len(left)
        return done

    await stop_a_run_by(set_rules(company, rule("messages", 50)))
    await set_rules(company, rule("messages"))
    done = await stop_a_run_by(hold(company, user_id="ana"))
    assert done["held"]["messages"] == len(await texts(company))


async def test_racing_writers_lose_nothing_that_they_wrote(company, dana, earlier):
    subjects = [f"subject-{number:02}" for number in range(12)]
    with earlier(40 * DAY):
        for subject in subjects:
            await learn(dana, "ana", subject, "old")
            await say(dana, "ana", "chat", "old")
    await set_rules(company, rule("messages"), rule("documents"))

    async def write(some):
        for subject in some:
            await learn(dana, "ana", subject, "new")
            await say(dana, "ana", "chat", "new")

    await asyncio.gather(run(company), run(company), write(subjects[:6]), write(subjects[:5:-1]))

    assert await texts(company) == ["new"] * 12
    assert list((await snapshots.memory(company)).values()) == ["new"] * 12
    assert sum(each["deleted"]["messages"] for each in await receipts(company)) == 12
