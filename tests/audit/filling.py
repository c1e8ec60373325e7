"""A small company with two rows or more in every table that `verify` reads."""

import asyncio

from app.conversations.routes import MESSAGES_EXAMPLE
from app.demo import registry
from app.learners.routes import CHANGE_EXAMPLE
from app.retention.receipts import count
from app.sso.routes import SSO_EXAMPLE
from app.store.erasure.carried import Carried, carry
from tests.audit.support import append, checkpoint
from tests.support.api import SHARED
from tests.support.conversations import Conversation, assistant
from tests.support.notes import Shelf
from tests.support.procedures import Lab
from tests.support.retention import rule, run, set_rules
from tests.support.values import Values


async def fill(company):
    """A feature that declares a chained table adds its writes here."""
    admin, host = company.admin, await company.key("host")
    await registry.fill(admin.ledger)
    for user in ("alice", "bob", "carol", "dave"):
        await _talk(host, user)
    await Shelf(host, "user", user_id="alice").save("hours", "Mornings only.")
    lab = Lab(host, SHARED)
    await lab.propose("match", context_id="invoice-matching", instructions="Match each line.")
    await lab.propose("round", context_id="invoice-matching", instructions="Round to cents.")
    for user in ("alice", "bob"):
        key = await company.key(user)
        account = {"username": user, "password": "pale-otter-lamp"}
        await admin.ok("/login-accounts", credential_id=key.credential["id"], **account)
        learner = {"type": "learner", "project_id": "billing", "agent_id": "clerk", "user_id": user}
        for reason in ("Under review.", "Still under review."):
            await admin.ok("/company/freezes", target=learner, mode="frozen", reason=reason)
        await admin.ok("/company/snapshots", label="After a freeze")
        await admin.ok("/company/sso", **SSO_EXAMPLE)
        # No event has this action, so nobody is called.
        await admin.ok("/company/webhooks", url="https://hooks.example.com/", actions=["other"])
    thread = {"project_id": "billing", "agent_id": "clerk", "thread": "with-carol"}
    async with company.store.write_alone(None) as write:  # As a restore does.
        await carry(write, [Carried("stopped_procedures", digit * 64, 0) for digit in "01"])
    await admin.ok("/company/redact", thread=thread)
    await admin.ok("/company/learners/forget", user_id="carol", project_id="billing")
    await checkpoint(admin)
    await admin.ok("/company/redact", thread=thread | {"thread": "with-dave"})
    await admin.ok("/company/learners/forget", user_id="dave", project_id=None)
    for user in ("alice", "bob"):
        held = await admin.ok(
            "/company/holds", target={"type": "user", "user_id": user}, reason="Suit"
        )
        await admin.ok("/company/holds/release", hold_id=held["hold"]["id"])
    await _age(company, host)
    await append(company.store, count=2)


async def _age(company, host):
    await Conversation(host, "brief", SHARED | {"project_id": "brief"}).append(assistant())
    await asyncio.sleep(0.002)
    await run(company, rule("messages", 1e-9, project_id="brief"))
    await set_rules(company, rule("messages", 3650))
    async with company.store.write_alone(None) as write:  # As a run that is under way does.
        await count(write, {"messages": 1})


async def _talk(host, user):
    proposed = await host.ok(
        "/learners/changes",
        scope=SHARED,
        user_id=user,
        session_id=f"call-{user}",
        change=CHANGE_EXAMPLE | {"subject": f"currency-{user}"},
    )
    await Shelf(host, "user", user_id=user).save("greeting", f"Call them {user}.")
    await Values(host, user).put("name", {"first": user})
    await Values(host, user).get("name", session_id=f"call-{user}")
    await host.ok(
        "/conversations/append",
        scope=SHARED,
        thread=f"with-{user}",
        request_id="turn-1",
        started_by=user,
        messages=MESSAGES_EXAMPLE[: len(user)],
    )
    await Conversation(host, f"with-{user}").withdraw(last=1)
    decision = {"change_id": proposed["change"]["id"], "verdict": "kept"}
    await host.ok("/learners/changes/decide", scope=SHARED, user_id=user, **decision)
