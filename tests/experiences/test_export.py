from tests.support import samples
from tests.support.api import PRIVATE, SHARED, refused, succeeded
from tests.support.experiences import register, report, reported, selection
from tests.support.stored import unchanged

MAX_U64 = 2**64 - 1


async def post(client, chosen):
    return await client.post("/experiences/export", scope=SHARED, selection=chosen)


async def export_of(client, *events):
    return succeeded(await post(client, selection(*events)))["export"]


async def test_the_summary_tells_unknown_from_zero(dana, receipt):
    await report(dana, receipt, event_id="early", outcome="unknown", cost_units=9, latency_ms=1)
    events = [
        await report(dana, receipt, expected_revision=2, cost_units=None, latency_ms=2),
        await reported(dana, "a", outcome="failed", cost_units=0, latency_ms=0),
        await reported(dana, "b", outcome="failed", cost_units=None, latency_ms=30),
        await reported(dana, "c", outcome="cancelled", cost_units=5, latency_ms=400),
        await reported(dana, "d", outcome="unknown", cost_units=100, latency_ms=5000),
    ]
    assert (await export_of(dana, *events))["summary"] == {
        "attempts": 5,
        "succeeded": 1,
        "failed": 2,
        "cancelled": 1,
        "unknown": 1,
        "cost_units": {
            "known_reports": 3,
            "unknown_reports": 2,
            "reported_total": None,
            "observed_lower_bound": "114",
        },
        "latency_ms": {
            "known_reports": 5,
            "unknown_reports": 0,
            "reported_total": "5432",
            "observed_lower_bound": "5432",
        },
    }


async def test_the_largest_export_sums_exactly(dana, context):
    events = [await reported(dana, f"run-{n}", cost_units=MAX_U64) for n in range(64)]
    totals = (await export_of(dana, *events))["summary"]["cost_units"]
    assert totals["reported_total"] == totals["observed_lower_bound"] == "1180591620717411303360"
    for references in ([], selection(*events, events[0])["events"]):
        refused(
            await post(dana, selection(*events) | {"events": references}), 400, naming="1 and 64"
        )


async def test_an_export_depends_only_on_its_set_of_events(company, dana, context):
    bytewise = ["B", "a", "é", "\uffee", "😀"]
    events = [await reported(dana, attempt_id) for attempt_id in bytewise]
    async with unchanged(company):
        export = await export_of(dana, *reversed(events))
    assert export["events"] == events
    await report(dana, events[0]["record"]["receipt"], event_id="late", expected_revision=2)
    assert await export_of(dana, *events) == export


async def test_the_first_bad_reference_answers(company, dana, context):
    await company.admin.ok("/learning/contexts", id="other", context=samples.context(task="Other"))
    sound = await reported(dana)
    late = await report(dana, sound["record"]["receipt"], event_id="late", expected_revision=2)
    in_cents = await report(dana, await register(dana, "c", accounting_unit="cents"))
    faults = [
        (late, 400, "only once"),
        (await reported(dana, "p", scope=PRIVATE), 404, "no such"),
        (await reported(dana, "d") | {"event_digest": "0" * 64}, 409, "event_digest"),
        (await reported(dana, "o", context_id="other"), 409, "context_digest"),
        (in_cents, 409, "accounting_unit"),
    ]
    everything = [event for event, _, _ in faults]
    for event, status, rule in faults:
        error = refused(await post(dana, selection(sound, event, *everything)), status, naming=rule)
        assert error["message"].startswith("selection.events[1]")
