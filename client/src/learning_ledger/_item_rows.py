"""The items of OpenAI's Responses API as a conversation's rows, and back."""

import json
from collections.abc import Iterable
from typing import Any

from learning_ledger._batches import check_limits, split
from learning_ledger._route import invalid
from learning_ledger.errors import LedgerError
from learning_ledger.models import (
    ConversationDraftDict,
    ConversationItem,
    ConversationMessage,
    ConversationWho,
)

# The service's limits, less what the request around the rows takes.
_MOST_ROWS = 100
_MOST_BYTES = 8 * 2**20 - 8192
_MOST_LEVELS = 60


def batches_of(items: Iterable[object]) -> list[list[ConversationDraftDict]]:
    """Each fits one request. An item that the service would refuse is refused before the first."""
    rows = []
    for number, item in enumerate(items):
        try:
            rows.append(_row_of(item))
        except (TypeError, ValueError, RecursionError) as failure:
            cause = (
                "its text must be valid Unicode" if isinstance(failure, UnicodeError) else failure
            )
            raise invalid(f"items[{number}] cannot be kept, so none was added: {cause}") from None
    return split(rows, most=_MOST_ROWS, most_bytes=_MOST_BYTES)


def item_of(row: ConversationMessage) -> Any:
    """A row of plain text, as another program may add to the thread, is a message too."""
    if isinstance(row.data, ConversationItem):
        return row.data.item
    if row.data is None:
        return {"role": row.who, "content": row.text}
    raise LedgerError(
        f"row {row.seq} of this thread holds another engine's files, calls or results, "
        "which have no form as an item; give the session a thread of its own"
    )


def _row_of(item: object) -> ConversationDraftDict:
    # A copy, in which tuples are lists and keys are text, as any stored session gives them back.
    item = json.loads(_encoded(item))
    check_limits(item, _MOST_LEVELS)
    members = item if isinstance(item, dict) else {}
    # The text only repeats a part of the item, so it is the first to go.
    for text in (_text_of(members), None):
        row: ConversationDraftDict = {"who": _who(members), "text": text, "data": {"item": item}}
        size = len(_encoded(row)) + len(",")
        if size <= _MOST_BYTES:
            return row
    raise ValueError(f"it takes {size} bytes, and the most is {_MOST_BYTES}")


def _encoded(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode()


def _who(item: dict[str, Any]) -> ConversationWho:
    kind = str(item.get("type"))
    if item.get("role") in ("user", "system", "developer") or kind == "mcp_approval_response":
        return "user"
    if kind.endswith("_output"):
        return "tool"
    return "summary" if kind == "compaction" else "assistant"


def _text_of(item: dict[str, Any]) -> str | None:
    """The words of the user or of the model. Instructions, reasoning and tools' data have none."""
    if item.get("role") not in ("user", "assistant"):
        return None
    content = item.get("content")
    if isinstance(content, str):
        return content
    parts = content if isinstance(content, list) else []
    words = (part.get("text", part.get("refusal")) for part in parts if isinstance(part, dict))
    return "\n".join(each for each in words if isinstance(each, str)) or None
