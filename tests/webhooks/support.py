from tests.support.api import succeeded
from tests.support.processes import eventually

WEBHOOKS = "/company/webhooks"
SNAPSHOTS = {"actions": ["snapshot.take"]}


async def listed(company):
    return succeeded(await company.admin.get(WEBHOOKS))["webhooks"]


async def state_of(company, receiver):
    (webhook,) = [each for each in await listed(company) if each["id"] == receiver.id]
    return webhook


async def until(company, receiver, holds):
    """Waits for a state of the webhook, and gives it."""
    seen = []

    async def is_reached():
        seen.append(await state_of(company, receiver))
        return holds(seen[-1])

    await eventually(is_reached)
    return seen[-1]


async def drained(company, receiver):
    return await until(company, receiver, lambda webhook: webhook["backlog"] == 0)


async def failing(company, receiver):
    return await until(company, receiver, lambda webhook: webhook["failures"])


async def take_snapshots(company, count=1):
    """Each is one event."""
    return [(await company.admin.ok("/company/snapshots"))["snapshot"]["id"] for _ in range(count)]


def targets(events):
    return [event["target"]["id"] for event in events]
