import asyncio

from app.core.sharing import SharedRuns


class Register:
    """Is read at the start of a run, which then takes as long as the test likes."""

    def __init__(self):
        self.value, self.reads, self.may_end = "old", 0, asyncio.Event()

    async def read(self):
        value, self.reads = self.value, self.reads + 1
        await self.may_end.wait()
        return value


async def asking(runs, register, key="key"):
    task = asyncio.create_task(runs.join(key, register.read))
    for _ in range(3):
        await asyncio.sleep(0)
    return task


async def test_those_who_come_during_a_run_share_the_next_and_never_get_its_answer():
    runs, register = SharedRuns(), Register()
    early = await asking(runs, register)
    register.value = "new"
    late = [await asking(runs, register) for _ in range(5)]
    register.may_end.set()

    assert await asyncio.gather(early, *late) == ["old", *["new"] * 5]
    assert register.reads == 2


async def test_one_who_gives_up_takes_nothing_from_the_others_and_keys_stay_apart():
    runs, register, other = SharedRuns(), Register(), Register()
    await asking(runs, register)
    leaving, staying = await asking(runs, register), await asking(runs, register)
    leaving.cancel()
    other.may_end.set()
    assert await runs.join("other", other.read) == "old"

    register.may_end.set()
    assert await staying == "old"


async def test_a_run_that_hangs_keeps_the_next_waiting_only_so_long():
    runs, hanging, healthy = SharedRuns(0.01), Register(), Register()
    first = await asking(runs, hanging)
    healthy.may_end.set()

    assert await runs.join("key", healthy.read) == "old"
    await runs.stop()
    await asyncio.wait([first])
    assert first.cancelled()
