import pytest

from tests.support import samples
from tests.support.api import PRIVATE, SHARED, refused
from tests.support.experiences import register, report, reported, request
from tests.support.stored import unchanged

ABSENT_PARENT = {"attempt_id": "run-0", "event_id": "finished"}


async def post(client, scope=SHARED, **members):
    return await client.post("/experiences", scope=scope, request=request(**members))


async def test_an_attempt_starts_unreported(company, dana, context, receipt):
    assert receipt["request"] == request(parent=None)
    assert receipt["tenant"] == company.id
    assert receipt["context_digest"] == context["payload_digest"]
    assert receipt["parent_event_digest"] is None
    assert receipt["actor"] == {"subject_id": "dana", "credential_id": dana.credential["id"]}

    attempt = (await dana.ok("/experiences/read", scope=SHARED, attempt_id="run-9"))["experience"]
    assert attempt == {
        "receipt": receipt,
        "revision": 1,
        "outcome": None,
        "last_event_id": None,
        "reported_cost_units": None,
        "reported_latency_ms": None,
        "observed_cost_units": None,
        "observed_latency_ms": None,
    }


async def test_any_key_of_the_same_subject_replays_whatever_happened_since(company, dana, receipt):
    await report(dana, receipt)
    second_key = await company.key("dana")
    async with unchanged(company):
        assert await register(second_key, parent=None) == receipt


async def test_a_known_id_refuses_other_content_and_other_subjects(company, dana, receipt):
    erin = await company.key("erin")
    async with unchanged(company):
        for response in (
            await post(erin),
            await post(dana, accounting_unit="cents"),
            await post(dana, context_id="absent"),
            await post(dana, parent=ABSENT_PARENT),
        ):
            refused(response, 409, "idempotency_conflict", naming="request.id")


async def test_bad_requests_are_refused_before_the_replay(company, dana, receipt):
    await register(dana, scope=PRIVATE)
    evidence = request()["input"]
    cases = [
        ("request.id", {"id": " "}),
        ("request.id", {"id": "a\x00b"}),
        ("request.id", {"id": "é" * 257}),
        ("request.context_id", {"context_id": ""}),
        ("request.reporter_subject_id", {"reporter_subject_id": "da\tna"}),
        ("request.reporter_subject_id", {"reporter_subject_id": "d" * 257}),
        ("request.reporter_subject_id", {"reporter_subject_id": "erin", "scope": PRIVATE}),
        ("request.accounting_unit", {"accounting_unit": "u" * 513}),
        ("request.input.reference", {"input": evidence | {"reference": "r" * 2049}}),
        ("request.input.sha256", {"input": evidence | {"sha256": "A" * 64}}),
        ("request.parent.event_id", {"parent": ABSENT_PARENT | {"event_id": "\x00"}}),
        ("own id", {"parent": {"attempt_id": "run-9", "event_id": "finished"}}),
    ]
    async with unchanged(company):
        for field, members in cases:
            refused(await post(dana, **members), 400, "invalid_request", naming=field)


async def test_the_context_and_the_parent_must_exist(company, dana, context):
    await reported(dana, "run-0", scope=PRIVATE)
    async with unchanged(company):
        refused(await post(dana, context_id="absent"), 404, naming="request.context_id")
        refused(await post(dana, parent=ABSENT_PARENT), 404, naming="request.parent")


async def test_a_parent_may_use_another_context(company, dana, context):
    await company.admin.ok("/learning/contexts", id="other", context=samples.context(task="Other"))
    parent = await reported(dana, "run-0", context_id="other")
    receipt = await register(dana, parent={"attempt_id": "run-0", "event_id": "finished"})
    assert receipt["parent_event_digest"] == parent["event_digest"]
    assert receipt["context_digest"] != parent["command"]["context_digest"]


async def test_the_reporter_may_get_a_key_later(company, dana, context):
    receipt = await register(dana, reporter_subject_id="monitor")
    event = await report(await company.key("monitor", "experience_report"), receipt)
    assert event["actor"]["subject_id"] == "monitor"


@pytest.mark.parametrize(
    "scope", [PRIVATE, SHARED | {"mission_id": "null"}, SHARED | {"agent_id": "Clerk"}]
)
async def test_each_scope_has_ids_of_its_own(dana, receipt, scope):
    refused(await dana.post("/experiences/read", scope=scope, attempt_id="run-9"), 404)
    other = await register(dana, scope=scope, accounting_unit="cents")
    assert other["namespace"] != receipt["namespace"]


async def test_nobody_else_reaches_a_private_attempt(company, other_company, dana, context):
    await register(dana, scope=PRIVATE)
    for stranger in (await company.key("erin"), await other_company.key("dana")):
        refused(await stranger.post("/experiences/read", scope=PRIVATE, attempt_id="run-9"), 404)
