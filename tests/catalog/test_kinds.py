"""All eight kinds are listed and read, and none can be changed behind the service's back."""

import asyncio

import pytest

from app.core.clock import now_millis
from app.records.tables import RECORDS
from app.store.ledger.rows import LEDGER
from tests.catalog.support import QUERY, READ, SEARCH, artifact_record, ids, page_of, store, walk
from tests.support import development, samples
from tests.support.api import PRIVATE, SHARED, refused, succeeded

TASK = "Match invoice lines"


async def stored(company, kind, id=None):
    rows = await company.rows(RECORDS)
    return next(row for row in rows if row.kind == kind and id in (None, row.id))


async def assert_inconsistent(company, resource, *, listing=True):
    refused(await company.admin.post(READ, resource=resource), 500, "storage_inconsistency")
    if listing:
        for path in (QUERY, SEARCH):
            response = await company.admin.post(path, query={"kind": resource["kind"]})
            refused(response, 500, "storage_inconsistency")


async def test_each_kind_has_its_title_status_and_revision(company, lab, resources):
    strategy = await lab.judge.ok(
        "/learning/strategies/read", scope=SHARED, strategy_id="distilled"
    )
    expected = {
        "experience": (TASK, "succeeded", 2),
        "procedure": (TASK, "active", None),
        "strategy": (strategy["receipt"]["request"]["instructions"], "candidate", None),
        "tool_artifact": ("run", "registered", None),
        "tool_development": (development.request()["objective"], "pending_or_unknown", 2),
        "policy": ("standard", "registered", None),
        "context": (TASK, "registered", None),
        "executor": ("sandbox", "registered", None),
    }

    for kind, resource in resources.items():
        (entry,) = [each for each in await walk(company, kind) if each["resource"] == resource]
        assert (entry["title"], entry["status"], entry["revision"]) == expected[kind]
    assert ids(await walk(company, "procedure")) == ["distilled", "plain"]


async def test_a_read_gives_what_the_kinds_own_route_gives(company, lab, resources):
    async def posted(path, member, **members):
        return (await lab.judge.ok(path, scope=SHARED, **members))[member]

    async def got(path, member):
        return succeeded(await lab.judge.get(path))[member]

    own = {
        "experience": await posted("/experiences/read", "experience", attempt_id="run-9"),
        "procedure": await lab.read("plain"),
        "strategy": {
            "candidate": await posted(
                "/learning/strategies/read", "receipt", strategy_id="distilled"
            ),
            "procedure": await lab.read("distilled"),
        },
        "tool_artifact": await posted("/tools/artifacts/read", "artifact", artifact_id="csv-fix"),
        "tool_development": await posted(
            "/tools/development/read", "development", request_id="build-7"
        ),
        "policy": await got("/learning/policies/standard", "entry"),
        "context": await got("/learning/contexts/invoices", "entry"),
        "executor": await got("/tools/executors/sandbox", "executor"),
    }
    before = await company.dump()

    for kind, resource in resources.items():
        sparse = {name: value for name, value in resource.items() if value is not None}
        assert await company.admin.ok(READ, resource=sparse) == {
            "contract_version": 1,
            "company_id": company.id,
            "resource": resource,
            "details": {"kind": kind, "record": own[kind]},
        }
        absent = await company.admin.post(READ, resource=resource | {"id": "absent"})
        refused(absent, 404, "record_not_found")
    assert await company.dump() == before


async def test_a_change_of_any_column_fails_the_page_and_the_read_for_every_kind(
    company, resources
):
    for kind, resource in resources.items():
        row = await stored(company, kind, resource["id"])
        for column, value in [
            ("body", row.body.replace(b'"schema_version":1', b'"schema_version":2', 1)),
            ("title", "Harmless"),
            ("status", "approved"),
            ("recorded_at", row.recorded_at - 1),
            ("bound", "" if row.bound else "zz"),
            ("salt", "0" * 32),
        ]:
            await company.alter(RECORDS, row, **{column: value})
            await assert_inconsistent(company, resource)
            await company.alter(RECORDS, row, **{column: RECORDS.params(row)[column]})
        await company.admin.ok(READ, resource=resource)
    company.damaged = False


