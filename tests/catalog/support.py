"""Asking the catalog, and putting records in without a request for each."""

from app.core.digest import digest, sha256_hex
from app.core.scope import Actor, Scope, Space
from app.store import Chain
from app.tools.kinds import ARTIFACT
from app.tools.schemas import ToolArtifact, ToolProposal
from tests.support import samples
from tests.support.api import SHARED

QUERY = "/company/learning/query"
READ = "/company/learning/read"
SEARCH = "/company/learning/search"
SUMMARY = "/company/learning/summary"


async def page_of(company, kind, **query):
    return (await company.admin.ok(QUERY, query={"kind": kind, **query}))["page"]


async def walk(company, kind, **query):
    """Every entry, by following cursors."""
    entries, cursor = [], query.pop("cursor", None)
    while True:
        page = await page_of(company, kind, cursor=cursor, **query)
        entries += page["entries"]
        if (cursor := page["next_cursor"]) is None:
            return entries


async def search_all(company, **query):
    items, cursor = [], None
    while True:
        page = (await company.admin.ok(SEARCH, query=query | {"cursor": cursor}))["page"]
        items += page["items"]
        if (cursor := page["next_cursor"]) is None:
            return items
        assert len(page["items"]) == query.get("limit", 25), "a page is short only at the end"


def ids(entries):
    return [entry["resource"]["id"] for entry in entries]


def artifact_record(company, id, title="run", *, scope=SHARED, owner=None, at=1_790_000_000_000):
    namespace = Space(company.id, Scope(**scope), owner)
    proposal = ToolProposal(**samples.artifact(id=id, entrypoint=title))
    artifact = ToolArtifact(
        tenant=company.id,
        namespace=namespace.text,
        proposal=proposal,
        artifact_digest=digest(proposal),
        source_digest=sha256_hex(proposal.source.encode()),
        dependency_digest=sha256_hex(b""),
        actor=Actor(subject_id="dana", credential_id=company.admin.credential["id"]),
        recorded_at_millis=at,
    )
    return Chain.of_space(namespace), ARTIFACT.at(namespace, id).created(artifact)


def with_columns(placed, **columns):
    chain, edit = placed
    return chain, edit._replace(new=edit.new._replace(**columns))


def padded(placed, size):
    """The record, grown to a stored size that no request could give it."""
    record = placed[1].new
    return with_columns(placed, body=record.body.ljust(size - len(record.key)))


async def store(company, placed_records):
    """Writes the records through the write path, and returns them as stored."""
    async with company.store.write_alone(None) as write:
        return [
            (await write.append(chain, "tool_artifact", edit)).rows[0]
            for chain, edit in placed_records
        ]
