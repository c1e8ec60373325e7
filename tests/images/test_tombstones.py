"""A restore does not bring back the forgotten, the redacted or the revoked."""

import json

import pytest

from app.core.errors import LedgerError
from app.images.restoring import apply_tombstones
from app.images.tombstones import read_file, signature
from app.store.tables.own import TOMBSTONES
from tests.audit.support import checkpoint, report
from tests.erasure import planting
from tests.erasure.support import files_holding, forget, learn, redact, say, tables_holding
from tests.identity.logins import attempt, create_account, log_in, works
from tests.images.support import dump, load, restore, save_tombstones, text_of
from tests.support.api import SHARED, Client, refused, succeeded
from tests.support.conversations import Conversation, user
from tests.support.learners import Learning
from tests.support.notes import Shelf


async def change_key(company, key, action):
    path = f"/credentials/{key.credential['id']}/{action}"
    return await company.admin.ok(path, expected_revision=1)


async def is_banned(key, user_id, scope=SHARED):
    response = await Learning(key, scope, user_id).propose()
    assert response.status_code in (200, 410), response.text
    return response.status_code == 410


async def entries_of(company):
    return succeeded(await company.admin.get("/company/tombstones"))["tombstones"]


async def test_a_forget_and_a_revocation_outlive_a_restore(running, company, target, tmp_path):
    engine = await planting.open_company(company)
    gone, stays = [await planting.Owner.arrive(company, engine) for _ in range(2)]
    await planting.plant_everywhere(gone, stays)
    leaked = await company.key("leaked")
    kept = await checkpoint(company.admin)
    image = await dump(running, company, tmp_path / "image")
    await forget(company, gone.name)
    await change_key(company, leaked, "revoke")
    tombstones = await save_tombstones(company, tmp_path / "tombstones")

    copy = await restore(target, company, image, tombstone_file=tombstones)

    assert gone.marker.encode() in text_of(image)
    assert await tables_holding(target, copy, gone.marker) == set()
    assert files_holding(target.deployment, gone.marker) == set()
    assert await tables_holding(target, copy, stays.marker) > {"records", "messages", "changes"}
    assert await is_banned(engine.through(target.http), gone.name)
    keys = (gone.key, leaked, stays.key)
    assert [await works(key.through(target.http)) for key in keys] == [False, False, True]
    assert (await report(copy.admin, kept["note"]))["ok"]
    assert await entries_of(copy) == await entries_of(company)
    assert gone.marker.encode() not in text_of(await dump(target, copy, tmp_path / "new"))


async def test_receipts_made_since_come_back(running, company, dana, target, tmp_path):
    await say(dana, "a-marker-user", "a-marker-thread", "Hello.")
    image = await dump(running, company, tmp_path / "image")
    thread = {"project_id": "billing", "agent_id": "clerk", "thread": "a-marker-thread"}
    made = [await redact(company, thread=thread), await forget(company, "a-marker-user")]
    tombstones = await save_tombstones(company, tmp_path / "tombstones")

    copy = await restore(target, company, image, tombstone_file=tombstones)

    listed = await copy.admin.pages("/company/receipts/query")
    assert [(each["id"], each["deleted"]) for each in listed] == [
        (each["id"], each["deleted"]) for each in reversed(made)
    ]
    assert await forget(copy, "a-marker-user") == listed[0]
    assert "a-marker" not in tombstones.read_text()


async def test_each_forget_keeps_its_reach(running, company, dana, target, tmp_path):
    elsewhere = SHARED | {"project_id": "support"}
    for scope in (SHARED, elsewhere):
        await Learning(dana, scope, "ana").kept()
    await Shelf(dana, "user", user_id="notes-only").save("secret")
    key_only = await company.key("key-only")
    image = await dump(running, company, tmp_path / "image")
    await forget(company, "ana", "billing")
    for user_id in ("notes-only", "key-only", "came-later"):
        await forget(company, user_id)
    tombstones = await save_tombstones(company, tmp_path / "tombstones")

    copy = await restore(target, company, image, tombstone_file=tombstones)

    engine = dana.through(target.http)
    assert await Learning(engine, SHARED, "ana").docs() == {}
    assert list(await Learning(engine, elsewhere, "ana").docs()) == ["currency"]
    assert [await is_banned(engine, "ana", scope) for scope in (SHARED, elsewhere)] == [True, False]
    assert await is_banned(engine, "came-later")
    assert not await works(key_only.through(target.http))
    for name in ("notes-only", "key-only"):
        assert await tables_holding(target, copy, name) == set()
    assert (await copy.verify()).problems == []


async def test_a_redaction_erases_only_what_it_erased(running, company, dana, target, tmp_path):
    thread = {"project_id": "billing", "agent_id": "clerk", "thread": "chat"}
    first = await learn(dana, "ana", "reused", "hunter2")
    await redact(company, change_id=first["id"])
    await learn(dana, "ana", "reused", "Harmless.")
    await learn(dana, "ana", "pasted", "hunter2")
    await say(dana, "ana", "chat", "It is hunter2.")
    await say(dana, "ana", "other", "Hello.")
    image = await dump(running, company, tmp_path / "image")
    await say(dana, "ana", "chat", "Not in the image.")
    await redact(company, change_id=(await learn(dana, "ana", "pasted", "Again."))["id"])
    await redact(company, thread=thread)
    tombstones = await save_tombstones(company, tmp_path / "tombstones")

    copy = await restore(target, company, image, tombstone_file=tombstones)

    engine = dana.through(target.http)
    assert await tables_holding(target, copy, "hunter2") == set()
    assert files_holding(target.deployment, "hunter2") == set()
    assert await Learning(engine, SHARED, "ana").docs() == {"reused": ("Harmless.", 1)}
    assert len(await Conversation(engine, "other").messages()) == 1
    await Conversation(engine, "chat").append(user(), started_by="ana")
    assert await entries_of(copy) == await entries_of(company)
    assert (await copy.verify()).problems == []


