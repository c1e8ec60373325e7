"""Every view and dialog of the demo company. Nothing is changed on the way."""

import re

from playwright.async_api import expect

from tests.support.api import Client, succeeded

DESKTOP = {"width": 1280, "height": 800}
PHONE = {"width": 360, "height": 740}

BILLING = {"project": "billing", "agent": "clerk"}
SUPPORT = {"project": "support", "agent": "helper"}
STRATEGY = {"kind": "strategy", "id": "negate-credit-notes", **BILLING}
SUSPENDED = {"kind": "procedure", "id": "route-by-product-name", **SUPPORT}
CANDIDATE = {"kind": "procedure", "id": "group-by-label", "project": "platform", "agent": "scribe"}
EXPERIENCE = {"kind": "experience", "id": "credit-note-77-retry", **BILLING}
DEVELOPMENT = {"kind": "tool_development", "id": "credit-notes", **BILLING}
ARTIFACT = {"kind": "tool_artifact", "id": "normalise-amount-2", **BILLING}

# By name: the path, its parameters, and then the buttons to press in turn.
_STOPS = {
    "resources": ("resources", {}),
    "no match": ("resources", {"text": "zeppelin", "match": "anywhere", "kind": "policy"}),
    "refused filter": ("resources", {"text": "?"}),
    "strategy": ("resource", STRATEGY, "Suspend…"),
    "trace": ("trace", STRATEGY),
    "suspended": ("resource", SUSPENDED),
    "candidate": ("resource", CANDIDATE),
    "experience": ("resource", EXPERIENCE),
    "development": ("resource", DEVELOPMENT),
    "artifact": ("resource", ARTIFACT),
    "policy": ("resource", {"kind": "policy", "id": "standard"}),
    "context": ("resource", {"kind": "context", "id": "invoice-matching"}),
    "executor": ("resource", {"kind": "executor", "id": "python-sandbox"}),
    "evidence": ("evidence", CANDIDATE | {"type": "evaluation_submission", "entry": "slow-01"}),
    "review": ("review", {}, "Reject…"),
    "memory": ("memory", {}, "Redact…"),
    "values": ("memory", {"table": "values"}),
    "which agent": ("memory", {"question": "invoices"}),
    "recall": ("memory", {"question": "When is a reminder sent?", "person": "dana", **BILLING}),
    "people": ("people", {}),
    "person": ("person", {"id": "omar"}, "Forget…", "Start the dry run"),
    "conversations": ("conversations", {}),
    "conversation": ("conversation", {"thread": "northwind-invoice", **BILLING}),
    "items": ("conversation", {"thread": "damaged-parcel", **SUPPORT}),
    "find": ("find", {"name": "omar"}, "Redact it everywhere…"),
    "receipts": ("receipts", {}, "Show the command"),
    "activity": ("activity", {}, "Open…"),
    "own activity": ("own-activity", {}),
    "retention": ("retention", {}, "Add a rule…"),
    "holds": ("retention", {}, "Place a hold…"),
    "freezes": ("freezes", {}, "Freeze…"),
    "snapshots": ("snapshots", {}, "Roll back…", "Preview"),
    "integrity": ("integrity", {}, "Verify"),
    "usage": ("usage", {}),
    "keys": ("keys", {}, "Issue a key…"),
    "accounts": ("accounts", {}, "Create an account…"),
    "single sign-on": ("sso", {}, "Set up…"),
    "webhooks": ("webhooks", {}, "Add a webhook…"),
    "nowhere": ("nowhere", {}),
}
# What shows that a button has done its work, where that is not a dialog of the same name.
_OUTCOMES = {
    "Start the dry run": "What will be erased",
    "Preview": "Preview:",
    "Show the command": "receipt verify",
    "Verify": "The ledger is sound",
}


async def demo_administrator(server, http):
    secret = re.search(r"LEDGER_TOKEN=(\S+)", server.output)[1]
    identity = succeeded(await Client(http, secret).get("/identity"))
    return Client(http, secret, identity["credential"])


def pages():
    return [(path, parameters) for path, parameters, *_ in _STOPS.values()]


async def tour(console, admin):
    """Yields a name at each stop."""
    await console.visit()
    yield "sign in"
    await console.open(admin)
    (forged,) = await admin.pages("/company/changes/query", agent_id="mailroom")
    stops = _STOPS | {
        "change": ("change", {"id": forged["id"]}, "Contain…"),
        "key": ("key", {"id": admin.credential["id"]}, "Revoke…"),
    }
    for name, (path, parameters, *buttons) in stops.items():
        await console.visit(path, **parameters)
        yield name
        for button in buttons:
            await console.button(button).last.click()
            outcome = _OUTCOMES.get(button)
            await expect(
                console.page.get_by_text(outcome) if outcome else console.dialog
            ).to_be_visible()
            yield f"{name}, {button}"
        await console.page.keyboard.press("Escape")
