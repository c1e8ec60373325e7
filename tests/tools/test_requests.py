import random

from tests.support import samples
from tests.support.api import PRIVATE, SHARED, refused
from tests.support.development import cancellation, command, open_request, report, request
from tests.support.stored import unchanged

QUERY = "/tools/development/query"


async def post(client, **members):
    asked = request(**members)
    return await client.post("/tools/development/requests", scope=SHARED, request=asked)


async def test_a_request_starts_at_revision_one(builder, executor, receipt):
    assert receipt["executor_profile_digest"] == executor["profile_digest"]
    found = await builder.ok("/tools/development/read", scope=SHARED, request_id="build-7")
    assert found["development"] == {
        "receipt": receipt,
        "revision": 1,
        "state": "requested",
        "reason": "request_recorded",
        "last_event_id": None,
        "artifact_id": None,
        "artifact_digest": None,
        "cost_units": None,
        "latency_ms": None,
        "observed_cost_units": None,
        "observed_latency_ms": None,
    }


async def test_only_the_same_subject_replays(company, dana, builder, receipt):
    await command(builder, receipt, report(receipt, "failed"))
    second_key, erin = await company.key("dana"), await company.key("erin")
    async with unchanged(company):
        assert await open_request(second_key, parent_artifact_id=None) == receipt
        refused(await post(erin), 409, "idempotency_conflict", naming="request.id")
        refused(await post(dana, objective="Another"), 409, naming="request.id")


async def test_each_refusal_wins_over_all_later_ones(company, dana, receipt):
    await dana.ok("/tools/artifacts", scope=PRIVATE, artifact=samples.artifact(id="elsewhere"))
    faults = [
        ({"id": "a\x00"}, 400, "request.id"),
        ({"objective": "x" * 8193}, 400, "request.objective"),
        ({"id": "build-7"}, 409, "request.id"),
        ({"executor_id": "a\x00"}, 400, "request.executor_id"),
        ({"executor_id": "x" * 30_000}, 400, "request.executor_id"),
        ({"executor_id": "absent"}, 404, "request.executor_id"),
        ({"parent_artifact_id": None}, 400, "together"),
        ({"parent_artifact_id": "a\x00"}, 400, "request.parent_artifact_id"),
        ({"repair_evidence_ref": " "}, 400, "request.repair_evidence_ref"),
        ({"repair_evidence_ref": "ticket:9"}, 404, "request.parent_artifact_id"),
        ({"parent_artifact_id": "elsewhere"}, 400, "together"),
    ]
    faulty = {"id": "new"}
    async with unchanged(company):
        for fault, status, field in reversed(faults):
            faulty |= fault
            refused(await post(dana, **faulty), status, naming=field)


async def test_a_worker_pages_through_requests_by_id(dana, builder, executor):
    seeded = random.Random(1)
    longest = "".join(chr(seeded.randrange(0x20000, 0x2A000)) for _ in range(128))
    ids = ["%", "B", "a", "a/", "ab", "failed/a", "é", longest]
    receipts = {id: await open_request(dana, id) for id in reversed(ids)}
    await open_request(dana, "private", scope=PRIVATE)
    await command(builder, receipts["a"], report(receipts["a"], "failed"))
    await command(dana, receipts["é"], cancellation())

    async def listed(state):
        return [
            item["id"] for item in await builder.pages(QUERY, scope=SHARED, state=state, limit=2)
        ]

    assert await listed(None) == ids
    assert await listed("requested") == [id for id in ids if id not in ("a", "é")]
    assert await listed("cancellation_requested") == ["é"]
    assert await listed("cancelled") == []
    assert await builder.pages(QUERY, scope=SHARED, state="failed") == [
        {"id": "a", "state": "failed", "executor_id": "sandbox", "revision": 2}
    ]


async def test_a_cursor_outlives_its_row_and_holds_for_one_listing(company, dana, builder, receipt):
    await open_request(dana, "build-8")
    asked = {"scope": SHARED, "state": "requested", "limit": 1}
    asked["cursor"] = (await builder.ok(QUERY, **asked))["page"]["next_cursor"]
    await command(builder, receipt, report(receipt))

    page = (await builder.ok(QUERY, **asked))["page"]
    assert ([item["id"] for item in page["items"]], page["next_cursor"]) == (["build-8"], None)
    for change in ({"state": None}, {"scope": PRIVATE}, {"cursor": asked["cursor"][1:]}):
        refused(await builder.post(QUERY, **asked | change), 400, naming="cursor")
