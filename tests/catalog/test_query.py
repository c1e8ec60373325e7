import hashlib
import json
import random

import pytest

from app.records.tables import RECORDS
from app.store import Chain
from tests.catalog.support import (
    QUERY,
    READ,
    artifact_record,
    ids,
    padded,
    page_of,
    search_all,
    store,
    walk,
    with_columns,
)
from tests.support import samples
from tests.support.api import PRIVATE, SHARED, refused


async def add_context(company, id, task="Match invoice lines"):
    return await company.admin.ok("/learning/contexts", id=id, context=samples.context(task=task))


async def test_a_page_spells_out_every_field(company):
    entry = (await add_context(company, "ctx-7"))["entry"]
    await add_context(company, "ctx-8", "Route tickets")

    body = await company.admin.ok(QUERY, query={"kind": "context", "filter": {"text": "INVOICE"}})

    page = body.pop("page")
    assert body == {"contract_version": 1, "company_id": company.id}
    assert page.pop("observed_at_millis") >= entry["recorded_at_millis"]
    assert page.pop("scanned_record_bytes") > 2 * len(json.dumps(samples.context()))
    assert page == {
        "entries": [
            {
                "resource": {
                    "kind": "context",
                    "id": "ctx-7",
                    "scope": None,
                    "private_subject_id": None,
                },
                "title": "Match invoice lines",
                "status": "registered",
                "revision": None,
                "recorded_at_millis": entry["recorded_at_millis"],
            }
        ],
        "next_cursor": None,
        "stop_reason": "exhausted",
        "scanned_records": 2,
        "skipped_non_platform_records": 0,
    }


@pytest.mark.parametrize(
    ("task", "title"),
    [
        ("  one\t\ntwo\u2003\u2028three\x85", "one two three"),
        ("unit\x1fseparator", "unit\x1fseparator"),
        ("nul\x00here", "nul\ufffdhere"),
        ("a" * 159 + "😀b", "a" * 159 + "😀"),
        ("a" * 159 + " b", "a" * 159 + " "),
    ],
)
async def test_titles(company, task, title):
    await add_context(company, "c", task)

    (entry,) = await walk(company, "context")

    assert entry["title"] == title
    read = await company.admin.ok(READ, resource=entry["resource"])
    assert read["details"]["record"]["payload"]["task"] == task


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("привіт", ["Привіт"]),
        ("école", ["ÉCOLE"]),
        ("e\u0301cole", ["ÉCOLE"]),
        ("内部", ["社内部署"]),
        ("STRASSE", ["Straße"]),
        ("100%", ["100%"]),
        ("_", []),
        ("\\", ["a\\b"]),
        ("past", []),
    ],
)
async def test_text_is_folded_and_literal(company, text, found):
    titles = ["Привіт", "ÉCOLE", "社内部署", "Straße", "100%", "1000", "a\\b", "x" * 160 + "past"]
    await store(company, [artifact_record(company, f"t{n}", t) for n, t in enumerate(titles)])

    entries = await walk(company, "tool_artifact", filter={"text": text})

    assert [entry["title"] for entry in entries] == found


async def test_ids_that_would_join_up_stay_apart(company, dana):
    scopes = [
        SHARED | {"project_id": project, "agent_id": agent}
        for joint in (":", "/", "|", "%7C", '","')
        for project, agent in [(f"a{joint}b", "c"), ("a", f"b{joint}c")]
    ] + [SHARED | {"mission_id": None}, SHARED | {"mission_id": "null"}]
    for number, scope in enumerate(scopes):
        await dana.ok(
            "/tools/artifacts", scope=scope, artifact=samples.artifact(source=f"#{number}")
        )

    assert len(await walk(company, "tool_artifact")) == len(scopes)
    for number, scope in enumerate(scopes):
        resource = {"kind": "tool_artifact", "id": "csv-fix", "scope": scope}
        read = await company.admin.ok(READ, resource=resource)
        assert read["details"]["record"]["proposal"]["source"] == f"#{number}"
    assert len(await walk(company, "tool_artifact", filter={"mission_id": "null"})) == 1
    assert (await company.verify()).chains == 1 + len(scopes) - 1


