"""The erasure routes as calls, and the ways of searching for what should be gone."""

import json
import subprocess
from pathlib import Path

import sqlalchemy as sa

from app.catalog.kinds import EVIDENCE_KINDS, RESOURCE_KINDS
from app.core.scope import Actor, Scope, Space
from app.store import Chain
from app.store.database.postgres_connection import set_company
from app.tools.kinds import ARTIFACT
from app.tools.schemas import ToolArtifact, ToolProposal
from tests.support import conversations, samples
from tests.support.api import PRIVATE, SHARED
from tests.support.conversations import Conversation
from tests.support.learners import Learning

EXPORT = "/company/learners/export"
FIND = "/company/find"
FORGET = "/company/learners/forget"
REDACT = "/company/redact"


async def forget(company, user_id, project_id=None, **members):
    answer = await company.admin.ok(FORGET, user_id=user_id, project_id=project_id, **members)
    return answer["receipt"]


async def redact(company, **members):
    return (await company.admin.ok(REDACT, **members))["receipt"]


async def export(company, user_id, project_id=None):
    """The export's lines without the last, and the counts that the last one holds."""
    response = await company.admin.post(EXPORT, user_id=user_id, project_id=project_id)
    assert response.status_code == 200, response.text
    *lines, last = map(json.loads, response.iter_lines())
    return lines, last["counts"]


async def learn(host, user_id, subject, after, *, keep=True, **members):
    learning = Learning(host, SHARED, user_id)
    return await learning.pending(subject=subject, after=after, keep=keep, **members)


async def say(host, user_id, thread, *texts, **members):
    rows = map(conversations.user, texts)
    return await Conversation(host, thread).append(*rows, started_by=user_id, **members)


async def summarise(host, thread, text, up_to):
    return await Conversation(host, thread).append(conversations.summary(up_to, text))


def retained(receipt, what):
    (entry,) = [entry for entry in receipt["retained"] if entry["what"] == what]
    return entry


def nonzero(counts):
    return {label: count for label, count in counts.items() if count}


async def stable_dump(company):
    """Every stored row but those of sealing, which goes on by itself."""
    sealing = ("seal_queue", "leaves", "tree_nodes", "checkpoints")
    return {name: rows for name, rows in (await company.dump()).items() if name not in sealing}


def holds(values, marker):
    """Whether a row holds the marker, as text or as the hex digits of a key."""
    text = repr(tuple(values))
    return marker in text or marker.encode().hex() in text


async def tables_holding(running, company, marker):
    """Asks the database for its tables, so that one which nobody declared is searched too."""

    def search(connection):
        if connection.dialect.name == "postgresql":
            connection.exec_driver_sql("SET LOCAL row_security = on")
            connection.exec_driver_sql(set_company(company.id))
        return {
            table
            for table in sa.inspect(connection).get_table_names()
            for row in connection.exec_driver_sql(f'SELECT * FROM "{table}"')
            if holds(row, marker)
        }

    return await running.store.administer(search)


def bytes_of(file):
    """Read by another process: to close it here would drop the locks that SQLite holds on it."""
    read = subprocess.run(["cat", file], capture_output=True)
    assert read.returncode == 0 or not file.exists(), read.stderr
    return read.stdout


def files_holding(deployment, marker):
    files = filter(Path.is_file, Path(deployment.variables["LEDGER_DATA_DIR"]).rglob("*"))
    return {file.name for file in files if marker.encode() in bytes_of(file)}


async def write_artifacts(store, owners_and_words, count, scope=PRIVATE):
    """So many private artifacts for each owner, taking turns, in one transaction."""
    async with store.write_alone(None) as write:
        for number in range(count):
            for owner, word in owners_and_words:
                namespace = Space(store.id, Scope(**scope), owner)
                source = f"# {word}\n" * (1 + number % 40)
                members = samples.artifact(id=f"{word}-{number}", entrypoint=word, source=source)
                artifact = ToolArtifact(
                    tenant=store.id,
                    namespace=namespace.text,
                    proposal=ToolProposal(**members),
                    artifact_digest="0" * 64,
                    source_digest="0" * 64,
                    dependency_digest="0" * 64,
                    actor=Actor(subject_id=owner, credential_id="bulk"),
                    recorded_at_millis=write.now,
                )
                edit = ARTIFACT.at(namespace, members["id"]).created(artifact)
                await write.append(Chain.of_space(namespace), ARTIFACT.name, edit)


async def find(company, text, **members):
    """Every item of a full pass."""
    items, cursor = [], None
    while True:
        page = await company.admin.ok(FIND, text=text, cursor=cursor, **members)
        items += page["items"]
        if (cursor := page["next_cursor"]) is None:
            return items


async def read_every_resource(company):
    """Each listed entry with the answer of its read, by kind and id. Its evidence is read too."""
    admin, found = company.admin, {}
    for kind in RESOURCE_KINDS:
        query = {"kind": kind, "limit": 50}
        for entry in (await admin.ok("/company/learning/query", query=query))["page"]["entries"]:
            resource = entry["resource"]
            answer = await admin.ok("/company/learning/read", resource=resource)
            found[kind, resource["id"]] = entry | answer | {"evidence": []}
            for name in (name for name, each in EVIDENCE_KINDS.items() if kind in each.parents):
                query = {"resource": resource, "kind": name}
                listed = await admin.ok("/company/learning/evidence/query", query=query)
                found[kind, resource["id"]]["evidence"] += [
                    await admin.ok("/company/learning/evidence/read", evidence=each["evidence"])
                    for each in listed["page"]["entries"]
                ]
    return found


async def own_tables_holding(company, marker):
    """As `tables_holding`, where other companies in the database may hold it too."""
    dump = await company.dump()
    return {table for table, rows in dump.items() if any(holds(row, marker) for row in rows)}
