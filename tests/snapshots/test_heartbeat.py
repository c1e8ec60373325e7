import asyncio
import itertools

import pytest

from app.snapshots import heartbeat
from app.store.tree.tables import CHECKPOINTS
from app.web.service import Service
from tests.support.api import SHARED
from tests.support.learners import Learning
from tests.support.processes import eventually
from tests.support.snapshots import listed, roll_back, take

AT_ONCE = 1e-12
"""A number of days after which every snapshot has expired."""


def replica(running, **settings):
    configured = running.deployment.configured(**{"heartbeat_seconds": 0.001} | settings)
    return Service(configured.settings(), running.store, running.service.authenticate)


@pytest.fixture
def beat(running, company):
    async def beat(**settings):
        await asyncio.sleep(0.002)
        await heartbeat.beat_for(replica(running, **settings), company.store)

    return beat


async def origins(company):
    return [each["origin"] for each in await listed(company)]


async def test_it_takes_one_snapshot_after_a_change_and_then_rests(company, ana, beat):
    for count in (1, 2):
        await ana.kept(after=count)
        await beat()
        await beat()
        stored = await company.dump()
        await beat()
        assert await company.dump() == stored
        assert await origins(company) == ["heartbeat"] * count
    assert (await roll_back(company, index=1))["changes"][0]["after"] == 1


async def test_a_change_that_a_manual_snapshot_covers_needs_no_other(company, ana, beat):
    await ana.kept()
    await take(company)
    await beat()
    assert await origins(company) == ["manual"]


async def test_heartbeats_at_once_make_one_snapshot(company, beat):
    await asyncio.gather(*(beat() for _ in range(4)))
    assert await origins(company) == ["heartbeat"]


async def test_replicas_that_take_turns_make_one_snapshot_a_beat(company, ana, beat):
    for body in range(3):
        await ana.kept(after=body)
        await beat(heartbeat_seconds=1e300)
    assert await origins(company) == ["heartbeat"]
    await beat()
    assert await origins(company) == ["heartbeat"] * 2


async def test_a_beat_that_a_rollback_overtakes_leaves_it_to_the_next(
    company, ana, beat, monkeypatch
):
    snapshot, seal = await take(company), heartbeat.seal
    await ana.kept()

    async def overtaken(store):
        sealed = await seal(store)
        await ana.kept(subject="later")
        await roll_back(company, snapshot)
        return sealed

    with monkeypatch.context() as patch:
        patch.setattr(heartbeat, "seal", overtaken)
        await beat()
    assert await origins(company) == ["undo", "manual"]
    await beat()
    assert await origins(company) == ["heartbeat", "undo", "manual"]
    assert (await roll_back(company, index=0))["changes"] == []


async def test_it_prunes_only_its_own_and_pruning_is_no_change(company, ana, beat):
    await take(company)
    await roll_back(company, index=0)
    await beat()
    await ana.kept()
    await beat()
    await beat(snapshot_days=1e300)
    newest, *older = await listed(company)
    assert await origins(company) == ["heartbeat", "heartbeat", "undo", "manual"]
    await beat(snapshot_days=AT_ONCE)
    await beat()
    assert await listed(company) == [newest, *older[1:]]


async def test_the_first_write_after_a_long_rest_can_be_rolled_back(company, ana, beat):
    await ana.kept(after="good")
    await beat()
    await beat(snapshot_days=AT_ONCE)
    await ana.kept(after="harmful")
    await beat(snapshot_days=AT_ONCE)

    await roll_back(company, index=1)

    assert await ana.docs() == {"currency": ("good", 3)}


async def test_one_company_s_failure_does_not_stop_the_others(fresh, caplog):
    async with fresh.running() as running, running.company("a") as a, running.company("b") as b:
        await take(a)
        await a.alter(CHECKPOINTS, *await a.rows(CHECKPOINTS), note="damaged")
        await heartbeat.beat(replica(running))
        assert await origins(b) == ["heartbeat"]
        assert "The heartbeat failed for the company 'a'" in caplog.text


async def test_a_busy_database_is_a_warning_and_the_next_beat_makes_up_for_it(fresh, caplog):
    hasty = fresh.configured(pool_size=2, pool_wait_millis=500)
    async with hasty.running() as running, running.company() as company:
        async with company.store.read():
            await heartbeat.beat(replica(running))
        assert [(each.levelname, each.name) for each in caplog.records] == [
            ("WARNING", "app.web.background")
        ]
        await heartbeat.beat(replica(running))
        assert await origins(company) == ["heartbeat"]


async def test_it_waits_before_its_first_beat(running, monkeypatch):
    beats = []

    async def note(service):
        beats.append(service)

    monkeypatch.setattr(heartbeat, "beat", note)
    task = asyncio.create_task(heartbeat.keep_beating(replica(running, heartbeat_seconds=60)))
    await asyncio.sleep(0.01)
    assert not task.done()
    task.cancel()
    assert beats == []


async def test_replicas_beat_beside_writers_and_one_goes_on_when_the_others_are_killed(
    fresh, serve, tmp_path
):
    period, folder = 200, tmp_path / "images"
    beating = fresh.configured(heartbeat_seconds=period / 1000, image_dir=folder, images_kept=2)
    async with fresh.running() as running, running.company() as company:
        servers = await asyncio.gather(*(serve(beating) for _ in range(3)))
        engine = await company.key("engine")
        learners = [
            Learning(engine.through(server.http), SHARED, f"user-{number}")
            for number, server in enumerate(servers)
        ]
        while len(await listed(company)) < 8:
            await asyncio.gather(*(learner.kept() for learner in learners))
        for server in servers[1:]:
            server.kill()
        await learners[0].kept(subject="last")

        async def covers_the_last_write():
            return not (await roll_back(company, index=0, dry_run=True))["changes"]

        await eventually(covers_the_last_write)
        assert await servers[0].stop() == 0
        snapshots = (await listed(company))[::-1]

    for earlier, later in itertools.pairwise(snapshots):
        assert earlier["size"] < later["size"]
        assert earlier["created_at_millis"] // period < later["created_at_millis"] // period
    assert list(folder.rglob("*.image"))
    assert [line for each in servers for line in each.log if line["level"] == "error"] == []


async def test_the_heartbeat_and_persist_write_images(fresh, tmp_path):
    folder = tmp_path / "images"

    def files():
        return {path for path in folder.rglob("*") if path.is_file() and path.stat().st_size}

    async with (
        fresh.configured(image_dir=folder).running() as running,
        running.company() as company,
    ):
        service = replica(running)
        await heartbeat.beat(service)
        first = files()
        await heartbeat.beat(service)
        assert files() == first != set()
        await take(company, persist=True)
        assert files() > first
