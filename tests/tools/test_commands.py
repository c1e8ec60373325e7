import asyncio

from app.store.ledger.rows import LEDGER, read_body
from tests.support import samples
from tests.support.api import PRIVATE, SHARED, refused
from tests.support.development import (
    built,
    cancellation,
    command,
    open_request,
    post_command,
    report,
)
from tests.support.stored import unchanged

OTHER_IMAGE = "sha256:" + "b" * 64


async def post_read_artifact(client, artifact_id="tool-of-build-7"):
    return await client.post("/tools/artifacts/read", scope=SHARED, artifact_id=artifact_id)


async def register(client, artifact):
    return (await client.ok("/tools/artifacts", scope=SHARED, artifact=artifact))["artifact"]


async def test_a_success_registers_its_artifact_in_the_same_ledger_row(company, builder, receipt):
    before = await company.rows(LEDGER)
    event = await command(builder, receipt, report(receipt, "succeeded"))

    artifact = (await post_read_artifact(builder)).json()["artifact"]
    assert artifact["actor"] == event["actor"]
    assert event["record"]["artifact_id"] == artifact["proposal"]["id"]
    assert event["record"]["artifact_digest"] == artifact["artifact_digest"]
    (appended,) = (row for row in await company.rows(LEDGER) if row not in before)
    assert len(read_body(appended.body).wrote) == 3


async def test_an_equal_artifact_is_kept_as_it_was(dana, builder, receipt):
    artifact = await register(dana, built(receipt))
    event = await command(builder, receipt, report(receipt, "succeeded"))
    assert event["record"]["artifact_digest"] == artifact["artifact_digest"]
    assert (await post_read_artifact(builder)).json()["artifact"] == artifact


async def test_a_repair_carries_the_requests_repair_fields(dana, builder, executor):
    await register(dana, samples.artifact())
    receipt = await open_request(dana, parent_artifact_id="csv-fix", repair_evidence_ref="bug:1")
    for field in ("parent_artifact_id", "repair_evidence_ref"):
        action = report(receipt, "succeeded", artifact=built(receipt, **{field: None}))
        refused(await post_command(builder, receipt, action), 409, naming=field)
    in_place = report(receipt, "succeeded", artifact=built(receipt, id="csv-fix"))
    refused(await post_command(builder, receipt, in_place), 400, naming="own id")
    await command(builder, receipt, report(receipt, "succeeded"))
    artifact = (await post_read_artifact(builder)).json()["artifact"]
    assert artifact["proposal"]["parent_artifact_id"] == "csv-fix"


async def test_each_refusal_of_a_report_wins_over_all_later_ones(company, dana, builder, receipt):
    await register(dana, samples.artifact(id="taken"))
    ended = await open_request(dana, "ended")
    await command(builder, ended, report(ended, "failed"), event_id="taken")
    await command(builder, receipt, report(receipt, cost_units=40, latency_ms=900))
    call = {"client": builder, "receipt": receipt, "revision": 2}
    action = report(receipt, "succeeded")
    said, artifact = action["report"], action["report"]["artifact"]
    conflict, invalid = (409, "idempotency_conflict"), (400, "invalid_request")
    faults = [
        (call, {"event_id": " "}, invalid, "command.event_id"),
        (call, {"receipt": {"request": {"id": "absent"}}}, (404, "record_not_found"), "request_id"),
        (call, {"client": dana}, (403, "forbidden"), "executor"),
        (call, {"event_id": "taken"}, conflict, "command.event_id"),
        (call, {"revision": 0}, (409, "revision_conflict"), "expected_revision"),
        (call, {"receipt": ended}, conflict, "ended as failed"),
        (said, {"evidence_ref": ""}, invalid, "command.action.report.evidence_ref"),
        (said, {"detail": "x" * 8193}, invalid, "command.action.report.detail"),
        (said, {"executor_profile_digest": "malformed"}, conflict, "executor_profile_digest"),
        (said, {"outcome": "cancelled", "artifact": artifact}, invalid, "only a succeeded"),
        (said, {"cost_units": 39}, invalid, "cost_units"),
        (said, {"latency_ms": 899}, invalid, "latency_ms"),
        (said, {"artifact": None}, invalid, "artifact: is required"),
        (artifact, {"runtime_image_digest": "malformed"}, conflict, "runtime_image_digest"),
        (artifact, {"runtime_image_digest": OTHER_IMAGE}, conflict, "runtime_image_digest"),
        (artifact, {"parent_artifact_id": "taken"}, conflict, "parent_artifact_id"),
        (artifact, {"repair_evidence_ref": "bug:1"}, conflict, "repair_evidence_ref"),
        (artifact, {"source_refs": []}, conflict, "source_refs"),
        (artifact, {"id": "a\x00"}, invalid, "command.action.report.artifact.id"),
        (artifact, {"source": " "}, invalid, "command.action.report.artifact.source"),
        (artifact, {"id": "taken"}, conflict, "command.action.report.artifact.id"),
    ]
    async with unchanged(company):
        unasked = report(receipt, "cancelled")
        refused(await post_command(action=unasked, **call), *conflict, naming="nobody asked")
        for part, fault, refusal, field in reversed(faults):
            part |= fault
            refused(await post_command(action=action, **call), *refusal, naming=field)


