"""Values that are overwritten, deleted, and left to expire."""

import asyncio
import time
from collections.abc import AsyncIterator
from typing import Any

from bench.soak.journal import Account, Fact
from bench.soak.projects import EXPIRING
from bench.soak.writers import Task
from tests.support.api import Client
from tests.support.values import Values, written

_KEYS = 3
_TTL_MILLIS = 1000
# Several heartbeats.
_EXPIRY_SECONDS = 30


async def put(task: Task, key: str | None = None) -> None:
    key = key or f"key-{task.random.randrange(_KEYS)}"
    change = await _write(task, "value", written(key, {"text": task.id}))
    task.note_kept("values", change["subject"])
    # Ids rise along a chain, in whatever order the answers arrive.
    place, values = (task.person.name, key), task.account.values
    values[place] = max(values.get(place, ()), (change["id"], task.id))


async def put_and_delete(task: Task) -> None:
    namespace = ["passing", task.id]
    for kind, value in (("value", {"text": task.id}), ("deleted value", None)):
        change = await _write(task, kind, written("key", value, namespace))
        task.note_kept("values", change["subject"], stays=False)
        for path, members in {
            "/values/read": {"refs": [{"namespace": namespace, "key": "key"}]},
            "/values/search": {"prefix": namespace},
            "/values/namespaces": {"prefix": namespace},
        }.items():
            answer = await task.read(task.account.engine_secret, path, **task.as_host, **members)
            shown = sum(item is not None for item in answer["items"])
            task.expect(shown == bool(value), f"{path} shows {shown} right after a {kind}")


async def put_to_expire(task: Task) -> None:
    await task.write(
        "expiring value",
        task.account.engine_secret,
        "/values/write",
        erasable=True,
        **task.as_host | {"scope": EXPIRING},
        request_id=task.id,
        writes=[written(task.id, {"text": task.id}, ttl_millis=_TTL_MILLIS)],
    )
    task.note(task.person.name, "expired", f"{task.id}#00")


async def _write(task: Task, kind: str, write: dict[str, object]) -> dict[str, Any]:
    request_id = task.id if write["value"] else f"{task.id}-delete"
    answer = await task.learn(kind, "/values/write", request_id=request_id, writes=[write])
    (change,) = answer["changes"]
    task.note_change(change)
    return change


async def expiries(admin: Client) -> AsyncIterator[Fact]:
    """Waits for the background, since nothing here asks for their erasure."""
    deadline, query = time.monotonic() + _EXPIRY_SECONDS, {"project_id": EXPIRING["project_id"]}
    while True:
        changes = await admin.pages("/company/changes/query", **query, limit=100)
        if time.monotonic() > deadline or not any(change["after"] for change in changes):
            break
        await asyncio.sleep(0.5)
    for change in changes:
        what = "not erased" if change["after"] else "expired"
        yield Fact(change["user_id"], what, change["request_id"])


async def misvalued(admin: Client, account: Account) -> AsyncIterator[str]:
    engine = Values(Client(admin.http, account.engine_secret))
    items = await engine.search(all_users=True, limit=100)
    stored = {(item["user_id"], item["key"]): item["value"]["text"] for item in items}
    gone = {person.name for person in account.forgotten}
    last = {place: text for place, (_, text) in account.values.items() if place[0] not in gone}
    for place in stored.keys() | last.keys():
        if stored.get(place) != last.get(place):
            yield f"the value {place} is {stored.get(place)}, and was last put as {last.get(place)}"
    for item in await engine.of(None, **EXPIRING).search(all_users=True, limit=100):
        yield f"the value {item['key']} outlived its time"
