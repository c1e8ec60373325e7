"""One agent's memory in one project, with each outcome put in words for a model."""

import asyncio
from collections.abc import Awaitable
from datetime import UTC, datetime
from typing import Any

import orjson

from app.client.errors import Refused, Unreachable
from app.client.ledger import Ledger
from app.mcp import arguments

# An MCP client gives up on a server that is slow to start or to list its tools.
_PATIENCE_SECONDS = 10


class Memory:
    def __init__(self, ledger: Ledger, project_id: str, agent_id: str) -> None:
        self._ledger = ledger
        self._place = {"project_id": project_id, "agent_id": agent_id}

    async def capabilities(self) -> frozenset[str]:
        identity = await self._promptly(self._ledger.get("/identity"))
        return frozenset(identity["credential"]["spec"]["capabilities"])

    async def block(self, budget_bytes: int | None = None) -> str:
        budget = {} if budget_bytes is None else {"budget_bytes": budget_bytes}
        return str((await self._promptly(self._notes("block", **budget)))["block"]["text"])

    async def search(self, asked: arguments.Search) -> str:
        found = await self._notes("search", **asked.model_dump())
        if not found["notes"]:
            return "No note matches. Notes that await approval are not searched."
        # As JSON, so that no note can pass for another or for the words of the tool.
        return orjson.dumps({"notes": found["notes"], "more": found["more"]}).decode()

    async def save(self, asked: arguments.Save) -> str:
        # Without a hash the note must be new, so that a model overwrites only what it has read.
        return await self._ask("save", asked.replace(if_hash=asked.if_hash or ""))

    async def patch(self, asked: arguments.Patch) -> str:
        return await self._ask("patch", asked)

    async def forget(self, asked: arguments.Change) -> str:
        return await self._ask("forget", asked)

    async def persist(self, asked: arguments.Persist) -> str:
        snapshot = (await self._in_scope("/learners/snapshots", label=asked.label))["snapshot"]
        return (
            f"Took snapshot {snapshot['id']}. Pass that as snapshot_id to roll back to it; "
            "its index is 0 only until a newer one is taken."
        )

    async def rollback(self, asked: arguments.Rollback) -> str:
        answer = await self._in_scope("/learners/snapshots/rollback", **asked.model_dump())
        return _rollback_in_words(answer["rollback"])

    async def _ask(self, verb: str, asked: arguments.Change) -> str:
        change = (await self._notes(verb, **asked.model_dump()))["change"]
        what = f"the {verb} of `{asked.name}` on the {asked.shelf} shelf"
        match change["verdict"]:
            case "kept":
                return f"Done: {what} took effect."
            case "pending":
                return (
                    f"Pending: {what} awaits approval (change {change['id']}). It has not taken "
                    "effect, and search will not show it until a reviewer keeps it. "
                    "Do not repeat the call."
                )
        return f"Not in effect: {what} was {change['verdict']} by a reviewer."

    async def _notes(self, verb: str, **members: object) -> Any:
        try:
            return await self._ledger.post(f"/notes/{verb}", **self._place, **members)
        except Refused as refusal:
            if refusal.code != "forbidden":
                raise
            project_id, agent_id = self._place.values()
            message = f"{refusal.message} (the project is {project_id}, the agent {agent_id})"
            raise Refused(refusal.status, refusal.code, message) from None

    async def _in_scope(self, path: str, **members: object) -> Any:
        """Posts with the private scope, or with the shared one if the key holds only that."""
        try:
            scope = {**self._place, "visibility": "private"}
            return await self._ledger.post(path, scope=scope, **members)
        except Refused as refusal:
            if refusal.code != "forbidden":
                raise
        scope = {**self._place, "visibility": "shared"}
        return await self._ledger.post(path, scope=scope, **members)

    async def _promptly(self, request: Awaitable[Any]) -> Any:
        try:
            return await asyncio.wait_for(request, _PATIENCE_SECONDS)
        except TimeoutError:
            raise Unreachable(f"the service at {self._ledger.url} did not answer in time") from None


def _rollback_in_words(rollback: Any) -> str:
    snapshot, changes = rollback["snapshot"], rollback["changes"]
    taken = datetime.fromtimestamp(snapshot["created_at_millis"] // 1000, UTC)
    outcome = "Nothing was changed. A rollback would go" if rollback["dry_run"] else "Rolled"
    lines = [
        f"{outcome} back to snapshot {snapshot['id']} of {taken:%Y-%m-%d %H:%M:%S} UTC: "
        f"{rollback['restored']} restored, {rollback['removed']} removed.",
        *map(_move_in_words, changes),
    ]
    if unlisted := rollback["restored"] + rollback["removed"] - len(changes):
        lines.append(f"- and {unlisted} more")
    if undo_id := rollback["undo_snapshot_id"]:
        lines.append(f"To undo this, roll back to snapshot_id {undo_id}.")
    return "\n".join(lines)


def _move_in_words(move: Any) -> str:
    place = move["table"]
    if place == "notes":
        place = "user shelf" if move["user_id"] else "project shelf"
    caution = ", with another agent's edits to it" if move["changed_by_others"] else ""
    return f"- {move['action']}: `{move['id']}` ({place}){caution}"
