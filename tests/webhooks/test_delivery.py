import asyncio

import pytest

from app.webhooks.delivery import back_off_seconds
from tests.erasure.support import forget
from tests.fuzz.valid import ROUTES_IN_ORDER, SUBJECT, ValidRequests, send
from tests.support import experiences
from tests.support.activity import actions, every_event, following
from tests.support.api import PRIVATE, SHARED
from tests.support.conversations import Conversation, user
from tests.support.learners import Learning
from tests.support.operator import set_terms
from tests.support.processes import eventually
from tests.support.receiver import OK, answer
from tests.support.samples import context
from tests.webhooks.support import (
    SNAPSHOTS,
    WEBHOOKS,
    drained,
    failing,
    state_of,
    take_snapshots,
    targets,
)


async def test_events_from_its_creation_on_arrive_signed_and_in_order(company, dana, subscribe):
    feed = await following(company.admin)
    receiver = await subscribe(company)
    await asyncio.gather(*(Learning(dana, PRIVATE).kept(subject=f"s{n}") for n in range(60)))

    webhook = await drained(company, receiver)

    expected = [(event["id"], event["action"]) for event in await feed.news()]
    assert [(event["id"], event["action"]) for event in receiver.events] == expected
    assert [headers["webhook-id"] for headers, _ in receiver.requests] == [e[0] for e in expected]
    result = webhook["last_result"]
    assert (result["delivered"], result["status"], result["event_id"]) == (
        True,
        204,
        expected[-1][0],
    )


async def test_only_its_actions_and_its_companys_arrive(company, other_company, subscribe):
    receiver = await subscribe(company, actions=["snapshot.take", "key.revoke", "snapshot.take"])
    await take_snapshots(other_company)
    await company.key("lee")
    taken = await take_snapshots(company, 2)

    assert (await drained(company, receiver))["actions"] == ["key.revoke", "snapshot.take"]
    assert targets(receiver.events) == taken


async def test_no_persons_name_is_sent(company, subscribe):
    name, receiver = "ana-kowalska", await subscribe(company)
    own = await company.key(name)
    await company.admin.ok("/learning/contexts", id="invoices", context=context())
    await Learning(own, PRIVATE).kept(subject=name, session_id=f"with-{name}")
    await Conversation(own, f"with-{name}").append(user(), started_by=name)
    await experiences.reported(own, f"for-{name}", scope=PRIVATE)
    await company.admin.post("/company/learners/export", user_id=name, project_id=None)
    theirs = {event["id"] for event in await every_event(company.admin, user_id=name)}

    await drained(company, receiver)

    assert len(theirs) > 5
    assert theirs < {event["id"] for event in receiver.events}
    assert [body for _, body in receiver.requests if name.encode() in body] == []


async def test_no_route_sends_the_name_of_whoever_calls_it_or_is_asked_about(
    running, company, subscribe
):
    receiver, valid = await subscribe(company), ValidRequests(company)
    await valid.plant()
    for route in ROUTES_IN_ORDER:
        # This service delivers, so it must be given no other URL than the receiver's.
        if not route.name.startswith(("webhook_", "sso_")):
            await send(running.http, route, *await valid.make(route.name))
            await drained(company, receiver)

    assert len({event["action"] for event in receiver.events}) > 30
    sent = b"".join(body for _, body in receiver.requests).decode()
    assert [name for name in (SUBJECT, "dana", "omar") if name in sent] == []


async def test_a_suspension_is_sent(company, subscribe):
    async def has_arrived():
        return receiver.requests

    receiver = await subscribe(company, actions=["company.suspend"])
    await set_terms(company, suspended=True)
    await eventually(has_arrived)


async def test_what_waits_about_a_forgotten_person_is_never_sent(company, dana, subscribe):
    receiver = await subscribe(company, actions=["snapshot.take", "change.keep", "user.forget"])
    receiver.answer_with(answer(500))
    await take_snapshots(company)
    await failing(company, receiver)
    await Learning(dana, SHARED, "omar").kept()
    await forget(company, "omar")
    receiver.respond = None

    await drained(company, receiver)

    assert actions(receiver.first_arrivals) == ["snapshot.take", "user.forget"]


async def test_a_failure_holds_back_what_follows_and_is_tried_again(company, subscribe):
    receiver = await subscribe(company, **SNAPSHOTS)
    receiver.answer_with(answer(500))
    taken = await take_snapshots(company, 3)

    webhook = await failing(company, receiver)
    assert (webhook["backlog"], webhook["last_result"]["status"]) == (3, 500)
    assert set(targets(receiver.events)) == {taken[0]}

    receiver.respond = None
    webhook = await drained(company, receiver)
    assert (webhook["failures"], webhook["next_attempt_at_millis"]) == (0, None)
    assert targets(receiver.first_arrivals) == taken


