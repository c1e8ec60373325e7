"""Reading the activity feed."""

from dataclasses import dataclass, field

from tests.support.api import Client

ACTIVITY = "/company/activity"


@dataclass
class Follower:
    """Keeps its cursor, as a shipper does."""

    client: Client
    filters: dict = field(default_factory=dict)
    cursor: str | None = None

    async def news(self, **members):
        """Every event since the last call."""
        events, more = [], True
        while more:
            asked = {"order": "oldest", "limit": 100, **self.filters, **members}
            page = await self.client.ok(ACTIVITY, **asked, cursor=self.cursor)
            events += page["items"]
            self.cursor, more = page["next_cursor"], page["more"]
        return events


async def following(client, **filters):
    """A follower that has read all that there is."""
    follower = Follower(client, filters)
    await follower.news()
    return follower


async def every_event(client, **filters):
    """Oldest first."""
    return await Follower(client, filters).news()


def actions(events):
    return [event["action"] for event in events]
