"""Notes on both shelves: some kept, one patched since, and one that awaits approval."""

from typing import TypedDict

from app.demo.access import new_key
from learning_ledger import AsyncLedger, models


class _Place(TypedDict):
    project_id: str
    agent_id: str


_BILLING: _Place = {"project_id": "billing", "agent_id": "clerk"}
_SUPPORT: _Place = {"project_id": "support", "agent_id": "helper"}

_KEPT: tuple[tuple[_Place, models.NoteShelf, str, str, str], ...] = (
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


async def fill(admin: AsyncLedger) -> None:
    assistant = await new_key(admin, "dana", "memory_read", "memory_write")

    async def approve(asked: models.NoteChangeResponse) -> None:
        await admin.review.decide_change(change_id=asked.change.id, verdict="kept")

    for place, shelf, name, description, content in _KEPT:
        meta = {"description": description}
        await approve(
            await assistant.notes.save(**place, shelf=shelf, name=name, content=content, meta=meta)
        )
    patched = await assistant.notes.patch(
        **_BILLING,
        shelf="project",
        name="month-end",
        old_text="10 days",
        new_text="7 days",
    )
    await approve(patched)
    await assistant.notes.save(
        **_BILLING,
        shelf="project",
        name="small-balances",
        content="Write off an open balance below 5 euros instead of sending a reminder.",
        meta={"description": "When not to chase a payment"},
    )
