"""Notes on both shelves: some kept, one patched since, and one that awaits approval."""

from app.demo.client import Client

_BILLING = {"project_id": "billing", "agent_id": "clerk"}
_SUPPORT = {"project_id": "support", "agent_id": "helper"}

_KEPT = (
    (
        _BILLING,
        "user",
        "writing-style",
        "How Dana likes answers",
        "Lead with the amount and the due date. Keep it to three sentences, without greetings.",
    ),
    (
        _BILLING,
        "project",
        "month-end",
        "Closing a month",
        "The books close on the third working day.\n\n"
        "1. Match bank lines to invoices.\n"
        "2. Send reminders for invoices that are 10 days overdue.\n"
        "3. Export the ledger for the accountant.\n",
    ),
    (
        _BILLING,
        "project",
        "northwind",
        "Invoicing Northwind",
        "Northwind pays in euros, and returns any invoice that lacks a purchase order number.",
    ),
    (
        _SUPPORT,
        "project",
        "late-parcels",
        "When to resend an order",
        "Offer to resend an order once tracking has not moved for five working days.",
    ),
)


async def fill(admin: Client) -> None:
    assistant = await admin.key("dana", "memory_read", "memory_write")

    async def approved(path: str, **members: object) -> None:
        change = (await assistant.post(path, **members))["change"]
        await admin.post("/company/changes/decide", change_id=change["id"], verdict="kept")

    for place, shelf, name, description, content in _KEPT:
        meta = {"description": description}
        await approved("/notes/save", **place, shelf=shelf, name=name, content=content, meta=meta)
    await approved(
        "/notes/patch",
        **_BILLING,
        shelf="project",
        name="month-end",
        old_text="10 days",
        new_text="7 days",
    )
    await assistant.post(
        "/notes/save",
        **_BILLING,
        shelf="project",
        name="small-balances",
        content="Write off an open balance below 5 euros instead of sending a reminder.",
        meta={"description": "When not to chase a payment"},
    )
