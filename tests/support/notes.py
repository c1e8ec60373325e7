"""A shelf of notes as one key sees it, and a way to fill one without the routes."""

from dataclasses import dataclass, replace

from app.memory import changes
from app.memory.documents import DocumentKey
from app.store import Learner
from tests.support.api import Client, succeeded


@dataclass(frozen=True)
class Shelf:
    client: Client
    shelf: str = "project"
    project_id: str = "billing"
    agent_id: str = "clerk"
    user_id: str | None = None

    def but(self, **changed):
        return replace(self, **changed)

    async def post(self, verb, /, **members):
        place = {"project_id": self.project_id, "agent_id": self.agent_id, "user_id": self.user_id}
        if verb not in ("search", "block"):
            place["shelf"] = self.shelf
        return await self.client.post(f"/notes/{verb}", **place | members)

    async def ok(self, verb, /, **members):
        return succeeded(await self.post(verb, **members))

    async def save(self, name, content="Some text.", **members):
        return (await self.ok("save", name=name, content=content, **members))["change"]

    async def patch(self, name, old_text, new_text, **members):
        edit = {"old_text": old_text, "new_text": new_text}
        return (await self.ok("patch", name=name, **edit, **members))["change"]

    async def forget(self, name, **members):
        return (await self.ok("forget", name=name, **members))["change"]

    async def decide(self, change, verdict):
        return await self.post("decide", change_id=change["id"], verdict=verdict)

    async def read(self, name):
        return (await self.ok("read", name=name))["note"]

    async def search(self, query, **members):
        """The names found."""
        return [note["name"] for note in (await self.ok("search", query=query, **members))["notes"]]

    async def block(self, **members):
        return (await self.ok("block", **members))["block"]


async def stock(company, contents):
    """Puts notes, by name, on the billing project's shelf, in one transaction."""
    async with company.write_alone("stocker") as write:
        for name, content in contents.items():
            key = DocumentKey(Learner("billing", "", None), "notes", name)
            body = {"content": content, "meta": {}}
            await changes.move(
                write, key, body, project_id="billing", agent_id="clerk", reason="Stocked."
            )
