"""Driving the value routes."""

from dataclasses import dataclass, field, replace

from tests.support.api import SHARED, Client, succeeded

HOUR = 3_600_000


def written(key, value, namespace=("facts",), **members):
    return {"namespace": list(namespace), "key": key, "value": value, **members}


@dataclass(frozen=True)
class Values:
    """A client's requests about one owner's values. `post` gives the response."""

    client: Client
    user_id: str | None = None
    scope: dict = field(default_factory=SHARED.copy)

    def of(self, user_id, **scope):
        return replace(self, user_id=user_id, scope=self.scope | scope)

    async def post(self, path, **members):
        members = {"scope": self.scope, "user_id": self.user_id} | members
        return await self.client.post(f"/values{path}", **members)

    async def write(self, *writes, **members):
        return succeeded(await self.post("/write", writes=writes, **members))["changes"]

    async def put(self, key, value, namespace=("facts",), **members):
        (change,) = await self.write(written(key, value, namespace, **members))
        return change

    async def item(self, key, namespace=("facts",), **members):
        refs = [{"namespace": namespace, "key": key}]
        return succeeded(await self.post("/read", refs=refs, **members))["items"][0]

    async def get(self, key, namespace=("facts",), **members):
        item = await self.item(key, namespace, **members)
        return item and item["value"]

    async def pages(self, path, **members):
        """The items of each page."""
        pages, cursor = [], None
        while not pages or cursor:
            page = succeeded(await self.post(path, **members, cursor=cursor))
            pages.append(page["items"])
            cursor = page["next_cursor"]
        return pages

    async def search(self, **members):
        return [item for page in await self.pages("/search", **members) for item in page]

    async def keys(self, **members):
        return [item["key"] for item in await self.search(**members)]

    async def namespaces(self, **members):
        return [item for page in await self.pages("/namespaces", **members) for item in page]
