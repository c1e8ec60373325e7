"""Two conversations: one with tool calls and a summary, and one whose call is still open."""

from typing import TypedDict

from app.demo.access import new_key, scope
from learning_ledger import AsyncLedger, models


class _Call(TypedDict):
    id: str
    tool: str


_FIND: _Call = {"id": "call-1", "tool": "find_invoice"}
_REMIND: _Call = {"id": "call-2", "tool": "send_reminder"}
_TRACK: _Call = {"id": "call-1", "tool": "track_parcel"}

_INVOICE_TURNS: list[list[models.ConversationDraftDict]] = [
    [
        {"who": "user", "text": "Has Northwind paid invoice 4471 yet?"},
        {"who": "assistant", "data": {"calls": [{**_FIND, "input": {"number": 4471}}]}},
        {
            "who": "tool",
            "data": {**_FIND, "result": {"total": 1280, "paid": 800, "days_overdue": 12}},
        },
        {
            "who": "assistant",
            "text": "Only in part: 800 of 1,280 euros. The other 480 are 12 days overdue.",
        },
    ],
    [
        {
            "who": "user",
            "text": "Send them a reminder. Keep it friendly, they usually pay on time.",
        },
        {
            "who": "assistant",
            "text": "Sending it now.",
            "data": {"calls": [{**_REMIND, "input": {"invoice": 4471, "tone": "friendly"}}]},
        },
        {"who": "tool", "data": {**_REMIND, "result": {"sent_to": "accounts@northwind.example"}}},
        {"who": "assistant", "text": "The reminder went to their accounts team."},
        {
            "who": "summary",
            "text": "Northwind owes 480 of 1,280 euros on invoice 4471, 12 days overdue. "
            "A friendly reminder was sent to their accounts team.",
            "data": {"upTo": 8},
        },
    ],
    [
        {"who": "user", "text": "Thanks. When should I chase them again?"},
        {"who": "assistant", "text": "Give them a week. If the 480 euros are still open, call."},
    ],
]
_PARCEL_TURNS: list[list[models.ConversationDraftDict]] = [
    [
        {"who": "user", "text": "Order 9083 should have arrived yesterday. Where is it?"},
        {"who": "assistant", "data": {"calls": [{**_TRACK, "input": {"order": 9083}}]}},
    ]
]


async def fill(admin: AsyncLedger) -> None:
    engine = await new_key(admin, "chat-engine", "memory_read", "memory_write", "learner_host")
    for place, thread, user_id, turns in (
        (scope("billing", "clerk"), "northwind-invoice", "dana", _INVOICE_TURNS),
        (scope("support", "helper"), "late-parcel", "omar", _PARCEL_TURNS),
    ):
        for number, messages in enumerate(turns, 1):
            await engine.conversations.append(
                scope=place,
                thread=thread,
                request_id=f"turn-{number}",
                run=f"run-{number}",
                started_by=user_id,
                session_id=f"{thread}-session",
                messages=messages,
            )
