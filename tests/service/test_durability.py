"""Several processes on one database, and processes that die."""

import asyncio
import itertools
import json
from contextlib import suppress

import httpx

from app.store.ledger.rows import LEDGER
from tests.support.api import SHARED, succeeded
from tests.support.processes import eventually
from tests.support.samples import artifact

WRITERS = 32


def register(client, artifact_id):
    return client.ok("/tools/artifacts", scope=SHARED, artifact=artifact(id=artifact_id))


def read(client, artifact_id):
    return client.ok("/tools/artifacts/read", scope=SHARED, artifact_id=artifact_id)


async def test_32_writers_in_two_processes_leave_one_unbroken_chain(
    deployment, company, dana, serve
):
    servers = await asyncio.gather(serve(deployment), serve(deployment))

    async def write(number):
        client = dana.through(servers[number % 2].http)
        contested = await register(client, "wanted-by-all")
        for step in range(4):
            await register(client, f"{number}-{step}")
        return contested

    first, *others = await asyncio.gather(*map(write, range(WRITERS)))
    assert others == [first] * (WRITERS - 1)
    rows = [row for row in await company.rows(LEDGER) if row.chain_key.startswith("a|")]
    rows.sort(key=lambda row: row.seq)
    assert [row.seq for row in rows] == list(range(1, WRITERS * 4 + 2))
    assert all(later.prev_hash == row.hash for row, later in itertools.pairwise(rows))


async def test_what_was_acknowledged_before_a_kill_is_there_after_it(fresh, serve):
    async with fresh.running() as running, running.company() as company:
        dana = await company.key()
    server, acknowledged = await serve(fresh), {}

    async def write(number):
        with suppress(httpx.TransportError):
            for step in range(1000):
                name = f"{number}-{step}"
                acknowledged[name] = await register(dana.through(server.http), name)

    async def under_way():
        return len(acknowledged) >= 40

    writers = asyncio.gather(*map(write, range(8)))
    await eventually(under_way)
    server.kill()
    await writers

    async with fresh.running() as running:
        dana = dana.through(running.http)
        assert {name: await read(dana, name) for name in acknowledged} == acknowledged
        await register(dana, "after")
        company = await running.tenant(company.id, company.admin)
        assert (await company.verify()).problems == []


async def test_four_replicas_start_at_once_on_nothing(fresh, serve):
    unconfigured = fresh.configured(secret_key=None)
    servers = await asyncio.gather(*(serve(unconfigured) for _ in range(4)))
    assert len(await fresh.sql("SELECT * FROM alembic_version")) == 1
    files = [path.name for path in fresh.settings().data_dir.iterdir()]
    assert [name for name in files if "secret" in name] == ["secret"]
    async with unconfigured.running() as running, running.company() as company:
        for server in servers:
            succeeded(await company.admin.through(server.http).get("/identity"))


async def test_awkward_numbers_verify_after_a_restart_in_another_time_zone(
    deployment, company, dana, serve
):
    body = json.dumps(
        {"contract_version": 1, "scope": SHARED, "artifact": artifact(input_schema={"const": "?"})}
    ).replace('"?"', '{"bb":1e16,"a":-0.0,"c":1.10,"d":1e-7}')
    east = await serve(deployment.with_variables(TZ="EAST-14"))
    written = await dana.through(east.http).send("/tools/artifacts", body)
    assert '{"a":-0.0,"bb":1e16,"c":1.1,"d":1e-7}' in written.text
    await east.stop()

    west = await serve(deployment.with_variables(TZ="WEST+9:30"))
    assert await read(dana.through(west.http), artifact()["id"]) == written.json()
    assert (await dana.through(west.http).send("/tools/artifacts", body)).text == written.text
    assert (await company.verify()).problems == []
