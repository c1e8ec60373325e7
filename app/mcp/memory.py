"""One agent's memory in one project, with each outcome put in words for a model."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager, nullcontext
from datetime import UTC, datetime
from functools import partial
from typing import TypedDict, TypeVar

import orjson

from app.mcp import arguments
from learning_ledger import OMIT, AsyncLedger, Omit
from learning_ledger.errors import Forbidden, Unreachable
from learning_ledger.models import NoteChangeResponse, SnapshotDocumentChange, SnapshotRollback

T = TypeVar("T")

# An MCP client gives up on a server that is slow to start or to list its tools.
_PATIENCE_SECONDS = 10


class _Place(TypedDict):
    project_id: str
    agent_id: str


class _Sitting(_Place):
    session_id: str


class Memory:
    def __init__(
        self,
        ledger: AsyncLedger,
        project_id: str,
        agent_id: str,
        session_id: str,
        advising: Callable[[], AbstractContextManager[None]] = nullcontext,
    ) -> None:
        self.advising = advising
        """Rewords the errors that are raised within it, for whoever set the server up."""
        self._ledger = ledger
        self._place = _Place(project_id=project_id, agent_id=agent_id)
        self._sitting = _Sitting(**self._place, session_id=session_id)

    async def capabilities(self) -> frozenset[str]:
        identity = await self._promptly(self._ledger.identity.read())
        return frozenset(identity.credential.spec.capabilities)

    async def block(self, budget_bytes: int | Omit = OMIT) -> str:
        request = self._ledger.notes.block(**self._sitting, budget_bytes=budget_bytes)
        return (await self._promptly(self._naming_the_place(request))).block.text

    async def search(self, asked: arguments.Search) -> str:
        request = self._ledger.notes.search(**self._sitting, **asked.model_dump())
        found = await self._naming_the_place(request)
        if not found.notes:
            return "No note matches. Notes that await approval are not searched."
        # As JSON, so that no note can pass for another or for the words of the tool.
        return orjson.dumps(
            {"notes": [note.to_dict() for note in found.notes], "more": found.more}
        ).decode()

    async def save(self, asked: arguments.Save) -> str:
        # Without a hash the note must be new, so that a model overwrites only what it has read.
        return await self._ask(self._ledger.notes.save, asked.replace(if_hash=asked.if_hash or ""))

    async def patch(self, asked: arguments.Patch) -> str:
        return await self._ask(self._ledger.notes.patch, asked)

    async def forget(self, asked: arguments.Change) -> str:
        return await self._ask(self._ledger.notes.forget, asked)

    async def persist(self, asked: arguments.Persist) -> str:
        take = partial(self._ledger.snapshots.take_as_agent, label=asked.label)
        snapshot = (await self._in_scope(take)).snapshot
        return (
            f"Took snapshot {snapshot.id}. Pass that as snapshot_id to roll back to it; "
            "its index is 0 only until a newer one is taken."
        )

    async def rollback(self, asked: arguments.Rollback) -> str:
        roll_back = partial(self._ledger.snapshots.roll_back_as_agent, **asked.model_dump())
        answer = await self._in_scope(roll_back)
        return _rollback_in_words(answer.rollback)

    async def _ask(
        self, verb: Callable[..., Awaitable[NoteChangeResponse]], asked: arguments.Change
    ) -> str:
        change = (await self._naming_the_place(verb(**self._sitting, **asked.model_dump()))).change
        what = f"the {verb.__name__} of `{asked.name}` on the {asked.shelf} shelf"
        match change.verdict:
            case "kept":
                return f"Done: {what} took effect."
            case "pending":
                return (
                    f"Pending: {what} awaits approval (change {change.id}). It has not taken "
                    "effect, and search will not show it until a reviewer keeps it. "
                    "Do not repeat the call."
                )
        return f"Not in effect: {what} was {change.verdict} by a reviewer."

    async def _naming_the_place(self, request: Awaitable[T]) -> T:
        try:
            return await request
        except Forbidden as refusal:
            project_id, agent_id = self._place.values()
            raise Forbidden(
                f"{refusal} (the project is {project_id}, the agent {agent_id})"
            ) from None

    async def _in_scope(self, send: Callable[..., Awaitable[T]]) -> T:
        """Sends with the private scope, or with the shared one if the key holds only that."""
        try:
            return await send(scope={**self._place, "visibility": "private"})
        except Forbidden:
            return await send(scope={**self._place, "visibility": "shared"})

    async def _promptly(self, request: Awaitable[T]) -> T:
        try:
            return await asyncio.wait_for(request, _PATIENCE_SECONDS)
        except TimeoutError:
            raise Unreachable("the service did not answer in time") from None


def _rollback_in_words(rollback: SnapshotRollback) -> str:
    snapshot, changes = rollback.snapshot, rollback.changes
    taken = datetime.fromtimestamp(snapshot.created_at_millis // 1000, UTC)
    outcome = "Nothing was changed. A rollback would go" if rollback.dry_run else "Rolled"
    lines = [
        f"{outcome} back to snapshot {snapshot.id} of {taken:%Y-%m-%d %H:%M:%S} UTC: "
        f"{rollback.restored} restored, {rollback.removed} removed.",
        *map(_move_in_words, changes),
    ]
    if unlisted := rollback.restored + rollback.removed - len(changes):
        lines.append(f"- and {unlisted} more")
    if undo_id := rollback.undo_snapshot_id:
        lines.append(f"To undo this, roll back to snapshot_id {undo_id}.")
    return "\n".join(lines)


def _move_in_words(move: SnapshotDocumentChange) -> str:
    place: str = move.table
    if place == "notes":
        place = "user shelf" if move.user_id else "project shelf"
    caution = ", with another agent's edits to it" if move.changed_by_others else ""
    return f"- {move.action}: `{move.id}` ({place}){caution}"
