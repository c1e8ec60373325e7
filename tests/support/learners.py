"""Driving the learner routes."""

import uuid
from dataclasses import dataclass, replace

from tests.support.api import SHARED, Client, succeeded

COMPANY_TARGET = {"type": "company"}
AGENT_TARGET = {"type": "agent", "agent_id": SHARED["agent_id"]}


def learner_target(user_id, scope=SHARED):
    where = {name: scope[name] for name in ("project_id", "agent_id")}
    return {"type": "learner", **where, "user_id": user_id}


def proposed(**members):
    """A change to propose, under a request id of its own."""
    lesson = {"kind": "lesson", "subject": "currency", "after": {"text": "Quote in euros."}}
    return {"request_id": uuid.uuid4().hex, **lesson, **members}


@dataclass(frozen=True)
class Learning:
    """A client's requests about one learner. `post`, `propose` and `decide` give the response."""

    client: Client
    scope: dict
    user_id: str | None = None

    def about(self, user_id, **scope):
        return replace(self, user_id=user_id, scope=self.scope | scope)

    async def post(self, path, **members):
        members = {"scope": self.scope, "user_id": self.user_id} | members
        return await self.client.post(f"/learners{path}", **members)

    async def pages(self, path, **members):
        members = {"scope": self.scope, "user_id": self.user_id} | members
        return await self.client.pages(f"/learners{path}", **members)

    async def join(self, session_id, **members):
        return succeeded(await self.post("/sessions", session_id=session_id, **members))["session"]

    async def propose(self, *, session_id=None, keep=False, **members):
        change = proposed(**members)
        return await self.post("/changes", session_id=session_id, change=change, keep=keep)

    async def pending(self, **members):
        return succeeded(await self.propose(**members))["change"]

    async def kept(self, **members):
        return await self.pending(keep=True, **members)

    async def decide(self, change, verdict, **members):
        return await self.post(
            "/changes/decide", change_id=change["id"], verdict=verdict, **members
        )

    async def decided(self, change, verdict, **members):
        return succeeded(await self.decide(change, verdict, **members))["change"]

    async def read(self, change):
        return succeeded(await self.post("/changes/read", change_id=change["id"]))["change"]

    async def state(self):
        return succeeded(await self.post("/state"))["state"]

    async def docs(self, table="lessons"):
        """Each document's body and version, by id."""
        found = await self.pages("/docs", table=table)
        return {doc["id"]: (doc["body"], doc["version"]) for doc in found}
