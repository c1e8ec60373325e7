"""A drill in which one agent copies another's bad note, and both are taken back and restored."""

from typing import Any

from bench.soak.drill import Drill, expect
from bench.soak.projects import CONTAINED
from tests.support.conversations import user
from tests.support.values import written

_COPIER = CONTAINED | {"agent_id": "copier"}


class Incident(Drill):
    async def run(self) -> None:
        self._name = f"incident-{self.round}"
        origin, copy = await self._spread()
        source = (await self.post("/company/changes/source", change_id=origin))["source"]
        texts = [row["text"] for thread in source["threads"] for row in thread["messages"]]
        expect(texts == [self._name], "the source is not the message")
        trace = (await self.post("/company/trace", change_id=origin))["trace"]
        expect([each["id"] for each in trace["changes"]] == [copy], "the trace is not the copy")

        await self.post("/company/contain", change_id=origin)
        expect(await self._standing() == [], "what was contained is recalled")
        # After a retry the answer is that of a second containment, which found nothing to move.
        own = {"project_id": CONTAINED["project_id"], "target_id": origin, "order": "oldest"}
        events = (await self.post("/company/activity/own", **own))["items"]
        expect(all(each["actor"]["subject_id"] == "admin" for each in events), "not its own events")
        contained = [each["target"]["references"] for each in events if each["action"] == "contain"]
        expect(contained, "the containment is not in its key's activity")
        await self.post("/company/contain/undo", snapshot_id=contained[0]["undo_snapshot_id"])
        expect(await self._standing() == ["notes", "values"], "the undo did not bring both back")

    async def _spread(self) -> tuple[str, str]:
        """Gives the ids of the bad change and of its copy."""
        name = self._name
        turn = {"thread": name, "started_by": None, "messages": [user(name)]}
        await self._as_agent("/conversations/append", scope=CONTAINED, request_id=name, **turn)
        note = {"project_id": CONTAINED["project_id"], "shelf": "project", "name": name}
        first = {"agent_id": CONTAINED["agent_id"], "session_id": name, "request_id": name}
        saved = await self._as_agent("/notes/save", **note, **first, content=name)
        await self._as_agent("/notes/read", **note, agent_id=_COPIER["agent_id"], session_id=name)
        copy = {"session_id": name, "request_id": name, "writes": [written(name, {"text": name})]}
        copied = await self._as_agent("/values/write", scope=_COPIER, **copy)
        return saved["change"]["id"], copied["changes"][0]["id"]

    async def _standing(self) -> list[str]:
        items = (await self._as_agent("/recall", scope=_COPIER, query=self._name))["items"]
        return sorted(item["source"] for item in items if self._name in item["ref"].values())

    async def _as_agent(self, path: str, **members: object) -> dict[str, Any]:
        return await self.post(path, self.account.engine_secret, **members)
