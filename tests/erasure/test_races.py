"""Writers in two server processes race a forget."""

import asyncio
import random

from tests.erasure.support import FORGET, holds, stable_dump
from tests.support import samples
from tests.support.api import PRIVATE, SHARED

# On SQLite one lock stands for all, and every forget rewrites the file.
ROUNDS = {"postgresql": 200, "sqlite": 10}


def change(client, user, number):
    lesson = {"request_id": f"r{number}", "kind": "lesson", "subject": f"s{number}", "after": user}
    return client.post("/learners/changes", scope=SHARED, user_id=user, change=lesson, keep=True)


def message(client, user, number):
    return client.post(
        "/conversations/append",
        scope=SHARED,
        thread=f"thread-{number % 3}",
        request_id=f"{user}{number}",
        started_by=user,
        session_id="shared-session",
        messages=[{"who": "user", "text": user}],
    )


def artifact(client, user, number):
    # A new agent each time, so that the forget also races the birth of a chain.
    scope = PRIVATE | {"agent_id": f"agent-{number}"}
    return client.post("/tools/artifacts", scope=scope, artifact=samples.artifact(source=user))


async def race(admin, writers, user, project_id, head_start):
    """Gives the receipt, and for each writer how many of its writes were acknowledged."""
    acknowledged, forgotten = asyncio.Semaphore(0), asyncio.Event()

    async def keep_writing(send, client, refusals):
        for number in range(10_000):
            late = forgotten.is_set()
            response = await send(client, user, number)
            if response.status_code != 200:
                assert response.status_code in refusals, response.text
                return number
            assert not late, "a write that began after the forget was accepted"
            acknowledged.release()
        raise AssertionError("the writer was never refused")

    async def forget():
        for _ in range(head_start):
            await acknowledged.acquire()
        answer = await admin.ok(FORGET, user_id=user, project_id=project_id)
        forgotten.set()
        return answer["receipt"]

    receipt, *written = await asyncio.gather(forget(), *(keep_writing(*each) for each in writers))
    return receipt, written


async def test_no_row_survives_and_every_late_write_is_refused(deployment, serve, company):
    servers = [server.http for server in await asyncio.gather(serve(deployment), serve(deployment))]
    host = await company.key("engine")
    chance = random.Random(4)

    for number in range(ROUNDS[deployment.dialect]):
        user, project_id = f"racer-{number}-", chance.choice([None, "billing"])
        key = await company.key(user)
        here, there = chance.sample(servers, 2)
        writers = [
            (change, host.through(there), {410}),
            (message, host.through(chance.choice(servers)), {410}),
            (artifact, key.through(here), {410} if project_id else {401, 410}),
        ]

        receipt, written = await race(
            company.admin.through(here), writers, user, project_id, chance.randrange(3)
        )

        erased = [receipt["deleted"][label] for label in ("lessons", "messages", "resources")]
        assert erased == written

    # A forget of one project leaves the person's key.
    left = await stable_dump(company)
    holding = {table for table, rows in left.items() if any(holds(row, "racer-") for row in rows)}
    assert holding == {"credentials", "listed_keys"}
