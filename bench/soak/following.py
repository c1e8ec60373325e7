"""A follower of one company's activity feed, and what it and a webhook must have seen."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from itertools import dropwhile
from typing import Any

from bench.soak.caller import Caller
from bench.soak.journal import Account, Fact, Journal
from bench.soak.projects import PROJECTS
from tests.support.api import Client, succeeded

Event = dict[str, Any]

_ACTION_OF_RESOURCE = {
    "experience": "experience.register",
    "event": "experience.report",
    "tool_artifact": "artifact.register",
    "procedure": "procedure.propose",
    "evaluation": "procedure.evaluate",
}
_NAMED = {
    *_ACTION_OF_RESOURCE.values(),
    "change.propose",
    "conversation.append",
    "conversation.withdraw",
}


async def follow(
    caller: Caller, journal: Journal, account: Account, is_over: Callable[[], bool]
) -> None:
    """Keeps one cursor through every fault, at whichever server answers."""
    cursor, is_done = None, False
    while not is_done:
        was_over = is_over()
        asked = {"order": "oldest", "limit": 100, "wait_millis": 0 if was_over else 1000}
        status, page = await caller.post(
            account.admin_secret, "/company/activity", **asked, cursor=cursor
        )
        if status != 200:
            journal.problems[f"/company/activity answered {page['error']}"] += 1
            return
        account.followed += page["items"]
        cursor, is_done = page["next_cursor"], was_over and not page["more"]


def misfollowed(account: Account, events: Iterable[Event]) -> Iterator[str]:
    """A forgotten person's events may have gone before they were read, but never come twice."""
    events = list(events)
    for id, count in Counter(event["id"] for event in events).items():
        if count > 1:
            yield f"the follower saw the event {id} {count} times"
    gone = {person.name for person in account.forgotten}
    seen = Counter(fact for fact in map(_shown, events) if fact and fact.owner not in gone)
    expected = Counter(filter(None, map(_promised, account.expected().elements())))
    expected.update(Fact(None, "snapshot.take", id) for id in account.snapshot_ids)
    for fact, count in (expected - seen).items():
        yield f"acknowledged and not followed: {count} of {fact}"
    for fact, count in (seen - expected).items():
        # The heartbeat takes snapshots too, and so does a request that is sent again.
        if fact.what != "snapshot.take":
            yield f"followed beyond what was acknowledged: {count} of {fact}"


def _shown(event: Event) -> Fact | None:
    action, target = event["action"], event["target"]
    if target["project_id"] in PROJECTS:
        return None
    if action in _NAMED or action == "snapshot.take":
        return Fact(target["user_id"], action, target["id"])
    return Fact(target["user_id"], action) if action == "change.keep" else None


def _promised(fact: Fact) -> Fact | None:
    owner, what, detail = fact
    match what, detail.split():
        case "change", [_, id, *_]:
            return Fact(owner, "change.propose", id)
        case "kept", _:
            return Fact(owner, "change.keep")
        case "message", [thread, seq, *_] if int(seq) % 2:  # Each append has two.
            return Fact(owner, "conversation.append", thread)
        case "withdrawn", [thread, _]:
            return Fact(owner, "conversation.withdraw", thread)
        case _, [id, *_] if what in _ACTION_OF_RESOURCE:
            return Fact(owner, _ACTION_OF_RESOURCE[what], id)
    return None


async def misdelivered(admin: Client, account: Account) -> AsyncIterator[str]:
    """The receiver must have had what the follower had, and first had it in the same order."""
    while succeeded(await admin.get("/company/webhooks"))["webhooks"][0]["backlog"]:  # noqa: ASYNC110
        await asyncio.sleep(0.2)
    arrived = [event["id"] for event in account.receiver.first_arrivals]
    since_creation = dropwhile(lambda event: event["action"] != "webhook.create", account.followed)
    followed = {event["id"]: event for event in since_creation}
    gone = {person.name for person in account.forgotten}
    for id in (missed := followed.keys() - set(arrived)):
        if followed[id]["target"]["user_id"] not in gone:
            yield f"the receiver never got {followed[id]['action']} {id}"
    if [id for id in arrived if id in followed] != [id for id in followed if id not in missed]:
        yield "the receiver got the events in another order than the feed's"
