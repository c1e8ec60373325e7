"""Sessions that are shown one note, and the trace that must list them."""

from bench.soak.journal import Account, Fact, change_fact
from bench.soak.writers import PLACE, Task
from tests.support.api import Client

_NOTE = {"shelf": "project", "name": "bulletin"}
_MOST_LISTED = 10_000


async def post_bulletin(task: Task) -> None:
    secret = task.account.engine_secret
    answer = await task.write("note", secret, "/notes/save", **PLACE, **_NOTE, content="Pay early.")
    task.account.bulletin_id = answer["change"]["id"]
    task.account.facts[change_fact(answer["change"])] += 1
    task.account.facts[Fact(None, "ledger row")] += 2
    task.note(None, "kept")
    task.note(None, "version", "notes bulletin")


async def show_bulletin(task: Task) -> None:
    """The second read shows the session nothing new, and so must record nothing."""
    if task.account.exposures >= _MOST_LISTED:
        return
    task.account.exposures += 1
    reads = [
        ("/notes/read", PLACE | _NOTE | {"user_id": task.person.name}),
        ("/recall", task.as_host | {"query": "bulletin", "sources": ["notes"], "limit": 1}),
    ]
    for path, members in task.random.sample(reads, task.random.choice([1, 1, 2])):
        await task.read(task.account.engine_secret, path, **members, session_id=task.id)
    task.journal.writes["exposure"] += 1
    task.note(task.person.name, "exposure", task.id)
    task.note(task.person.name, "ledger row")


async def exposures(admin: Client, account: Account) -> list[Fact]:
    answer = await admin.ok("/company/trace", change_id=account.bulletin_id, limit=_MOST_LISTED)
    sessions = answer["trace"]["sessions"]
    return [Fact(each["user_id"], "exposure", each["session_id"]) for each in sessions]
