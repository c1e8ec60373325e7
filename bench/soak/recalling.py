"""Memory that is recalled as soon as it is acknowledged, and found afterwards."""

import re
from collections.abc import AsyncIterator

from bench.soak import values
from bench.soak.journal import Account, Fact
from bench.soak.writers import PLACE, Task
from tests.support.api import Client

# Each of these texts has it, so that one scan of the company finds them all.
_MARK = "heron"
_MARKED = re.compile(rf"{_MARK}-w\d+")


async def write_and_recall(task: Task) -> None:
    word, task.id = task.id, f"{_MARK}-{task.id}"
    # Under names of their own, so that no other writer replaces them.
    writes = {
        "notes": lambda: task.user_note(task.id),
        "lessons": task.reviewed_change,
        "values": lambda: values.put(task, task.id),
        "messages": task.messages,
    }
    source = task.random.choice(list(writes))
    await writes[source]()
    task.note(task.person.name, "found", task.id)
    if task.random.random() < 0.8:
        secret, path, whose = task.account.engine_secret, "/recall", task.as_host
    else:
        secret, path = task.account.admin_secret, "/company/recall"
        whose = PLACE | {"user_id": task.person.name}
    items = (await task.read(secret, path, **whose, query=word))["items"]
    texts = " ".join(item["text"] for item in items if item["source"] == source)
    task.expect(task.id in _MARKED.findall(texts), f"{path} misses one of the {source} at once")


async def finds(admin: Client) -> AsyncIterator[Fact]:
    """A text lies in several records, such as a document and its change, and counts once."""
    found, cursor = set(), None
    while True:
        page = await admin.ok("/company/find", text=_MARK, limit=100, cursor=cursor)
        for item in page["items"]:
            found.update((item["user_id"], text) for text in _MARKED.findall(item["snippet"])[:1])
        if (cursor := page["next_cursor"]) is None:
            break
    for user_id, text in found:
        yield Fact(user_id, "found", text)


async def misrecalled(admin: Client, account: Account) -> AsyncIterator[str]:
    writers = {fact.owner for fact in account.expected() if fact.what == "found"}
    for person in account.people + account.forgotten:
        answer = await admin.post("/company/recall", **PLACE, user_id=person.name, query=_MARK)
        is_recalled = answer.status_code != 410 and bool(answer.json()["items"])
        if is_recalled != (person.name in writers):
            yield f"{person.name} is {'still' if is_recalled else 'not'} recalled"
