"""Writes that share a transaction must each end as they would have alone."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from app import wiring
from app.core.errors import LearningFrozen, StorageInconsistency, UserForgotten
from app.store import Chain, Learner, convoy
from app.store.declaring import schema_of
from tests.erasure.support import forget
from tests.store.toy import BOOKMARK, BOOKMARKS, Bookmark
from tests.support.processes import eventually


@pytest.fixture
async def running(fresh, monkeypatch):
    monkeypatch.setattr(wiring, "SCHEMA", schema_of([*wiring.DECLARATIONS, BOOKMARK]))
    async with fresh.running() as running:
        await running.store.administer(BOOKMARKS.sql.create)
        yield running


def chain_of(user_id):
    return Chain.of_learner(Learner("billing", "clerk", user_id))


async def nothing(write):
    pass


def save(company, user_id, *, id=None, then=nothing):
    """Gives the connection that its rule was last run on."""

    async def rule(write):
        assert not await write.row(BOOKMARKS, "absent")
        row = Bookmark(id or user_id, "billing", "clerk", user_id, write.now, "remark")
        await write.append(chain_of(user_id), "bookmark", BOOKMARKS.insert(row))
        await then(write)
        return write._connection

    return asyncio.create_task(company.store.write_by(rule, None, chain_of(user_id)))


@asynccontextmanager
async def behind_another(company):
    """The writes that begin within it wait, and leave together when it ends."""
    began, may_end = asyncio.Event(), asyncio.Event()

    async def stall(write):
        began.set()
        await may_end.wait()

    first = save(company, "first", then=stall)
    await began.wait()
    yield
    await asyncio.sleep(0)
    may_end.set()
    await first


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    monkeypatch.setattr(convoy, "LONGEST_WAIT_SECONDS", 600)


async def saved(company):
    return sorted(row.id for row in await company.rows(BOOKMARKS) if row.id != "first")


async def outcomes(tasks):
    return await asyncio.gather(*tasks, return_exceptions=True)


async def test_writes_that_wait_share_one_transaction(company):
    async with behind_another(company):
        tasks = [save(company, name) for name in "abc"]

    assert len(set(await asyncio.gather(*tasks))) == 1
    assert await saved(company) == ["a", "b", "c"]


async def test_each_is_refused_for_its_own_cause_and_leaves_nothing(company):
    await save(company, "gone")
    await forget(company, "gone")
    target = {"type": "learner", **chain_of("cold").learner._asdict()}
    await company.admin.ok("/company/freezes", target=target, mode="frozen")

    async def think_again(write):
        raise LookupError

    async with behind_another(company):
        tasks = [save(company, name) for name in ("a", "gone", "cold", "b")]
        tasks.append(save(company, "fickle", then=think_again))

    a, gone, cold, b, fickle = await outcomes(tasks)
    assert a is b
    assert list(map(type, (gone, cold, fickle))) == [UserForgotten, LearningFrozen, LookupError]
    assert await saved(company) == ["a", "b"]


async def test_one_that_reads_what_it_appended_runs_alone_and_is_stored_once(company):
    async def read_back(write):
        assert await write.row(BOOKMARKS, "curious")

    async with behind_another(company):
        tasks = [save(company, "a"), save(company, "curious", then=read_back), save(company, "b")]

    a, curious, b = await asyncio.gather(*tasks)
    assert a is b is not curious
    assert await saved(company) == ["a", "b", "curious"]


async def test_a_row_that_the_database_refuses_fails_only_its_own_write(company):
    await save(company, "owner", id="taken")
    async with behind_another(company):
        tasks = [save(company, "a"), save(company, "late", id="taken"), save(company, "b")]

    assert isinstance((await outcomes(tasks))[1], StorageInconsistency)
    assert await saved(company) == ["a", "b", "taken"]


async def test_two_on_one_chain_take_turns(company):
    async with behind_another(company):
        tasks = [save(company, "a", id=id) for id in ("one", "two")]

    await asyncio.gather(*tasks)
    assert sorted(row.anchor.seq for row in await company.rows(BOOKMARKS)) == [1, 1, 2]


async def test_one_that_is_cancelled_while_it_waits_is_not_stored(company):
    async with behind_another(company):
        impatient, other = save(company, "impatient"), save(company, "a")
        await asyncio.sleep(0)
        impatient.cancel()

    await other
    assert await saved(company) == ["a"]


@pytest.mark.postgresql
async def test_a_chain_that_is_locked_elsewhere_holds_up_only_its_own_write(company):
    async with company.store.write(None, chain_of("busy")) as elsewhere:
        async with behind_another(company):
            busy, free = save(company, "busy"), save(company, "free")
        await free
        assert not busy.done()
        await elsewhere.append(chain_of("busy"), "bookmark")

    await busy
    assert {row.id: row.anchor.seq for row in await company.rows(BOOKMARKS)}["busy"] == 2


@pytest.mark.postgresql
async def test_none_passes_the_exclusive_gate(company, running, monkeypatch):
    monkeypatch.setattr(convoy, "LONGEST_WAIT_SECONDS", 0)

    async def all_wait():
        waiting = "SELECT 1 FROM pg_locks JOIN pg_database ON oid = database WHERE NOT granted"
        return len(await running.deployment.sql(f"{waiting} AND datname = current_database()")) == 3

    async with company.store.write_alone(None):
        tasks = [save(company, name) for name in "abc"]
        await eventually(all_wait)

    await asyncio.gather(*tasks)
    assert await saved(company) == ["a", "b", "c"]


@pytest.mark.postgresql
async def test_a_write_that_stalls_does_not_keep_the_others_waiting(company, monkeypatch):
    monkeypatch.setattr(convoy, "LONGEST_WAIT_SECONDS", 0.01)
    async with behind_another(company):
        await save(company, "a")
        assert await saved(company) == ["a"]
