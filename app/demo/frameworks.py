"""What a LangGraph agent leaves in its store, and an OpenAI Agents one in its session."""

import json
from typing import Any

from app.demo.access import new_key, scope
from learning_ledger import AsyncLedger, models

_DAY_MILLIS = 86_400_000
_THREAD = "damaged-parcel"
# One grey pixel.
_PHOTO = (
    "data:image/png;base64,"
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNoAAAAggCBd81ytgAAAABJRU5ErkJggg=="
)

_DANA = ["users", "dana"]
_INVOICING = {"currency": "EUR", "send_to": "dana@example.com", "payment_days": 30}
_VALUES: dict[str, list[models.ValueWriteDict]] = {
    "dana": [
        {"namespace": _DANA, "key": "invoicing", "value": _INVOICING},
        {
            "namespace": _DANA,
            "key": "reminders",
            "value": {"fact": "Wants to read each reminder before it goes to a customer."},
        },
        {
            "namespace": _DANA,
            "key": "away",
            "value": {"fact": "Is on leave this week. Omar approves credit notes meanwhile."},
            "ttl_millis": 5 * _DAY_MILLIS,
        },
    ],
    "omar": [
        {
            "namespace": ["users", "omar"],
            "key": "invoicing",
            "value": {"currency": "GBP", "send_to": "omar@example.com", "payment_days": 14},
        }
    ],
}


def _said(role: models.ConversationWho, text: str, content: Any) -> models.ConversationDraftDict:
    return {"who": role, "text": text, "data": {"item": {"role": role, "content": content}}}


def _user(text: str, *parts: dict[str, str]) -> models.ConversationDraftDict:
    return _said("user", text, [{"type": "input_text", "text": text}, *parts] if parts else text)


def _assistant(text: str) -> models.ConversationDraftDict:
    return _said("assistant", text, [{"type": "output_text", "text": text, "annotations": []}])


def _tool_use(name: str, arguments: object, output: object) -> list[models.ConversationDraftDict]:
    call_id = f"call_{name}"
    call = {"type": "function_call", "name": name, "arguments": json.dumps(arguments)}
    answer = {"type": "function_call_output", "output": json.dumps(output)}
    return [
        {"who": "assistant", "data": {"item": call | {"call_id": call_id}}},
        {"who": "tool", "data": {"item": answer | {"call_id": call_id}}},
    ]


async def fill(admin: AsyncLedger) -> None:
    runner = await new_key(
        admin, "agent-runner", "memory_read", "memory_write", "memory_review", "learner_host"
    )
    await _fill_store(runner)
    await _fill_session(runner)


async def _fill_store(runner: AsyncLedger) -> None:
    clerk = scope("billing", "clerk")
    for user_id, writes in _VALUES.items():
        await runner.values.write(scope=clerk, user_id=user_id, writes=writes, keep=True)
    longer: models.ValueWriteDict = {
        "namespace": _DANA,
        "key": "invoicing",
        "value": _INVOICING | {"payment_days": 90},
    }
    await runner.values.write(scope=clerk, user_id="dana", writes=[longer], keep=False)


async def _fill_session(runner: AsyncLedger) -> None:
    helper = scope("support", "helper")

    async def add(*rows: models.ConversationDraftDict) -> None:
        await runner.conversations.append(
            scope=helper, thread=_THREAD, started_by="omar", session_id=_THREAD, messages=rows
        )

    photo = {"type": "input_image", "image_url": _PHOTO, "detail": "auto"}
    await add(
        _user("Order 9120 came with a cracked lid. Here is a photo.", photo),
        *_tool_use("find_order", {"order": 9120}, {"article": "Teapot", "in_stock": True}),
        _assistant("I am sorry about the lid. Would you like a new teapot, or a refund?"),
    )
    await add(_user("A refund."))
    # As `pop_item` does when a user takes a message back.
    await runner.conversations.withdraw(scope=helper, thread=_THREAD, last=1)
    await add(
        _user("A new teapot, please."),
        *_tool_use("resend_order", {"order": 9120}, {"arrives": "Thursday"}),
        _assistant("It is on its way, and should arrive on Thursday."),
    )
