"""Every combination of filters gives what a plain look at all the events would."""

import random

from app.activity import indexing, scanning, times
from app.store import Chain
from tests.support.activity import ACTIVITY, every_event

START = 1_000_000
CHOICES = {
    "actions": [["login"], ["logout", "rollback"], ["redact"]],
    "credential_id": ["key-0", "key-1"],
    "project_id": ["project-0", "project-1"],
    "agent_id": ["agent-0", "agent-2"],
    "user_id": ["user-0", "user-3"],
    "since_millis": range(START - 20, START + 320),
    "until_millis": range(START - 20, START + 320),
}


def matches(event, name, wanted):
    match name:
        case "actions":
            return event["action"] in wanted
        case "since_millis":
            return event["at_millis"] >= wanted
        case "until_millis":
            return event["at_millis"] < wanted
    return (event["actor"] | event["target"])[name] == wanted


async def write_at_random(company, chance, moments):
    async with company.store.write_alone(None) as write:
        for moment in moments:
            # Clocks differ, and now and then one is far out.
            write.now = START + moment + chance.choice([0, 0, 0, 0, 0, 0, -3, 2, -90])
            write.credential_id = f"key-{chance.randrange(3)}"
            names = (f"{each}-{chance.randrange(4)}" for each in ("project", "agent", "user"))
            await write.append(Chain("u", *names), chance.choice(["login", "logout", "rollback"]))


async def newest_first(client, **members):
    events, cursor = [], None
    while True:
        page = await client.ok(ACTIVITY, **members, cursor=cursor)
        events += page["items"]
        if (cursor := page["next_cursor"]) is None:
            return events


async def test_filters_agree_with_a_scan(company, monkeypatch):
    for module, name in [(scanning, "STRIDE"), (scanning, "MOST_STRIDES"), (times, "_RUN")]:
        monkeypatch.setattr(module, name, 4)
    monkeypatch.setattr(indexing, "BATCH", 25)
    chance = random.Random(1)
    await write_at_random(company, chance, range(0, 300, 2))
    events = await every_event(company.admin)
    assert len(events) == 151

    for _ in range(40):
        names = chance.sample(list(CHOICES), chance.randint(1, 3))
        filters = {name: chance.choice(CHOICES[name]) for name in names}
        expected = [e for e in events if all(matches(e, *each) for each in filters.items())]
        limit = chance.choice([7, 30])
        assert await every_event(company.admin, **filters, limit=limit) == expected, filters
        assert await newest_first(company.admin, **filters, limit=limit) == expected[::-1], filters
