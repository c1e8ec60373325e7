"""A session of the OpenAI Agents SDK, kept as a conversation in the ledger."""

import asyncio
from typing import Any, cast

try:
    from agents import TResponseInputItem
    from agents.memory import (
        SessionSettings,
        await_session_mutation,
        coerce_session_settings,
        resolve_session_limit,
    )
except ImportError as missing:
    raise ImportError(
        "LedgerSession needs openai-agents 0.30 or later: "
        "install learning-ledger-client with its extra `openai-agents`"
    ) from missing

from learning_ledger._item_rows import batches_of, item_of
from learning_ledger._ledger import AsyncLedger
from learning_ledger._omit import OMIT, Omit
from learning_ledger.errors import LedgerError
from learning_ledger.models import ConversationMessage, ConversationWithdrawResponse, ScopeInputDict

__all__ = ["LedgerSession"]

_PAGE_ROWS = 200
_MOST_LAST = 2**32 - 1


class LedgerSession:
    """One user's history in the thread that `session_id` names.

    Args:
        session_id: The thread's name. It outlives a forget, so keep personal data out of it.
        ledger: With a key from `learning-ledger key issue --framework`. You close it.
        user: Whose history this is, and so whose forget erases it. None is the agent's own.
            A session reaches no other user's items, even under the same `session_id`.

    Reading raises `UserForgotten`, `LearningFrozen` while memory is off, or `Unreachable`, where
    an empty history would be a wrong answer.
    """

    def __init__(
        self,
        session_id: str,
        ledger: AsyncLedger,
        *,
        project: str,
        agent: str,
        user: str | None,
        session_settings: SessionSettings | dict[str, Any] | None = None,
    ) -> None:
        if not isinstance(ledger, AsyncLedger):
            raise TypeError(f"ledger must be an AsyncLedger, not a {type(ledger).__name__}")
        self.session_id = session_id
        self.session_settings: SessionSettings | None = coerce_session_settings(
            session_settings or {}
        )
        self._conversations = ledger.conversations
        self._scope: ScopeInputDict = {
            "project_id": project,
            "agent_id": agent,
            "visibility": "shared",
        }
        self._user = user
        # An operation may take several requests, and another must not come between them.
        self._turn = asyncio.Lock()

    async def get_items(self, limit: int | None = None) -> list[TResponseInputItem]:
        """The latest `limit` items, oldest first. None is the limit of `session_settings`."""
        limit = resolve_session_limit(limit, self.session_settings)
        if limit is not None and limit <= 0:
            return []
        last: int | Omit = OMIT if limit is None else min(limit, _MOST_LAST)
        rows: list[ConversationMessage] = []
        more = True
        async with self._turn:
            while more:
                page = await self._conversations.read(
                    scope=self._scope,
                    thread=self.session_id,
                    started_by=self._user,
                    after_seq=rows[-1].seq if rows else 0,
                    last=OMIT if rows else last,
                    limit=_PAGE_ROWS,
                )
                rows += page.messages
                more = page.more
        # Another process may have appended between two pages.
        return [item_of(row) for row in (rows[-limit:] if limit else rows)]

    async def add_items(self, items: list[TResponseInputItem]) -> None:
        """Checks all the items, and then appends them in as many requests as they need."""
        batches = batches_of(items)

        async def append() -> None:
            for batch in batches:
                await self._conversations.append(
                    scope=self._scope,
                    thread=self.session_id,
                    session_id=self.session_id,
                    started_by=self._user,
                    messages=batch,
                )

        async with self._turn:
            await await_session_mutation(append())

    async def pop_item(self) -> TResponseInputItem | None:
        """Withdraws the latest item, which administrators can still see, and returns it."""
        answer = await self._withdraw(last=1)
        if answer.withdrawn and answer.newest is None:
            raise LedgerError(
                "an item was withdrawn but cannot be shown: "
                "the key lacks memory_read, or the item has been erased since"
            )
        return cast("TResponseInputItem", item_of(answer.newest)) if answer.newest else None

    async def clear_session(self) -> None:
        """Withdraws every item. Administrators can still see them until they are erased."""
        await self._withdraw(last=None)

    async def _withdraw(self, *, last: int | None) -> ConversationWithdrawResponse:
        async with self._turn:
            return await await_session_mutation(
                self._conversations.withdraw(
                    scope=self._scope,
                    thread=self.session_id,
                    started_by=self._user,
                    last=last,
                    all=last is None,
                )
            )
