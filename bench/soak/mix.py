"""How often a writer takes each step."""

from collections.abc import Awaitable, Callable
from contextlib import suppress

from bench.soak import exposing, recalling, values, withdrawing
from bench.soak.writers import Refused, Task

STEPS: dict[Callable[[Task], Awaitable[object]], float] = {
    Task.experience: 4,
    Task.artifact: 4,
    Task.procedure: 1,
    Task.kept_change: 4,
    Task.reviewed_change: 2,
    Task.user_note: 4,
    Task.messages: 8,
    Task.paste: 2,
    Task.brief_message: 2,
    values.put: 3,
    values.put_and_delete: 0.5,
    values.put_to_expire: 0.5,
    recalling.write_and_recall: 2,
    exposing.show_bulletin: 2,
    withdrawing.append_and_withdraw: 1,
}


async def perform(task: Task) -> None:
    (step,) = task.random.choices(list(STEPS), list(STEPS.values()))
    with suppress(Refused):
        await step(task)
