"""Receipts are kept, signed, and name nobody who was forgotten."""

import base64
import json

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from app.erasure.receipts import portable_receipts
from app.erasure.tables import RECEIPTS
from app.store import Person
from tests.audit.support import checkpoint
from tests.erasure.support import FORGET, forget, learn, nonzero, redact, retained, say
from tests.identity.logins import create_account, log_in
from tests.support.api import SHARED, refused
from tests.support.stored import forget as forget_with_no_receipt

QUERY = "/company/receipts/query"


def thread(name):
    return {"project_id": "billing", "agent_id": "clerk", "thread": name}


async def require_true(company, *receipts):
    """Checks them as the manual tells an outsider to, with none of the service's code."""
    key = (await checkpoint(company.admin))["verifier_key"]
    public_key = Ed25519PublicKey.from_public_bytes(base64.b64decode(key.split("+", 2)[2])[1:])
    for receipt in receipts:
        members = {name: value for name, value in receipt.items() if name != "signature"}
        text = json.dumps(members, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        signature = base64.b64decode(receipt["signature"])[4:]
        public_key.verify(signature, f"learning-ledger/receipt/v1\n{text}".encode())


async def test_each_erasure_keeps_its_signed_receipt(company, other_company, dana):
    await say(dana, "erin", 'чат "\x01\x7f\u2028😀', "Hello")
    change = await learn(dana, "frank", "login", "hunter2")
    preview = await forget(company, "erin", dry_run=True)
    in_project = await forget(company, "erin", "billing")
    redaction = await redact(company, change_id=change["id"])
    everywhere = await forget(company, "erin")

    assert await company.admin.pages(QUERY, limit=1) == [everywhere, redaction, in_project]
    assert await company.admin.pages(QUERY, user_id="erin", limit=1) == [everywhere, in_project]
    assert await company.admin.pages(QUERY, user_id="frank") == []
    assert await other_company.admin.pages(QUERY) == []
    refused(await dana.post(QUERY), 403)
    await require_true(company, in_project, redaction, everywhere)
    assert preview["id"] is preview["signature"] is None
    assert (redaction["type"], everywhere["type"]) == ("redaction", "forget")
    assert everywhere["company_id"] == company.id
    assert everywhere["actor"] == {
        "credential_id": company.admin.credential["id"],
        "account_id": None,
    }
    assert everywhere["created_at_millis"] == everywhere["forgotten_at_millis"]


async def test_a_tombstone_from_before_receipts_gets_one_with_its_first_time(company, dana):
    await learn(dana, "erin", "tone", "Be brief")
    first = await forget_with_no_receipt(company.store, None, Person("erin"))

    answer = await company.admin.ok(FORGET, user_id="erin", project_id=None)

    receipt = answer["receipt"]
    assert (answer["already_forgotten"], answer["known"]) == (True, True)
    assert (receipt["forgotten_at_millis"], nonzero(receipt["deleted"])) == (first.forgotten_at, {})
    assert await forget(company, "erin") == receipt


async def test_whoever_forgets_themselves_is_not_named_as_the_actor(running, company):
    key = await company.key("gwendolyn", "credential_admin")
    account = await create_account(company, key, username="gwendolyn")
    signed_in = await log_in(running.http, company, "gwendolyn")

    answer = await signed_in.ok(FORGET, user_id="gwendolyn", project_id=None)

    actor = {"credential_id": key.credential["id"], "account_id": account["id"]}
    assert answer["receipt"]["actor"] == actor
    assert "gwendolyn" not in json.dumps(answer) + repr(await company.rows(RECEIPTS))


async def test_no_id_in_a_kept_receipt_names_someone_forgotten_before_then_or_after(company, dana):
    for user_id, store in [("frank", "store-frank"), ("erin", "store-Erin")]:
        session = {"session_id": "visit", "user_id": user_id, "brain_ids": [store]}
        await dana.ok("/learners/sessions", scope=SHARED, **session)
        await say(dana, user_id, "erin-and-frank", "Hello")
    await say(dana, "gail", "about FRANKs bill", "Hello")
    await redact(company, thread=thread("about FRANKs bill"))

    first = await forget(company, "erin")
    await forget(company, "frank")

    assert retained(first, "outside_stores")["ids"] == ["store-Erin", "store-frank"]
    assert retained(first, "thread_names")["ids"] == ["[forgotten]-and-frank"]
    franks, erins, redaction = kept = await company.admin.pages(QUERY)
    assert erins["id"] == first["id"]
    assert retained(erins, "outside_stores")["ids"] == ["store-[forgotten]"] * 2
    for receipt in (franks, erins):
        assert retained(receipt, "thread_names")["ids"] == ["[forgotten]-and-[forgotten]"]
    assert retained(redaction, "thread_names")["ids"] == ["about [forgotten]s bill"]
    stored = repr(await company.rows(RECEIPTS)).lower()
    assert "erin" not in stored
    assert "frank" not in stored
    await require_true(company, first, *kept)


@pytest.mark.parametrize(
    ("user_id", "name", "shown"),
    [
        ("al", "al-global", "[forgotten]-global"),
        ("ren\u00e9", "Chat rene\u0301", "chat [forgotten]"),
        ("a.b+c", "a.b+c aXbbc", "[forgotten] aXbbc"),
        ("got", "got it", "[forgotten] it"),
    ],
)
async def test_the_mask_takes_the_name_and_no_more(company, dana, user_id, name, shown):
    await say(dana, user_id, name, "Hello")

    assert retained(await forget(company, user_id), "thread_names")["ids"] == [shown]


async def test_the_copies_that_outlive_a_restore_hold_no_name_and_never_change(company, dana):
    await say(dana, "erin", "with-frank", "Hello")
    receipt = await forget(company, "erin")

    async def copy():
        async with company.store.read() as reader:
            return (await portable_receipts(reader))[receipt["id"]]

    before = await copy()
    await forget(company, "frank")

    assert await copy() == before
    assert "frank" not in before


async def test_a_damaged_receipt_does_not_stop_a_forget(company, dana):
    await say(dana, "erin", "with-frank", "Hello")
    await forget(company, "erin")
    await company.alter(RECEIPTS, (await company.rows(RECEIPTS))[0], body=b"not JSON")

    await require_true(company, await forget(company, "frank"), await forget(company, "erin"))