@pytest.mark.parametrize(
    ("foundation", "resting_on_it"),
    [
        ("context", ["experience", "procedure", "strategy"]),
        ("policy", ["procedure", "strategy"]),
        ("executor", ["tool_development"]),
        ("experience_event", ["strategy"]),
    ],
)
async def test_damage_to_a_bound_record_fails_those_that_rest_on_it(
    company, resources, foundation, resting_on_it
):
    row = await stored(company, foundation)

    await company.alter(RECORDS, row, body=row.body + b" ")
    for kind in resting_on_it:
        await assert_inconsistent(company, resources[kind])
    await company.remove(RECORDS, row)
    for kind in resting_on_it:
        await assert_inconsistent(company, resources[kind])


async def test_a_context_that_was_removed_and_registered_anew_is_not_the_same(company, resources):
    await company.remove(RECORDS, await stored(company, "context"))

    await company.admin.ok(
        "/learning/contexts", id="invoices", context=samples.context(task="Else")
    )

    await assert_inconsistent(company, resources["experience"])


async def test_a_forgery_with_a_fresh_digest_is_caught_by_the_ledger(company, resources):
    row = await stored(company, "tool_artifact")
    forged = row._replace(body=row.body.replace(b"return", b"import"))
    resealed = RECORDS.anchored(company.id, forged, row.anchor.chain, row.anchor.seq)

    await company.tamper(*RECORDS.steps([RECORDS.replace(row, resealed)]))

    await assert_inconsistent(company, resources["tool_artifact"], listing=False)


async def test_a_read_checks_the_ledger_row_that_wrote_the_record(company, resources):
    anchor = (await stored(company, "executor")).anchor
    (row,) = [row for row in await company.rows(LEDGER) if (row.chain, row.seq) == anchor[:2]]

    await company.alter(LEDGER, row, body=row.body + b" ")
    await assert_inconsistent(company, resources["executor"], listing=False)
    await company.remove(LEDGER, row)
    await assert_inconsistent(company, resources["executor"], listing=False)


async def test_damage_behind_a_filter_or_past_the_stop_goes_unnoticed(company):
    _, damaged = await store(company, [artifact_record(company, name, name) for name in "ab"])
    await company.alter(RECORDS, damaged, body=b"{}")

    assert ids(await walk(company, "tool_artifact", filter={"text": "a"})) == ["a"]
    assert ids((await page_of(company, "tool_artifact", limit=1))["entries"]) == ["a"]


@pytest.mark.sqlite
async def test_a_column_of_the_wrong_type_is_damage_too(company, resources):
    row = await stored(company, "tool_artifact")
    for column in ("title", "namespace", "bound", "status"):
        await company.alter(RECORDS, row, **{column: b"\xff"})
        await assert_inconsistent(company, resources["tool_artifact"], listing=False)
        query = {"kind": "tool_artifact", "filter": {"text": "csv"}}
        refused(await company.admin.post(QUERY, query=query), 500, "storage_inconsistency")
        await company.alter(RECORDS, row, **{column: getattr(row, column)})


async def test_records_of_a_revoked_or_expired_writer_stay_listed(company):
    revoked = await company.key("rae")
    await revoked.ok("/tools/artifacts", scope=PRIVATE, artifact=samples.artifact(id="revoked"))
    await company.admin.ok(f"/credentials/{revoked.credential['id']}/revoke", expected_revision=1)
    expiry = now_millis() + 2000
    expiring = await company.key("eli", expires_at_millis=expiry)
    await expiring.ok("/tools/artifacts", scope=PRIVATE, artifact=samples.artifact(id="expired"))
    await asyncio.sleep((expiry - now_millis()) / 1000 + 0.01)

    for writer in (revoked, expiring):
        refused(await writer.get("/identity"), 401)
    entries = await walk(company, "tool_artifact")
    assert sorted(ids(entries)) == ["expired", "revoked"]
    for entry in entries:
        await company.admin.ok(READ, resource=entry["resource"])


async def test_a_listing_never_holds_tool_source(company, resources):
    response = await company.admin.post(QUERY, query={"kind": "tool_artifact"})

    assert "csv-fix" in response.text
    assert "text.replace" not in response.text
