import asyncio
import random
from collections import Counter
from types import SimpleNamespace

import pytest

from app.core.fairness import FairSlots


class Refused(Exception):
    pass


class Crowd:
    """Holders that keep their slots until they are told to leave."""

    def __init__(self, slots, *, wait_seconds=60, **options):
        self.slots = FairSlots(slots, wait_seconds=wait_seconds, refusal=Refused, **options)
        self.admitted = []
        self._leave = []

    async def arrive(self, holder):
        task = asyncio.create_task(self._hold(holder), name="holder")
        await settle()
        return task

    async def first_leaves(self):
        self._leave.pop(0).set()
        await settle()

    async def _hold(self, holder):
        async with self.slots.slot(holder):
            self.admitted.append(holder)
            self._leave.append(leave := asyncio.Event())
            await leave.wait()


@pytest.fixture(autouse=True)
async def nobody_lingers(anyio_backend):
    """The loop serves the whole suite, so a waiter left behind would fail some later test."""
    yield
    holders = [task for task in asyncio.all_tasks() if task.get_name() == "holder"]
    for task in holders:
        task.cancel()
    await asyncio.gather(*holders, return_exceptions=True)


async def settle():
    for _ in range(10):
        await asyncio.sleep(0)


async def test_one_holder_gets_half_and_leaves_the_rest_to_others():
    crowd = Crowd(4)
    for holder in "aaaaab":
        await crowd.arrive(holder)
    assert crowd.admitted == ["a", "a", "b"]


async def test_a_flood_has_a_quarter_for_a_while_after_another_holder_came(monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr("app.core.fairness.time", clock)
    crowd = Crowd(8, crowded_seconds=1)
    for holder in "baaaaaaa":
        await crowd.arrive(holder)
    await crowd.first_leaves()
    assert "".join(crowd.admitted) == "baa"

    clock.monotonic = lambda: 1.5
    await crowd.arrive("a")
    assert "".join(crowd.admitted) == "baa", "a newcomer passed those who wait"
    await crowd.first_leaves()
    assert crowd.slots.free == 4


async def test_waiting_holders_take_turns_however_many_each_has_queued():
    crowd = Crowd(1)
    for holder in "aaaabbc":
        await crowd.arrive(holder)
    for _ in range(7):
        await crowd.first_leaves()
    assert "".join(crowd.admitted) == "aabcaba"
    assert crowd.slots.free == 1


async def test_a_wait_ends_in_a_refusal():
    crowd = Crowd(1, wait_seconds=0.01)
    await crowd.arrive("a")
    with pytest.raises(Refused):
        await (await crowd.arrive("b"))
    await crowd.first_leaves()
    assert (crowd.admitted, crowd.slots.free) == (["a"], 1)


async def test_a_full_queue_refuses_only_its_own_holder():
    crowd = Crowd(1, max_waiting=1)
    await crowd.arrive("a")
    await crowd.arrive("a")
    with pytest.raises(Refused):
        await (await crowd.arrive("a"))
    assert not (await crowd.arrive("b")).done()


async def test_a_waiter_cancelled_as_its_turn_comes_passes_the_slot_on():
    crowd = Crowd(1)
    async with crowd.slots.slot("a"):
        unlucky = await crowd.arrive("b")
        await crowd.arrive("c")
    unlucky.cancel()
    await settle()
    assert crowd.admitted == ["c"]


async def test_no_mix_of_cancellations_and_time_outs_breaks_a_share_or_leaks_a_slot():
    slots = FairSlots(4, wait_seconds=0.002, refusal=Refused)
    chance, held, peaks = random.Random(1), Counter(), set()

    async def work(holder):
        async with slots.slot(holder):
            held[holder] += 1
            peaks.add((held[holder], held.total()))
            try:
                await asyncio.sleep(chance.random() / 1000)
            finally:
                held[holder] -= 1

    tasks = []
    for _ in range(2000):
        tasks.append(asyncio.create_task(work(chance.choice("aaabc"))))
        if chance.random() < 0.3:
            chance.choice(tasks[-20:]).cancel()
        await asyncio.sleep(0)
    outcomes = await asyncio.gather(*tasks, return_exceptions=True)
    assert {type(each) for each in outcomes} <= {type(None), Refused, asyncio.CancelledError}
    assert [max(each) for each in zip(*peaks, strict=True)] == [2, 4]
    assert slots.free == 4