async def test_a_malformed_action_is_named_by_its_path(dana, receipt):
    cases = [
        ({"type": "pause"}, "command.action: 'type' must be one of"),
        ({"type": "request_cancellation"}, "command.action.reason: is required"),
        (report(receipt, "done"), "command.action.report.outcome: must be"),
    ]
    for action, message in cases:
        refused(await post_command(dana, receipt, action), 400, naming=message)


async def test_each_action_needs_its_own_capability_and_subject(company, dana, builder, receipt):
    cases = [
        ("dana", "tool_report", cancellation(), "tool_develop"),
        ("builder", "tool_develop", report(receipt), "tool_report"),
        ("builder", "tool_develop", cancellation(), "opened the request"),
        ("dana", "tool_report", report(receipt), "executor"),
    ]
    for subject, capability, action, reason in cases:
        key = await company.key(subject, capability)
        refused(await post_command(key, receipt, action), 403, naming=reason)
    elsewhere = await company.key("builder", "tool_report", grants=[PRIVATE])
    refused(await post_command(elsewhere, receipt, report(receipt)), 403, naming="scope")


async def test_another_subjects_worker_cannot_reach_a_private_request(dana, builder, executor):
    receipt = await open_request(dana, scope=PRIVATE)
    refused(await post_command(builder, receipt, report(receipt), scope=PRIVATE), 404)


async def test_a_replay_keeps_the_first_actor_and_snapshot(company, dana, builder, receipt):
    first = await command(builder, receipt, report(receipt))
    await command(builder, receipt, report(receipt, "succeeded"), revision=2)
    second_key = await company.key("builder")
    async with unchanged(company):
        assert await command(second_key, receipt, report(receipt, detail=None)) == first
        moved = await post_command(
            builder, receipt, report(receipt), revision=3, event_id="event-1"
        )
        refused(moved, 409, "idempotency_conflict", naming="command.event_id")


async def test_large_figures_and_nul_are_kept(dana, builder):
    await dana.ok("/tools/executors", profile=samples.profile(max_cost_units=2**53))
    receipt = await open_request(dana, objective="a\x00b")
    action = report(receipt, "succeeded", cost_units=2**53 + 1, detail="\x00")
    refused(await post_command(builder, receipt, action, revision=2**64 - 1), 409)
    await command(builder, receipt, action)

    ids = {"request_id": "build-7", "event_id": "event-1"}
    event = (await dana.ok("/tools/development/events/read", scope=SHARED, **ids))["event"]
    assert event["command"]["action"] == action
    assert event["record"]["receipt"]["request"]["objective"] == "a\x00b"
    assert event["record"]["cost_units"] == 9007199254740993
    assert event["record"]["reason"] == "resource_limit_exceeded"


async def test_successes_at_one_revision_register_one_artifact(builder, receipt):
    ids = [f"tool-{n}" for n in range(8)]
    actions = {id: report(receipt, "succeeded", artifact=built(receipt, id=id)) for id in ids}
    racing = (post_command(builder, receipt, actions[id], event_id=id) for id in ids)
    winner, *losers = sorted(await asyncio.gather(*racing), key=lambda each: each.status_code)
    for response in losers:
        refused(response, 409, "revision_conflict")
    registered = [id for id in ids if (await post_read_artifact(builder, id)).is_success]
    assert registered == [winner.json()["event"]["record"]["artifact_id"]]
