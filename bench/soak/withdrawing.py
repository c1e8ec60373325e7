"""Messages that are taken back, in threads where other writers do the same."""

from collections.abc import AsyncIterator
from typing import Any

from bench.soak.journal import Account, Fact
from bench.soak.writers import Task
from tests.support.api import SHARED, Client
from tests.support.conversations import Conversation


async def append_and_withdraw(task: Task) -> None:
    """An append has two rows, so a withdrawal that was applied twice would take one too many."""
    secret, name = task.account.engine_secret, task.person.name
    rows = {"scope": SHARED, "thread": await task.messages("retracted"), "started_by": name}
    answer = await task.write(
        "withdrawal", secret, "/conversations/withdraw", **rows, request_id=task.id, last=1
    )
    taken = answer["newest"]
    task.account.facts[withdrawn_fact(taken)] += 1
    task.note(name, "ledger row")

    shown = (await task.read(secret, "/conversations/read", **rows, last=10))["messages"]
    task.expect(all(row["seq"] != taken["seq"] for row in shown), "a withdrawn message was read")
    asked = {"query": taken["text"], "sources": ["messages"]}
    recalled = (await task.read(secret, "/recall", **task.as_host, **asked))["items"]
    ref = {"thread": taken["thread"], "seq": taken["seq"]}
    task.expect(all(item["ref"] != ref for item in recalled), "a withdrawn message was recalled")


def withdrawn_fact(message: dict[str, Any]) -> Fact:
    return Fact(message["owner"], "withdrawn", f"{message['thread']} {message['seq']}")


async def miswithdrawn(admin: Client, account: Account) -> AsyncIterator[str]:
    withdrawn = {fact for fact in account.facts if fact.what == "withdrawn"}
    for thread in {fact.detail.split()[0] for fact in withdrawn}:
        conversation = Conversation(Client(admin.http, account.engine_secret), thread)
        after = 0
        while messages := await conversation.messages(after_seq=after, limit=200):
            after = messages[-1]["seq"]
            for fact in withdrawn.intersection(map(withdrawn_fact, messages)):
                yield f"an agent is given {fact}"
