import uuid
from ipaddress import ip_address

import pytest

from app.webhooks.schemas import MOST_WEBHOOKS
from tests.erasure.support import own_tables_holding
from tests.images.support import dump, restore, save_tombstones
from tests.support.activity import every_event
from tests.support.api import refused
from tests.support.deployment import Deployment
from tests.support.receiver import Receiver
from tests.webhooks.support import SNAPSHOTS, WEBHOOKS, drained, listed, take_snapshots, targets

DELETE, TEST = f"{WEBHOOKS}/delete", f"{WEBHOOKS}/test"


@pytest.mark.parametrize(
    ("members", "naming"),
    [
        ({"url": "{}"}, "url: must be a URL"),
        ({"url": "http://dana:pw@{}"}, "password"),
        ({"actions": ["freeze"]}, "actions"),
        ({"actions": []}, "actions"),
    ],
)
async def test_a_bad_webhook_is_refused(company, members, naming):
    asked = {"url": "http://{}", "actions": ["other"]} | members
    async with Receiver().listening() as receiver:
        asked["url"] = asked["url"].format(receiver.url.removeprefix("http://"))
        refused(await company.admin.post(WEBHOOKS, **asked), 400, naming=naming)
    assert await listed(company) == []


async def test_by_default_loopback_is_not_called_even_by_a_name(
    fresh, company, subscribe, monkeypatch
):
    async def look_up(_):
        return [ip_address("127.0.0.1")]

    monkeypatch.setattr("app.core.outbound.client._addresses_of", look_up)
    receiver = await subscribe(company, actions=["other"])
    with_tls = receiver.url.replace("http://", "https://")
    by_name = with_tls.replace("127.0.0.1", "hooks.test")
    async with fresh.running() as strict:
        admin = company.admin.through(strict.http)
        refused(await admin.post(WEBHOOKS, url=receiver.url), 400, naming="https://")
        refused(await admin.post(WEBHOOKS, url=with_tls), 400, naming="no public address")
        named = await admin.ok(WEBHOOKS, url=by_name, actions=["other"])
        for id in (receiver.id, named["webhook"]["id"]):
            result = (await admin.ok(TEST, webhook_id=id))["result"]
            assert "LEDGER_OUTBOUND_ALLOW" in result["error"]
    assert receiver.requests == []


async def test_neither_the_url_nor_the_secret_is_stored_or_shown_again(company, subscribe):
    receiver, other = [await subscribe(company, **SNAPSHOTS) for _ in range(2)]

    assert [each["url"] for each in await listed(company)] == [receiver.url, other.url]
    assert receiver.secret != other.secret
    assert receiver.secret not in str(await listed(company))
    for marker in (receiver.url, receiver.secret.removeprefix("whsec_")):
        assert await own_tables_holding(company, marker) == set()


async def test_a_deleted_webhook_gets_no_more(company, other_company, subscribe):
    deleted, kept = [await subscribe(company, **SNAPSHOTS) for _ in range(2)]
    for route in (DELETE, TEST):
        refused(await other_company.admin.post(route, webhook_id=deleted.id), 404)
        refused(await company.admin.post(route, webhook_id=str(uuid.uuid4())), 404)

    for is_first in (True, False):
        assert (await company.admin.ok(DELETE, webhook_id=deleted.id))["deleted"] is is_first
    refused(await company.admin.post(TEST, webhook_id=deleted.id), 404, naming="deleted")
    await take_snapshots(company)
    await drained(company, kept)

    assert (len(deleted.requests), len(kept.requests)) == (0, 1)
    history = await every_event(company.admin, target_id=deleted.id)
    assert [event["action"] for event in history] == ["webhook.create", "webhook.delete"]


async def test_a_company_has_only_so_many(company, subscribe):
    for _ in range(MOST_WEBHOOKS):
        last = await subscribe(company, actions=["other"])
    refused(await company.admin.post(WEBHOOKS, url=last.url), 409, naming="at most 20")
    await company.admin.ok(DELETE, webhook_id=last.id)
    await subscribe(company, actions=["other"])


@pytest.fixture
async def elsewhere(tmp_path):
    other = Deployment.of(tmp_path / "elsewhere")
    async with other.configured(outbound_allow="127.0.0.1", activity_seconds=0.02).running() as to:
        yield to


async def test_a_restore_goes_on_without_those_deleted_since(
    running, company, subscribe, elsewhere, tmp_path
):
    deleted, kept = [await subscribe(company, **SNAPSHOTS) for _ in range(2)]
    image = await dump(running, company, tmp_path / "image")
    await company.admin.ok(DELETE, webhook_id=deleted.id)
    tombstones = await save_tombstones(company, tmp_path / "tombstones")

    restored = await restore(elsewhere, company, image, tombstone_file=tombstones)
    taken = await take_snapshots(restored)

    await drained(restored, kept)
    assert (targets(kept.events), deleted.requests) == (taken, [])
    assert [each["id"] for each in await listed(restored)] == [kept.id]


async def test_a_copy_does_not_speak_for_the_original(
    running, company, subscribe, elsewhere, tmp_path
):
    inherited = await subscribe(company, **SNAPSHOTS)
    image = await dump(running, company, tmp_path / "image")
    copy = await restore(elsewhere, company, image, no_tombstones=True, take_over=False)
    own = await subscribe(copy, **SNAPSHOTS)
    await take_snapshots(copy)

    await drained(copy, own)
    assert [(each["paused"], each["backlog"]) for each in await listed(copy)] == [
        (True, 1),
        (False, 0),
    ]
    assert (len(inherited.requests), len(own.requests)) == (0, 1)