async def test_a_key_or_account_that_changed_since_is_ended(running, company, target, tmp_path):
    rotated, earlier, owner = [await company.key(name) for name in ("one", "two", "three")]
    earlier = Client(earlier.http, (await change_key(company, earlier, "rotate"))["secret"])
    account = await create_account(company, owner, "changed")
    await create_account(company, owner, "untouched")
    image = await dump(running, company, tmp_path / "image")
    await change_key(company, rotated, "rotate")
    await company.admin.ok(
        f"/login-accounts/{account['id']}/password",
        expected_revision=1,
        password="quiet-heron-desk",
    )
    tombstones = await save_tombstones(company, tmp_path / "tombstones")

    copy = await restore(target, company, image, tombstone_file=tombstones)

    assert [await works(key.through(target.http)) for key in (rotated, earlier)] == [False, True]
    refused(await attempt(target.http, copy.id, "changed"), 401)
    assert await works(await log_in(target.http, copy, "untouched"))
    assert (await copy.verify()).problems == []


async def test_a_key_that_a_restore_lacked_stays_ended_in_a_later_one(
    running, company, target, tmp_path
):
    older = await dump(running, company, tmp_path / "older")
    revoked, narrowed, untouched = [await company.key(name) for name in ("one", "two", "three")]
    newer = await dump(running, company, tmp_path / "newer")
    await change_key(company, revoked, "revoke")
    await company.admin.ok(
        f"/credentials/{narrowed.credential['id']}/scope-authority",
        expected_revision=1,
        authority={"grants": [SHARED]},
    )
    tombstones = await save_tombstones(company, tmp_path / "tombstones")
    await save_tombstones(
        await restore(target, company, older, tombstone_file=tombstones), tombstones
    )
    await target.store.delete_company(company.id)

    copy = await restore(target, company, newer, tombstone_file=tombstones)

    keys = (revoked, narrowed, untouched)
    assert [await works(key.through(target.http)) for key in keys] == [False, False, True]
    assert (await copy.verify()).problems == []


async def test_applying_them_afterwards_does_the_same_and_can_be_repeated(
    running, company, dana, target, tmp_path
):
    await learn(dana, "ana", "taste", "a-marker-of-ana")
    image = await dump(running, company, tmp_path / "image")
    await forget(company, "ana")
    await change_key(company, dana, "revoke")
    tombstones = await save_tombstones(company, tmp_path / "tombstones")
    copy = await restore(target, company, image)
    before = await checkpoint(copy.admin)
    assert await works(dana.through(target.http))

    first = await apply_tombstones(target.store.settings, copy.store, tombstones)
    again = await apply_tombstones(target.store.settings, copy.store, tombstones)

    assert (first.applied["forgets"], first.applied["revoked_credentials"]) == (1, 1)
    assert set(again.applied.values()) == {0}
    assert await tables_holding(target, copy, "a-marker-of-ana") == set()
    assert files_holding(target.deployment, "a-marker-of-ana") == set()
    assert not await works(dana.through(target.http))
    assert (await checkpoint(copy.admin))["note"].split()[0] != before["note"].split()[0]
    assert (await report(copy.admin, before["note"]))["ok"]


@pytest.mark.sqlite
async def test_a_bad_tombstone_file_stops_the_load(
    running, company, other_company, target, tmp_path
):
    image = await dump(running, company, tmp_path / "image")
    await forget(company, "ana")
    path = await save_tombstones(company, tmp_path / "tombstones")
    good = path.read_text()
    emptied = json.loads(good)
    emptied["tombstones"]["forgotten"] = []
    later = json.loads(good)
    later["tombstones"]["of_a_later_release"] = ["entry"]
    later["signature"] = signature(company.store, 2, later["tombstones"])
    foreign = (await other_company.admin.get("/company/tombstones")).text

    for text, named in (
        ("", "is empty"),
        (good[:-9], "is truncated"),
        ('{"error": {}}', "is not a tombstone file"),
        ("[" * 100_000, "is not a tombstone file"),
        (good.replace('"signature":"', r'"signature":"\ud800'), "was altered"),
        (json.dumps(emptied), "was altered"),
        (foreign, "belongs to the company"),
        (good.replace('"format_version":2', '"format_version":3'), "newer format 3"),
        (good.replace('"format_version":2,', ""), "was altered"),
        (json.dumps(later), "is from a newer release"),
    ):
        path.write_text(text)
        with pytest.raises(LedgerError, match=named):
            await load(target.deployment, image, tombstone_file=path)
        assert await target.store.companies() == []

    for encoding in ("utf-16", "utf-16-le", "utf-16-be"):
        path.write_bytes(good.encode(encoding))
        entries = read_file(company.store, path)
        assert entries.forgotten == json.loads(good)["tombstones"]["forgotten"]

    path.write_text(json.dumps(json.loads(good), indent=2), "utf-8-sig", newline="\r\n")
    copy = await restore(target, company, image, tombstone_file=path)
    assert len(await copy.rows(TOMBSTONES)) == 1