def test_the_wait_doubles_up_to_ten_minutes():
    assert list(map(back_off_seconds, (1, 2, 3, 10, 11, 10**6))) == [1, 2, 4, 512, 600, 600]


async def test_a_sample_that_arrives_ends_the_wait(company, subscribe, monkeypatch):
    monkeypatch.setattr("app.webhooks.delivery.back_off_seconds", lambda _: 3600)
    receiver = await subscribe(company, **SNAPSHOTS)
    receiver.answer_with(answer(503))
    taken = await take_snapshots(company)
    waits_until = (await failing(company, receiver))["next_attempt_at_millis"]

    result = (await company.admin.ok(f"{WEBHOOKS}/test", webhook_id=receiver.id))["result"]
    assert (result["delivered"], result["error"]) == (False, "the receiver answered 503")
    assert (await state_of(company, receiver))["next_attempt_at_millis"] == waits_until
    receiver.respond = None
    await company.admin.ok(f"{WEBHOOKS}/test", webhook_id=receiver.id)

    await drained(company, receiver)
    assert targets(receiver.events) == [*taken, receiver.id, receiver.id, *taken]


async def test_a_redirect_is_not_followed(company, subscribe):
    elsewhere = await subscribe(company, actions=["other"])
    receiver = await subscribe(company, **SNAPSHOTS)
    receiver.answer_with(answer(307, f"Location: {elsewhere.url}"))
    await take_snapshots(company)

    assert "redirect" in (await failing(company, receiver))["last_result"]["error"]
    assert elsewhere.requests == []


async def _hang(writer):
    await asyncio.Event().wait()


async def _drip(writer):
    writer.write(b"HTTP/1.1 200 OK\r\n")
    while True:
        writer.write(b"X-More: 1\r\n")
        await writer.drain()
        await asyncio.sleep(0.05)


@pytest.mark.parametrize("respond", [_hang, _drip])
async def test_an_answer_that_never_ends_is_given_up(company, subscribe, monkeypatch, respond):
    monkeypatch.setattr("app.webhooks.sending.SECONDS_TO_ANSWER", 0.3)
    receiver = await subscribe(company, **SNAPSHOTS)
    receiver.respond = respond
    await take_snapshots(company)

    result = (await failing(company, receiver))["last_result"]
    assert (result["status"], result["error"]) == (None, "no whole answer came within 0.3 seconds")


async def test_an_endless_body_is_not_read(company, subscribe):
    async def flood(writer):
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        while True:
            writer.write(b"x" * 2**16)
            await writer.drain()
            await asyncio.sleep(0)

    receiver = await subscribe(company, **SNAPSHOTS)
    receiver.respond = flood
    taken = await take_snapshots(company, 2)

    await drained(company, receiver)
    assert targets(receiver.events) == taken


async def test_a_slow_receiver_delays_no_other(company, subscribe, monkeypatch):
    monkeypatch.setattr("app.webhooks.sending.SECONDS_TO_ANSWER", 3600)
    slow, quick = [await subscribe(company, **SNAPSHOTS) for _ in range(2)]
    slow.respond = _hang
    taken = await take_snapshots(company, 5)

    await drained(company, quick)

    assert targets(quick.events) == taken
    assert (await state_of(company, slow))["backlog"] == 5


async def test_two_replicas_send_each_event_once(delivering, company, subscribe):
    async def slowly(writer):
        await asyncio.sleep(0.02)
        writer.write(OK)

    receiver = await subscribe(company, **SNAPSHOTS)
    receiver.respond = slowly
    async with delivering.running() as second:
        there, taken = await second.tenant(company.id, company.admin), []
        for tenant in [company, there] * 15:
            taken += await take_snapshots(tenant)
        await drained(company, receiver)

    assert targets(receiver.events) == taken


async def test_what_a_stopped_service_left_is_sent_by_the_next(delivering, subscribe, monkeypatch):
    async def is_on_its_way():
        return receiver.requests

    monkeypatch.setattr("app.webhooks.delivery.LEASE_SECONDS", 1)
    async with delivering.running() as first, first.company() as company:
        receiver = await subscribe(company, **SNAPSHOTS)
        receiver.respond = _hang
        taken = await take_snapshots(company, 3)
        await eventually(is_on_its_way)
    receiver.respond = None

    async with delivering.running() as second:
        await drained(await second.tenant(company.id, company.admin), receiver)

    assert targets(receiver.first_arrivals) == taken
    assert targets(receiver.events).count(taken[0]) > 1
