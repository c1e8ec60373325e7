import asyncio
import random

import pytest

from tests.support.api import SHARED, refused
from tests.support.experiences import post_report, register, report, reported
from tests.support.stored import unchanged

MAX_U64 = 2**64 - 1
OTHER_DIGEST = "0" * 64


async def read(client, attempt_id="run-9"):
    return (await client.ok("/experiences/read", scope=SHARED, attempt_id=attempt_id))["experience"]


async def read_event(client, event_id, attempt_id="run-9"):
    ids = {"attempt_id": attempt_id, "event_id": event_id}
    return (await client.ok("/experiences/events/read", scope=SHARED, **ids))["event"]


@pytest.mark.parametrize("figure", ["cost_units", "latency_ms"])
async def test_a_null_figure_is_reported_but_not_observed(dana, receipt, figure):
    events = [
        await report(dana, receipt, event_id=f"e{n}", expected_revision=n, **{figure: value})
        for n, value in enumerate([0, 9, None, 12, 12], 1)
    ]
    records = [event["record"] for event in events]
    pairs = [(record[f"reported_{figure}"], record[f"observed_{figure}"]) for record in records]
    assert pairs == [(0, 0), (9, 9), (None, 9), (12, 12), (12, 12)]
    assert [record["revision"] for record in records] == [2, 3, 4, 5, 6]
    assert await read(dana) == records[-1]
    assert await read_event(dana, "e2") == events[1]


async def test_only_an_open_attempt_changes_its_outcome(dana, context):
    outcomes = ["unknown", "succeeded", "failed", "cancelled"]
    for first in outcomes:
        for second in outcomes:
            event = await reported(dana, f"{first}-{second}", outcome=first)
            response = await post_report(
                dana, event["record"]["receipt"], event_id="e", expected_revision=2, outcome=second
            )
            if first in ("unknown", second):
                assert response.json()["event"]["record"]["outcome"] == second
            else:
                refused(response, 409, "idempotency_conflict", naming="command.outcome")


async def test_a_replay_returns_the_event_as_it_was(company, dana, receipt):
    first = await report(dana, receipt, cost_units=None)
    await report(dana, receipt, event_id="late", expected_revision=2)
    second_key = await company.key("dana")
    async with unchanged(company):
        assert await report(second_key, receipt, cost_units=None) == first


async def test_each_refusal_wins_over_all_later_ones(company, dana, receipt):
    erin = await company.key("erin")
    await report(dana, receipt, event_id="taken", cost_units=10, latency_ms=10)
    absent = receipt | {"request": {"id": "absent"}}
    faults = [
        ({"expected_revision": 0}, 400, "invalid_request", "command.expected_revision"),
        ({"receipt": absent}, 404, "record_not_found", "attempt_id"),
        ({"client": erin}, 403, "forbidden", "reporter_subject_id"),
        ({"event_id": "taken"}, 409, "idempotency_conflict", "command.event_id"),
        ({"expected_revision": 1}, 409, "revision_conflict", "current revision is 2"),
        ({"outcome": "failed"}, 409, "idempotency_conflict", "command.outcome"),
        ({"context_digest": OTHER_DIGEST}, 409, "idempotency_conflict", "command.context_digest"),
        ({"cost_units": 9}, 400, "invalid_request", "command.cost_units"),
        ({"latency_ms": 9}, 400, "invalid_request", "command.latency_ms"),
    ]
    sound = {"client": dana, "receipt": receipt, "expected_revision": 2}
    faulty = dict(sound)
    async with unchanged(company):
        for fault, status, code, field in reversed(faults):
            faulty |= fault
            refused(await post_report(**faulty), status, code, naming=field)
    await report(**sound)


async def test_bounds(company, dana, receipt):
    cases = [
        ("event_id", ""),
        ("event_id", "e\x00"),
        ("expected_revision", MAX_U64),
        ("expected_revision", True),
        ("context_digest", "short"),
        ("outcome", "Succeeded"),
        ("cost_units", -1),
        ("cost_units", MAX_U64 + 1),
        ("cost_units", 1.5),
        ("latency_ms", "5"),
    ]
    async with unchanged(company):
        for field, value in cases:
            response = await post_report(dana, receipt, **{field: value})
            refused(response, 400, "invalid_request", naming=f"command.{field}")
        response = await post_report(dana, receipt, expected_revision=MAX_U64 - 1)
        refused(response, 409, "revision_conflict")


async def test_large_figures_keep_every_digit(dana, receipt):
    await report(dana, receipt, cost_units=9007199254740993, latency_ms=MAX_U64)
    attempt = await read(dana)
    assert attempt["observed_cost_units"] == 9007199254740993
    assert attempt["observed_latency_ms"] == MAX_U64
    one_less = {"event_id": "e", "expected_revision": 2, "cost_units": 9007199254740992}
    refused(await post_report(dana, receipt, **one_less), 400, naming="command.cost_units")


async def test_text_keeps_nul(dana, context):
    evidence = {"reference": "a\x00b", "sha256": OTHER_DIGEST}
    receipt = await register(dana, accounting_unit="\x00", input=evidence)
    await report(dana, receipt, evidence=evidence)
    event = await read_event(dana, "finished")
    assert event["command"]["evidence"] == evidence
    assert event["record"]["receipt"]["request"]["accounting_unit"] == "\x00"


async def test_the_longest_ids_are_stored(dana, context):
    seeded = random.Random(1)
    attempt_id, event_id = (
        "".join(chr(seeded.randrange(0x20000, 0x2A000)) for _ in range(128)) for _ in range(2)
    )
    event = await reported(dana, attempt_id, event_id=event_id)
    assert await read_event(dana, event_id, attempt_id) == event


async def test_ids_that_join_up_stay_apart(dana, context):
    pairs = [("a/b", "c"), ("a", "b/c"), ("ab", "c"), ("%", "c")]
    events = [await reported(dana, attempt, event_id=event) for attempt, event in pairs]
    assert [await read_event(dana, event, attempt) for attempt, event in pairs] == events
    ids = {"attempt_id": "a", "event_id": "c"}
    refused(await dana.post("/experiences/events/read", scope=SHARED, **ids), 404)


async def test_reports_at_one_revision_have_one_winner(dana, receipt):
    racing = (post_report(dana, receipt, event_id=f"e{n}") for n in range(8))
    winner, *losers = sorted(await asyncio.gather(*racing), key=lambda each: each.status_code)
    for response in losers:
        refused(response, 409, "revision_conflict")
    assert await read(dana) == winner.json()["event"]["record"]


async def test_racing_retries_all_get_the_one_event(dana, receipt):
    events = await asyncio.gather(*(report(dana, receipt) for _ in range(8)))
    assert events == [await read_event(dana, "finished")] * 8
