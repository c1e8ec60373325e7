"""Holds a company, as its administrator sees it through the API, against the journal."""

import base64
import json
from collections import Counter
from collections.abc import AsyncIterator
from typing import Any

from bench.soak.erasing import messages_in, misredacted, misretained
from bench.soak.exposing import exposures
from bench.soak.following import misdelivered
from bench.soak.journal import Account, Fact, change_fact, message_fact
from bench.soak.operating import misreported_usage
from bench.soak.projects import PROJECTS
from bench.soak.recalling import finds, misrecalled
from bench.soak.values import expiries, misvalued
from bench.soak.withdrawing import miswithdrawn, withdrawn_fact
from tests.audit.outsider import extends, open_note
from tests.support.api import SHARED, Client, succeeded
from tests.support.conversations import Conversation, user


async def check(admin: Client, account: Account) -> list[str]:
    """Every way in which the service broke its word."""
    checks = (
        misdelivered,
        _differences,
        misredacted,
        misretained,
        misvalued,
        misrecalled,
        miswithdrawn,
        _returns,
        _lost_snapshots,
        _unsoundness,
        misreported_usage,
        _broken_checkpoints,
    )
    return [problem for each in checks async for problem in each(admin, account)]


async def _differences(admin: Client, account: Account) -> AsyncIterator[str]:
    stored: Counter[Fact] = Counter()
    for listing in (_resources, _changes, _versions, _messages, _ledger_rows, expiries, finds):
        stored.update([fact async for fact in listing(admin)])
    stored.update(await exposures(admin, account))
    expected = account.expected()
    for fact, count in (expected - stored).items():
        yield f"acknowledged and not stored: {count} of {fact}"
    for fact, count in (stored - expected).items():
        yield f"stored beyond what was acknowledged: {count} of {fact}"


async def _returns(admin: Client, account: Account) -> AsyncIterator[str]:
    engine = Conversation(Client(admin.http, account.engine_secret), "afterwards", SHARED)
    for person in account.forgotten:
        export = await admin.post("/company/learners/export", user_id=person.name, project_id=None)
        *rows, last = map(json.loads, export.content.splitlines())
        if rows or any(last["counts"].values()):
            yield f"{person.name} was forgotten and has rows: {last['counts']}"
        if (await Client(admin.http, person.secret).get("/identity")).status_code != 401:
            yield f"{person.name} was forgotten and their key works"
        if (await engine.try_append(user(), started_by=person.name)).status_code != 410:
            yield f"{person.name} was forgotten and can be written about"


async def _lost_snapshots(admin: Client, account: Account) -> AsyncIterator[str]:
    missing, following = set(account.snapshot_ids), {}
    while missing:
        page = succeeded(await admin.get("/company/snapshots", limit=100, **following))["page"]
        missing -= {snapshot["id"] for snapshot in page["items"]}
        if page["next_cursor"] is None:
            break
        following = {"cursor": page["next_cursor"]}
    for snapshot_id in missing:
        yield f"the snapshot {snapshot_id} is lost"


async def _unsoundness(admin: Client, account: Account) -> AsyncIterator[str]:
    """Each pass reads the whole company, so three checkpoints get one; all get a proof below."""
    kept = account.checkpoints
    for index in sorted({0, len(kept) // 2, len(kept) - 1}):
        lines = await admin.post("/company/ledger/verify", checkpoint=kept[index]["note"])
        report = json.loads(lines.content.splitlines()[-1])["report"]
        if not report["ok"]:
            yield f"verify failed against checkpoint {index}: {report['problems'][:3]}"


async def _broken_checkpoints(admin: Client, account: Account) -> AsyncIterator[str]:
    last = (await admin.ok("/company/ledger/checkpoint"))["checkpoint"]
    last_root, last_size = base64.b64decode(last["root"]), last["size"]
    for kept in account.checkpoints:
        _, size, root = open_note(kept["note"], last["verifier_key"])
        proved = await admin.post("/company/ledger/consistency", from_size=size, to_size=last_size)
        hashes = proved.json()["proof"]["hashes"] if proved.is_success else None
        if hashes is None or not extends(root, size, last_root, last_size, hashes):
            yield f"the ledger does not extend the checkpoint of size {size}"


async def _resources(admin: Client) -> AsyncIterator[Fact]:
    for kind in ("experience", "tool_artifact", "procedure"):
        async for entry in _scan(admin, "/query", kind=kind):
            resource = entry["resource"]
            owner, id = resource["private_subject_id"], resource["id"]
            yield Fact(owner, kind, id)
            if kind == "experience":
                for _ in range(entry["revision"] - 1):
                    yield Fact(owner, "event", id)
            if kind == "procedure":
                of = {"resource": resource, "kind": "paired_evaluation"}
                async for trial in _scan(admin, "/evidence/query", **of):
                    yield Fact(owner, "evaluation", f"{id} {trial['evidence']['id']}")


async def _scan(admin: Client, path: str, **query: object) -> AsyncIterator[dict[str, Any]]:
    query["limit"] = 50
    while True:
        page = (await admin.ok(f"/company/learning{path}", query=query))["page"]
        for entry in page["entries"]:
            yield entry
        if page["next_cursor"] is None:
            return
        query["cursor"] = page["next_cursor"]


async def _changes(admin: Client) -> AsyncIterator[Fact]:
    for change in await admin.pages("/company/changes/query", limit=100):
        if change["project_id"] in PROJECTS:
            continue
        yield change_fact(change)
        for decision in change["history"]:
            yield Fact(change["user_id"], decision["verdict"])


async def _versions(admin: Client) -> AsyncIterator[Fact]:
    """A change that was applied twice shows as a version too many."""
    for table in ("lessons", "notes", "values"):
        for document in await admin.pages("/company/memory/query", table=table, limit=100):
            if document["project_id"] in PROJECTS:
                continue
            for _ in range(document["version"]):
                yield Fact(document["user_id"], "version", f"{table} {document['id']}")


async def _messages(admin: Client) -> AsyncIterator[Fact]:
    async for message in messages_in(admin, SHARED):
        yield message_fact(message)
        if "withdrawn_at_millis" in message:
            yield withdrawn_fact(message)


async def _ledger_rows(admin: Client) -> AsyncIterator[Fact]:
    """The company's own chain is left out: keys and snapshots are not replayed."""
    for head in await admin.pages("/company/ledger/chains", limit=100):
        if head["chain_key"] != "c" and head["namespace"] not in PROJECTS:
            for _ in range(head["seq"]):
                yield Fact(head["user_id"], "ledger row")
