"""Asking what an agent recalls."""

from dataclasses import dataclass, field, replace

from tests.support.api import SHARED, Client, succeeded


@dataclass(frozen=True)
class Recall:
    client: Client
    user_id: str | None = None
    scope: dict = field(default_factory=SHARED.copy)

    def of(self, user_id, **scope):
        return replace(self, user_id=user_id, scope=self.scope | scope)

    async def post(self, query, **members):
        members = {"scope": self.scope, "user_id": self.user_id, "query": query} | members
        return await self.client.post("/recall", **members)

    async def answer(self, query, **members):
        return succeeded(await self.post(query, **members))

    async def items(self, query, **members):
        return (await self.answer(query, **members))["items"]

    async def texts(self, query, **members):
        return [item["text"] for item in await self.items(query, **members)]