async def test_the_longest_ids_are_stored_listed_and_found(running):
    chance = random.Random(7)

    def noise(size):
        return "".join(chr(chance.randrange(0x20000, 0x2A6D0)) for _ in range(size // 4))

    unique = f"{random.getrandbits(64):016x}"
    async with running.company(unique + noise(240)) as company:
        subject = noise(256)
        scope = {name: noise(256) for name in ("project_id", "agent_id", "mission_id")}
        scope["visibility"] = "private"
        writer = await company.key(subject)
        hangul = "".join(chr(chance.randrange(0xAC00, 0xD7A3)) for _ in range(170))
        names = sorted([noise(512), hangul])
        for name in names:
            artifact = samples.artifact(id=name, entrypoint=noise(512))
            await writer.ok("/tools/artifacts", scope=scope, artifact=artifact)

        wanted = scope | {"private_subject_id": subject}
        entries = await walk(company, "tool_artifact", filter=wanted, limit=1)

        assert ids(entries) == names
        assert sorted(ids(await search_all(company, filter=wanted, limit=1))) == names
        await company.admin.ok(READ, resource=entries[0]["resource"])


async def test_each_surviving_row_comes_once_while_rows_come_and_go(company):
    stored = await store(company, [artifact_record(company, f"r{n:03}") for n in range(101)])
    chain = Chain("a", "billing", "clerk")
    first = await page_of(company, "tool_artifact", limit=10)
    assert ids(first["entries"])[-1] == "r009"

    async with company.store.write(None, chain) as write:
        await write.append(chain, "removed", *(RECORDS.delete(stored[n]) for n in (9, 10, 50)))
    await store(company, [artifact_record(company, name) for name in ("r000-new", "r070-new")])
    rest = await walk(company, "tool_artifact", limit=10, cursor=first["next_cursor"])

    assert ids(rest) == sorted([f"r{n:03}" for n in range(11, 101) if n != 50] + ["r070-new"])


async def test_a_limit_reached_on_the_last_record_is_exhausted_and_entries_win_a_tie(company):
    await store(company, [artifact_record(company, name) for name in "abc"])

    exact = await page_of(company, "tool_artifact", limit=3, max_scanned_records=3)
    tie = await page_of(company, "tool_artifact", limit=2, max_scanned_records=2)

    assert (exact["stop_reason"], exact["next_cursor"]) == ("exhausted", None)
    assert (tie["stop_reason"], tie["scanned_records"]) == ("entry_limit", 2)


async def test_a_record_larger_than_the_budget_fails_the_page_that_reaches_it(company):
    huge = padded(artifact_record(company, "b"), 4_194_305)
    await store(company, [artifact_record(company, "a"), huge])

    page = await page_of(company, "tool_artifact", limit=1)

    query = {"kind": "tool_artifact", "cursor": page["next_cursor"]}
    refused(await company.admin.post(QUERY, query=query), 500, "storage_inconsistency")


@pytest.mark.parametrize(
    "namespace",
    [
        "scope:v1:",
        "scope:v1:[1,2,3]",
        'scope:v1:["other",{scope},null]',
        'scope:v1:["{company}",{scope},"owner of a shared scope"]',
        'scope:v1:["{company}", {scope}, null]',
    ],
)
async def test_a_malformed_or_foreign_namespace_fails_even_behind_a_filter(company, namespace):
    text = namespace.format(company=company.id, scope=json.dumps(SHARED, separators=(",", ":")))
    await store(company, [with_columns(artifact_record(company, "a"), namespace=text)])

    query = {"kind": "tool_artifact", "filter": {"project_id": "elsewhere"}}
    refused(await company.admin.post(QUERY, query=query), 500, "storage_inconsistency")


async def test_contradictory_members_match_nothing(company, dana):
    await dana.ok("/tools/artifacts", scope=PRIVATE, artifact=samples.artifact())
    wanted = {"visibility": "shared", "private_subject_id": "dana"}

    page = await page_of(company, "tool_artifact", filter=wanted)

    assert (page["entries"], page["scanned_records"]) == ([], 1)


async def test_a_cursor_is_bound_to_its_filter_and_not_to_its_limits(company):
    await store(company, [artifact_record(company, name, "Run") for name in "abc"])
    wanted = {"text": "run", "agent_id": "clerk"}
    cursor = (await page_of(company, "tool_artifact", filter=wanted, limit=1))["next_cursor"]

    members = '{"project_id":null,"agent_id":"clerk","mission_id":null,"visibility":null,'
    spelled = f'["tool_artifact",{members}"private_subject_id":null,"text":"run"}}]'
    assert cursor["filter_digest"] == hashlib.sha256(spelled.encode()).hexdigest()
    rest = await walk(company, "tool_artifact", filter=wanted | {"mission_id": None}, cursor=cursor)
    assert ids(rest) == ["b", "c"]

    flipped = f"{int(cursor['position'][0], 16) ^ 1:x}{cursor['position'][1:]}"
    unfiltered = (await page_of(company, "tool_artifact", limit=1))["next_cursor"]
    for change in (
        {"filter": wanted | {"text": "RUN"}},
        {"filter": None},
        {"kind": "experience"},
        {"cursor": cursor | {"position": flipped}},
        {"cursor": cursor | {"position": "00"}},
        {"cursor": cursor | {"position": unfiltered["position"]}},
        {"cursor": cursor | {"position": cursor["position"].upper()}},
        {"cursor": cursor | {"version": 2}},
        {"cursor": cursor | {"version": True}},
        {"cursor": {name: cursor[name] for name in ("version", "company_id", "position")}},
    ):
        query = {"kind": "tool_artifact", "filter": wanted, "cursor": cursor} | change
        response = await company.admin.post(QUERY, query=query)
        refused(response, 400, "invalid_request", naming="query.cursor")


async def test_a_cursor_works_on_another_replica(company, deployment):
    await store(company, [artifact_record(company, name) for name in "ab"])
    cursor = (await page_of(company, "tool_artifact", limit=1))["next_cursor"]

    async with deployment.running() as replica:
        query = {"kind": "tool_artifact", "cursor": cursor}
        body = await company.admin.through(replica.http).ok(QUERY, query=query)

    assert ids(body["page"]["entries"]) == ["b"]


async def test_companies_with_identical_ids_share_nothing(running, company):
    async with running.company(company.id + "-corp") as neighbour:
        for tenant in (company, neighbour):
            for name in "ab":
                await add_context(tenant, name, f"Task of {tenant.id}!")
        await add_context(neighbour, "only-theirs")
        cursor = (await page_of(neighbour, "context", limit=1))["next_cursor"]

        own = [f"Task of {company.id}!"] * 2
        assert [entry["title"] for entry in await walk(company, "context")] == own
        assert [entry["title"] for entry in await search_all(company)] == own
        theirs = {"kind": "context", "id": "only-theirs"}
        refused(await company.admin.post(READ, resource=theirs), 404, "record_not_found")
        for forged in (cursor, cursor | {"company_id": company.id}):
            response = await company.admin.post(QUERY, query={"kind": "context", "cursor": forged})
            refused(response, 400, "invalid_request", naming="query.cursor")


async def test_bad_requests_name_their_field(company):
    context, tool = {"kind": "context"}, {"kind": "tool_artifact"}
    for query, naming in [
        ({}, "query.kind"),
        ({"kind": "Context"}, "query.kind"),
        (context | {"limit": 0}, "query.limit: must be between 1 and 50"),
        (context | {"limit": 51}, "query.limit: must be between 1 and 50"),
        (context | {"limit": None}, "query.limit"),
        (context | {"limit": 1.5}, "query.limit"),
        (context | {"max_scanned_records": 1001}, "query.max_scanned_records"),
        (context | {"company_id": "other"}, "query.company_id"),
        (context | {"filter": {"project_id": "p"}}, "filter.project_id must be null"),
        (context | {"filter": {"visibility": "shared"}}, "filter.visibility must be null"),
        (tool | {"filter": {"text": ""}}, "query.filter.text"),
        (tool | {"filter": {"text": "\u3000"}}, "query.filter.text"),
        (tool | {"filter": {"text": "a\x00"}}, "query.filter.text"),
        (tool | {"filter": {"agent_id": "é" * 129}}, "query.filter.agent_id"),
    ]:
        refused(await company.admin.post(QUERY, query=query), 400, "invalid_request", naming=naming)

    for resource, naming in [
        (context | {"id": "c", "scope": SHARED}, "scope must be null"),
        (context | {"id": "c", "private_subject_id": "dana"}, "private_subject_id"),
        (tool | {"id": "t"}, "scope is required"),
        (tool | {"id": "t", "scope": PRIVATE}, "private_subject_id"),
        (tool | {"id": "t", "scope": SHARED, "private_subject_id": "dana"}, "private_subject_id"),
        (tool | {"id": "t", "scope": SHARED | {"agent_id": "a\n"}}, "resource.scope.agent_id"),
        (context | {"id": "\x00"}, "resource.id"),
    ]:
        response = await company.admin.post(READ, resource=resource)
        refused(response, 400, "invalid_request", naming=naming)

    await page_of(company, "context", filter={"project_id": None, "text": "a\x01"})
