import hashlib
import json

from app.records.tables import RECORDS
from tests.support import experiences
from tests.support.api import SHARED, refused

QUERY, READ = "/company/learning/evidence/query", "/company/learning/evidence/read"


async def page_of(company, resource, kind, **query):
    body = await company.admin.ok(QUERY, query={"resource": resource, "kind": kind, **query})
    return body["page"]


def ids(page):
    return [entry["evidence"]["id"] for entry in page["entries"]]


async def test_each_kind_is_listed_and_read_as_it_was_written(company, lab, resources):
    admission = await lab.submit("case-0", to="distilled", detail="Clean  run")
    reference = admission["submission"]["evidence_ref"]
    event = await lab.judge.ok(
        "/experiences/events/read",
        scope=SHARED,
        attempt_id="run-9",
        event_id=experiences.COMMAND_EXAMPLE["event_id"],
    )
    report = await lab.judge.ok(
        "/tools/development/events/read", scope=SHARED, request_id="build-7", event_id="event-1"
    )
    event, report = event["event"], report["event"]
    await lab.submit("case-9", to="distilled")

    for parent, kind, shown, record in [
        ("strategy", "evaluation_submission", ("Clean run", "accepted", None), admission),
        (
            "strategy",
            "paired_evaluation",
            (reference, "Qualification", None),
            admission["evaluation"],
        ),
        (
            "experience",
            "experience_event",
            (event["command"]["evidence"]["reference"], "succeeded", 2),
            event,
        ),
        (
            "tool_development",
            "tool_development_event",
            ("worker_outcome_unknown", "pending_or_unknown", 2),
            report,
        ),
    ]:
        entry = (await page_of(company, resources[parent], kind))["entries"][0]
        assert (entry["title"], entry["status"], entry["revision"]) == shown
        assert entry["recorded_at_millis"] == record["recorded_at_millis"]
        assert entry["evidence"]["resource"] == resources[parent]
        read = await company.admin.ok(READ, evidence=entry["evidence"])
        assert read["evidence"] == entry["evidence"]
        assert read["details"] == {"kind": kind, "record": record}


async def test_the_range_is_one_parents_receipts_bytewise_by_id(company, lab):
    for id in ("p", "p2"):
        await lab.propose(id)
    await lab.submit("elsewhere", to="p2")
    names = ["é", "b", "B", "10", "9", "😀", "\uffff"]
    for name in names:
        await lab.submit(name, to="p", status="cancelled" if name in "bB" else "incomplete")
    resource, kind = lab.resource("p"), "evaluation_submission"

    seen, cursor, stops = [], None, []
    while not stops or cursor:
        page = await page_of(company, resource, kind, limit=3, cursor=cursor)
        seen, cursor, stops = seen + ids(page), page["next_cursor"], [*stops, page["stop_reason"]]

    assert seen == sorted(names, key=str.encode)
    assert stops == ["entry_limit", "entry_limit", "exhausted"]
    assert ids(await page_of(company, resource, kind, text="CANCELLED")) == ["B", "b"]
    assert ids(await page_of(company, resource, "paired_evaluation")) == []
    short = await page_of(company, resource, kind, text="nowhere", max_scanned_records=2)
    assert (short["entries"], short["scanned_records"], short["stop_reason"]) == (
        [],
        2,
        "scan_limit",
    )
    selection = json.dumps(
        ["learning-evidence-v1", resource, kind, "nowhere"], separators=(",", ":")
    )
    assert short["next_cursor"]["filter_digest"] == hashlib.sha256(selection.encode()).hexdigest()


async def test_refusals_come_in_order(company, resources):
    procedure, kind = resources["procedure"], "paired_evaluation"
    cursor = (await page_of(company, procedure, kind, limit=1))["next_cursor"]

    async def query(resource, kind=kind, **members):
        return await company.admin.post(
            QUERY, query={"resource": resource, "kind": kind, **members}
        )

    async def read(resource, id):
        return await company.admin.post(
            READ, evidence={"resource": resource, "kind": kind, "id": id}
        )

    for other in ("experience", "tool_artifact", "policy"):
        refused(
            await query(resources[other] | {"id": "absent"}), 400, naming="procedure or strategy"
        )
        refused(await read(resources[other], "case-1"), 400, "invalid_request")
    refused(await query(procedure | {"id": "absent"}, cursor=cursor), 404, "record_not_found")
    refused(await query(procedure | {"kind": "strategy"}), 404, "record_not_found")
    refused(await read(procedure | {"kind": "strategy"}, "case-1"), 404, naming="evidence.resource")
    refused(await query(procedure, "evaluation_submission", cursor=cursor), 400, naming="cursor")
    refused(await query(resources["strategy"], cursor=cursor), 400, naming="cursor")

    (row,) = [row for row in await company.rows(RECORDS) if row.id == "plain"]
    await company.alter(RECORDS, row, title="Changed")
    refused(await query(procedure, text="other", cursor=cursor), 400, naming="cursor")
    refused(await read(procedure, "absent"), 404, naming="evidence.id")
    refused(await query(procedure), 500, "storage_inconsistency")
    refused(await read(procedure, "case-1"), 500, "storage_inconsistency")


async def test_changed_evidence_fails_its_page_and_its_read(company, resources):
    rows = await company.rows(RECORDS)
    for parent, kind in [
        ("procedure", "paired_evaluation"),
        ("procedure", "evaluation_submission"),
        ("tool_development", "tool_development_event"),
        ("experience", "experience_event"),
    ]:
        row = next(row for row in rows if row.kind == kind)
        await company.alter(RECORDS, row, body=row.body + b" ")
        selection = {"resource": resources[parent], "kind": kind}
        refused(await company.admin.post(QUERY, query=selection), 500, "storage_inconsistency")
        refused(await company.admin.post(READ, evidence=selection | {"id": row.id}), 500)
        await company.alter(RECORDS, row, body=row.body)
    company.damaged = False
