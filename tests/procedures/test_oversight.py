"""What an administrator sees of a procedure, and how one is stopped."""

import asyncio

import pytest

from tests.support.api import PRIVATE, refused, succeeded
from tests.support.procedures import LOSS, PROCEDURE_ID, STRATEGY_ID, Lab

pytestmark = pytest.mark.anyio

TRIALS, SUSPEND = "/company/learning/trials", "/company/learning/suspend"


async def statuses(company, kind):
    page = (await company.admin.ok("/company/learning/query", query={"kind": kind}))["page"]
    return {entry["resource"]["id"]: entry["status"] for entry in page["entries"]}


async def test_trials_come_in_the_order_of_admission_on_pages_of_any_size(company):
    lab = await Lab.open(company, PRIVATE, max_failure_streak=9)
    await lab.strategy()
    await lab.procedure("another", "Active")
    receipts = [
        await lab.submit(case_id, to=STRATEGY_ID, **members)
        for case_id, members in [
            ("z", {}),
            ("skipped", {"status": "incomplete"}),
            ("m", {"candidate_utility": 0.95}),
            ("a", {"phase": "Monitoring", "candidate_latency_ms": 60_001}),
            ("q", {"phase": "Monitoring", **LOSS}),
        ]
    ]
    shown = ("case_id", "phase", "baseline_utility", "candidate_utility")
    expected = [
        {name: each["submission"][name] for name in shown}
        | {"within_budget": each["submission"]["case_id"] != "a"}
        | {"recorded_at_millis": each["recorded_at_millis"]}
        for each in receipts
        if each["outcome"] == "accepted"
    ]

    assert [point["case_id"] for point in expected] == ["z", "m", "a", "q"]
    for kind, limit in [("procedure", 1), ("procedure", 3), ("strategy", 4), ("strategy", 1000)]:
        resource = lab.resource(STRATEGY_ID, kind)
        assert await company.admin.pages(TRIALS, resource=resource, limit=limit) == expected


async def test_a_cursor_of_trials_holds_only_for_its_own_procedure(company, lab):
    for id in "ab":
        await lab.procedure(id, "Active")
    page = (await company.admin.ok(TRIALS, resource=lab.resource("a"), limit=1))["page"]

    other = await company.admin.post(TRIALS, resource=lab.resource("b"), cursor=page["next_cursor"])

    refused(other, 400, naming="cursor")


@pytest.mark.parametrize(("path", "members"), [(TRIALS, {}), (SUSPEND, {"reason": "Stop."})])
async def test_the_resource_must_be_a_procedure_or_strategy_of_this_company(
    company, other_company, lab, path, members
):
    await lab.propose()
    before = await company.dump()

    for asker, resource, status in [
        (company, lab.resource("gone"), 404),
        (company, lab.resource(kind="strategy"), 404),
        (other_company, lab.resource(), 404),
        (company, lab.resource(kind="experience"), 400),
        (company, lab.resource() | {"scope": None}, 400),
        (company, lab.resource() | {"private_subject_id": "judge"}, 400),
    ]:
        response = await asker.admin.post(path, resource=resource, **members)
        refused(response, status, naming="resource")
    assert await company.dump() == before


@pytest.mark.parametrize("kind", ["procedure", "strategy"])
@pytest.mark.parametrize(("state", "stopped"), [("Active", "Suspended"), ("Candidate", "Rejected")])
async def test_suspending_stops_a_strategy_and_its_procedure(company, lab, kind, state, stopped):
    lab = lab.within(PRIVATE)
    await lab.strategy(state=state)
    resource = lab.resource(STRATEGY_ID, kind)
    before = (await lab.read(STRATEGY_ID))["record"]

    answer = await company.admin.ok(SUSPEND, resource=resource, reason="It misreads notes.")

    assert answer == await company.admin.ok("/company/learning/read", resource=resource)
    record = (await lab.read(STRATEGY_ID))["record"]
    decision = {
        "from": state,
        "to": stopped,
        "reason": "It misreads notes.",
        "triggering_case": "operator",
        "recorded_at_millis": record["decisions"][-1]["recorded_at_millis"],
    }
    assert record == before | {"state": stopped, "decisions": [*before["decisions"], decision]}
    for listed in ("procedure", "strategy"):
        assert await statuses(company, listed) == {STRATEGY_ID: stopped.lower()}
    assert await lab.selected() is None


@pytest.mark.parametrize("state", ["Rejected", "Suspended"])
async def test_suspending_changes_nothing_in_a_final_state(company, lab, state):
    await lab.procedure(state=state)
    before = await company.dump()

    answer = await company.admin.ok(SUSPEND, resource=lab.resource(), reason="Again.")

    assert answer["details"]["record"] == await lab.read()
    assert await company.dump() == before


async def test_a_stop_that_races_the_deciding_trial_always_holds(company, lab):
    for id in "abcdef":
        await lab.propose(id)
        await lab.submit("first", to=id)
        stop = company.admin.ok(SUSPEND, resource=lab.resource(id), reason="Stop.")

        receipt, _ = await asyncio.gather(lab.submit("last", to=id), stop)

        path = [decision["to"] for decision in (await lab.read(id))["record"]["decisions"]]
        assert path == (["Active", "Suspended"] if receipt["evaluation"] else ["Rejected"])


async def test_a_strategy_shows_the_status_that_evaluations_gave_its_procedure(company, lab):
    states = ("Candidate", "Active", "Rejected", "Suspended")
    receipts = [await lab.strategy(state, state) for state in states]

    assert await statuses(company, "strategy") == {state: state.lower() for state in states}
    read = await company.admin.ok(
        "/company/learning/read", resource=lab.resource("Active", "strategy")
    )
    assert read["details"]["record"] == {
        "candidate": receipts[1],
        "procedure": await lab.read("Active"),
    }


@pytest.mark.parametrize(("mode", "served"), [("frozen", "active"), ("off", None)])
async def test_a_freeze_stops_learning_but_not_replays_or_oversight(company, lab, mode, served):
    await lab.procedure("active", "Active")
    proposed, drawn, first = await lab.propose(), await lab.strategy(), await lab.submit("first")
    freeze = {"target": {"type": "agent", "agent_id": "clerk"}, "mode": mode}
    await company.admin.ok("/company/freezes", **freeze)
    event = await lab.event()
    before = await company.dump()

    for response in [
        await lab.try_propose("new", policy_id="gone"),
        await lab.try_strategy(event, id=PROCEDURE_ID),
        await lab.try_submit("second"),
    ]:
        refused(response, 409, "learning_frozen")
    refused(await lab.try_submit("first", **LOSS), 409, "idempotency_conflict")
    assert (await lab.propose(), await lab.submit("first")) == (proposed, first)
    replay = await lab.post("/strategies", strategy=drawn["request"])
    assert succeeded(replay)["receipt"] == drawn
    assert await company.dump() == before

    assert (await lab.submit("live", to="active", phase="Monitoring"))["outcome"] == "accepted"
    await company.admin.ok(SUSPEND, resource=lab.resource(STRATEGY_ID), reason="Stop.")
    assert await lab.selected() == served

    await company.admin.ok("/company/freezes/lift", **freeze)
    assert (await lab.submit("second"))["state_after"] == "Active"
    assert await lab.selected() == "active"
