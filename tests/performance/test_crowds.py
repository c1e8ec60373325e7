"""Requests that come at once share their trips, and each gets its own answer."""

import asyncio

import pytest

from tests.performance.statement_log import counting_trips
from tests.support import experiences, samples
from tests.support.api import SHARED
from tests.support.conversations import Conversation, user
from tests.support.notes import Shelf
from tests.support.values import Values

CROWD = 17


async def experience(engine, name):
    request = experiences.request(id=name)
    answer = await engine.ok("/experiences", scope=SHARED | {"agent_id": name}, request=request)
    return answer["receipt"]["request"]["id"]


async def artifact(engine, name):
    scope, proposal = SHARED | {"agent_id": name}, samples.artifact(id=name)
    answer = await engine.ok("/tools/artifacts", scope=scope, artifact=proposal)
    return answer["artifact"]["proposal"]["id"]


async def note(engine, name):
    return (await Shelf(engine, "user", user_id=name).save("name", name))["after"]["content"]


async def value(engine, name):
    return (await Values(engine, name).put("name", {"is": name}))["after"]["value"]["is"]


async def message(engine, name):
    return (await Conversation(engine, name).append(user(name), started_by=name))[0]["text"]


@pytest.mark.parametrize("write", [experience, artifact, note, value, message])
async def test_a_crowd_of_writes_takes_under_half_the_trips(company, dialect, write):
    engine = await company.key("engine")
    await company.admin.ok("/learning/contexts", id="invoices", context=samples.context())
    names = [f"name-{nth}" for nth in range(CROWD)]
    with counting_trips() as alone:
        await write(engine, "alone")

    with counting_trips() as together:
        assert await asyncio.gather(*(write(engine, name) for name in names)) == names

    if dialect == "postgresql":
        assert len(together) < len(alone) * CROWD / 2
