"""Digests that a client can recompute, and damage that a read finds."""

import pytest

from tests.support.api import SHARED, refused
from tests.support.digests import h
from tests.support.experiences import post_report, register, report, selection
from tests.support.stored import damage, put_back, stored

COVERED = {
    "receipt_digest": "schema_version tenant namespace request context_digest "
    "parent_event_digest actor recorded_at_millis",
    "event_digest": "schema_version command actor record recorded_at_millis",
    "export_digest": "method_version coverage context_digest accounting_unit events summary",
    "binding_digest": "schema_version request attempt_id receipt_digest event_digest "
    "source_digest dependency_digest actor recorded_at_millis",
}
ATTEMPT = {"scope": SHARED, "attempt_id": "run-9"}
READS = {
    "/read": {},
    "/events/read": {"event_id": "finished"},
    "/history": {"query": {"limit": 64}},
    "/lineage": {"max_depth": 1},
}


async def assert_inconsistent(client, path, **members):
    response = await client.post(f"/experiences{path}", **ATTEMPT, **members)
    refused(response, 500, "storage_inconsistency")


async def test_digests_can_be_recomputed_from_responses(dana, binding):
    parent = {"attempt_id": "run-9", "event_id": "finished"}
    receipt = await register(dana, 'привіт "😀"\n\u2028', parent=parent, accounting_unit="\x00\x7f")
    event = await report(dana, receipt, cost_units=2**64 - 1, latency_ms=None)
    exported = await dana.ok("/experiences/export", scope=SHARED, selection=selection(event))
    records = [receipt, event, exported["export"], binding]
    for record, (name, fields) in zip(records, COVERED.items(), strict=True):
        assert list(record) == [*fields.split(), name]
        assert record[name] == h([record[field] for field in fields.split()])


async def test_nested_records_keep_the_order_that_digests_cover(dana, receipt, event, binding):
    orders = [
        (receipt["request"], "id context_id reporter_subject_id accounting_unit input parent"),
        (receipt["request"]["input"], "reference sha256"),
        (
            event["command"],
            "event_id expected_revision context_digest outcome evidence cost_units latency_ms",
        ),
        (
            event["record"],
            "receipt revision outcome last_event_id reported_cost_units reported_latency_ms "
            "observed_cost_units observed_latency_ms",
        ),
        (binding["request"], "id event_id artifact_id artifact_digest role"),
    ]
    for record, fields in orders:
        assert list(record) == fields.split()


@pytest.mark.parametrize(
    ("how", "kind", "id"),
    [
        ("altered", "experience", "run-9"),
        ("altered", "experience_event", "finished"),
        ("removed", "experience_event", "late"),
        ("altered", "context", "invoices"),
        ("removed", "context", "invoices"),
    ],
)
async def test_damage_fails_every_use_of_the_attempt(company, dana, receipt, event, how, kind, id):
    if id == "late":
        await report(dana, receipt, event_id="late", expected_revision=2)
    await damage(company, how, kind, id)
    for path, members in READS.items():
        await assert_inconsistent(dana, path, **members)
    refused(await post_report(dana, receipt), 500, "storage_inconsistency")
    refused(await dana.post("/experiences/export", scope=SHARED, selection=selection(event)), 500)


@pytest.mark.parametrize("how", ["altered", "removed"])
async def test_a_page_sees_damage_to_a_context_that_an_earlier_page_found_sound(
    company, receipt, how
):
    path, query = "/company/learning/query", {"kind": "experience"}
    assert (await company.admin.ok(path, query=query))["page"]["entries"]
    await damage(company, how, "context", "invoices")
    refused(await company.admin.post(path, query=query), 500, "storage_inconsistency")


async def test_an_event_fails_without_its_attempt(company, dana, event):
    await damage(company, "removed", "experience", "run-9")
    await assert_inconsistent(dana, "/events/read", event_id="finished")


async def test_an_event_fails_when_its_attempt_is_put_back(company, dana, receipt):
    unreported = await stored(company, "experience", "run-9")
    await report(dana, receipt)
    await put_back(company, unreported)
    await assert_inconsistent(dana, "/events/read", event_id="finished")


@pytest.mark.parametrize("how", ["altered", "removed"])
async def test_history_never_skips_an_event(company, dana, receipt, event, how):
    await report(dana, receipt, event_id="late", expected_revision=2)
    await damage(company, how, "experience_event", "finished")
    await assert_inconsistent(dana, "/history", query={"limit": 1})


@pytest.mark.parametrize(
    ("how", "kind", "id"),
    [
        ("altered", "experience_binding", "used-csv-fix"),
        ("altered", "tool_artifact", "csv-fix"),
        ("removed", "tool_artifact", "csv-fix"),
        ("removed", "experience_event", "finished"),
    ],
)
async def test_a_binding_rests_on_its_event_and_artifact(company, dana, binding, how, kind, id):
    await damage(company, how, kind, id)
    await assert_inconsistent(dana, "/artifacts/read", binding_id="used-csv-fix")
