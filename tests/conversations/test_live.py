"""A reader asks to wait for 30 seconds, so an answer within `SOON` did not come by timeout."""

import asyncio
import signal
from dataclasses import replace

import httpx
import pytest

from app.conversations.watching import POLL_SECONDS, Watch
from app.main import create_app
from tests.support.api import refused, succeeded
from tests.support.conversations import Conversation, seqs, user

LONG = 30_000
SOON = 20


async def until_waiting(service, count):
    async with asyncio.timeout(SOON):
        while service.component(Watch).waiting != count:
            await asyncio.sleep(0.01)


async def waiting_reader(running, view, **members):
    reading = asyncio.create_task(view.post("read", **{"wait_millis": LONG} | members))
    await until_waiting(running.service, 1)
    return reading


async def answer(reading):
    return succeeded(await asyncio.wait_for(reading, SOON))["messages"]


@pytest.fixture
async def replica(deployment):
    """Another service on the same database, which learns of rows only by polling."""
    async with deployment.configured(pool_size=4).running() as replica:
        yield replica


def at(replica, view):
    return replace(view, client=view.client.through(replica.http))


async def test_a_reader_waits_only_while_there_is_nothing_to_read(running, chat):
    assert await chat.read(wait_millis=20) == await chat.read()

    reading = await waiting_reader(running, chat)
    written = await chat.append(user())
    assert await answer(reading) == written
    assert await answer(chat.post("read", wait_millis=LONG)) == written
    assert running.service.component(Watch).waiting == 0


async def test_a_reader_waits_on_through_rows_that_are_not_theirs(running, chat, alices):
    await chat.append(user(), started_by="alice")
    reading = await waiting_reader(running, alices, after_seq=1)

    await chat.append(user(), started_by="bob")
    await replace(chat, thread="other").append(user(), started_by="alice")
    await asyncio.sleep(0.3)
    assert not reading.done()
    await chat.append(user(), started_by="alice")
    assert seqs(await answer(reading)) == [3]


@pytest.mark.parametrize("row_arrives", [True, False])
async def test_a_key_revoked_meanwhile_is_refused(running, company, chat, alices, row_arrives):
    reading = await waiting_reader(running, alices, wait_millis=LONG if row_arrives else 2000)
    credential = alices.client.credential
    await company.admin.ok(
        f"/credentials/{credential['id']}/revoke", expected_revision=credential["revision"]
    )

    if row_arrives:
        await chat.append(user(), started_by="alice")
    refused(await asyncio.wait_for(reading, SOON), 401, "unauthorized")


async def test_five_hundred_readers_hold_nothing_and_all_get_their_row(replica, chat):
    threads = [replace(chat, thread=f"thread-{number}") for number in range(5)]
    readings = [
        asyncio.create_task(at(replica, thread).post("read", wait_millis=LONG))
        for thread in threads * 100
    ]
    await until_waiting(replica.service, 500)

    assert replica.service.retrieval.free == replica.service.settings.retrieval_slots
    assert replica.store._database.slots.free >= 3  # The poller may have the fourth.
    assert await at(replica, chat).threads() == []
    written = [await thread.append(user()) for thread in threads]
    assert await asyncio.gather(*map(answer, readings)) == written * 100


async def test_polling_goes_on_after_it_found_no_connection(deployment, company, chat):
    async with deployment.configured(pool_size=2, pool_wait_millis=500).running() as replica:
        reading = await waiting_reader(replica, at(replica, chat))
        async with (await replica.store.company(company.id)).read():  # All of its share.
            await asyncio.sleep(0.5 + 2 * POLL_SECONDS)
        written = await chat.append(user())
        assert await answer(reading) == written


async def test_a_client_that_hangs_up_stops_waiting(deployment, running, chat):
    app, hung_up = create_app(deployment.settings(), running.store), asyncio.Event()

    async def over_a_line_that_drops(scope, receive, send):
        body = [await receive(), await receive()]

        async def receive_until_hung_up():
            if body:
                return body.pop(0)
            await hung_up.wait()
            return {"type": "http.disconnect"}

        await app(scope, receive_until_hung_up, send)

    transport = httpx.ASGITransport(over_a_line_that_drops)
    async with (
        app.router.lifespan_context(app),
        httpx.AsyncClient(transport=transport, base_url="http://ledger") as http,
    ):
        reading = asyncio.create_task(
            Conversation(chat.client.through(http)).read(wait_millis=LONG)
        )
        await until_waiting(app.state.service, 1)
        hung_up.set()
        await until_waiting(app.state.service, 0)
        await reading


async def test_another_process_delivers_a_row_and_ends_a_wait_when_it_is_stopped(
    deployment, serve, chat
):
    server = await serve(deployment)
    there = at(server, chat)

    async def start_waiting(**members):
        reading = asyncio.create_task(there.post("read", wait_millis=LONG, **members))
        await asyncio.sleep(0.3)
        await there.read()
        assert not reading.done()
        return reading

    reading = await start_waiting()
    written = await chat.append(user())
    assert await answer(reading) == written

    reading = await start_waiting(after_seq=1)
    server.process.send_signal(signal.SIGTERM)
    assert await answer(reading) == []
    await asyncio.to_thread(server.process.wait, 10)
