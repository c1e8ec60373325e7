"""Rows of a conversation, and one thread as a client sees it."""

import uuid
from dataclasses import dataclass, field, replace

from tests.support.api import SHARED, Client, succeeded


def user(text="Has invoice 4471 been paid?"):
    return {"who": "user", "text": text}


def assistant(text="Yes, it was paid in full."):
    return {"who": "assistant", "text": text}


def calls(*ids, tool="search", input=None):
    made = [{"id": id, "tool": tool, "input": input or {}} for id in ids]
    return {"who": "assistant", "data": {"calls": made}}


def result(id, value="found", *, tool="search"):
    return {"who": "tool", "data": {"id": id, "tool": tool, "result": value}}


def failure(id, error="timed out", *, tool="search"):
    return {"who": "tool", "data": {"id": id, "tool": tool, "error": error}}


def summary(up_to, text="The user asked about an invoice."):
    return {"who": "summary", "text": text, "data": {"upTo": up_to}}


def item(value, who="assistant", text=None):
    return {"who": who, "text": text, "data": {"item": value}}


def seqs(messages):
    return [message["seq"] for message in messages]


@dataclass(frozen=True)
class Conversation:
    """As in `await Conversation(engine).append(user("Hello"), started_by="alice")`."""

    client: Client
    thread: str = "chat"
    scope: dict = field(default_factory=lambda: SHARED)

    def seen_by(self, client, visibility="private"):
        return replace(self, client=client, scope=self.scope | {"visibility": visibility})

    async def post(self, route, **members):
        path = f"/conversations/{route}"
        return await self.client.post(path, scope=self.scope, thread=self.thread, **members)

    async def try_append(self, *messages, **members):
        """A `user` row is nobody's unless the test says whose."""
        members.setdefault("request_id", uuid.uuid4().hex)
        if any(message["who"] == "user" for message in messages):
            members.setdefault("started_by", None)
        return await self.post("append", messages=messages, **members)

    async def append(self, *messages, **members):
        return succeeded(await self.try_append(*messages, **members))["messages"]

    async def try_withdraw(self, **members):
        members.setdefault("request_id", uuid.uuid4().hex)
        return await self.post("withdraw", **members)

    async def withdraw(self, **members):
        return succeeded(await self.try_withdraw(**members))

    async def read(self, **members):
        return succeeded(await self.post("read", **members))

    async def messages(self, **members):
        return (await self.read(**members))["messages"]

    async def context(self, **members):
        return succeeded(await self.post("context", **members))

    async def threads(self, **members):
        """Every thread that the client sees in this scope."""
        return await self.client.pages("/conversations/query", scope=self.scope, **members)
