import pytest

from tests.procedures.digests import compact, sha256
from tests.support import experiences, samples
from tests.support.api import SHARED, refused, succeeded
from tests.support.procedures import STRATEGY_ID, strategy

pytestmark = pytest.mark.anyio


def evidence(reference):
    return {"reference": reference, "sha256": "0" * 64}


async def test_a_strategy_derives_its_procedure_from_its_cohort(lab):
    events = [
        await lab.event("run-2", outcome="failed", evidence=evidence("é/2")),
        await lab.event("run-1", evidence=evidence("Z/1")),
    ]
    asked = strategy(*events, instructions='Say "naïve".\n')

    receipt = succeeded(await lab.post("/strategies", strategy=asked))["receipt"]

    exported = await lab.judge.ok("/experiences/export", scope=SHARED, selection=asked["selection"])
    procedure = await lab.read(STRATEGY_ID)
    covered = {
        "schema_version": 1,
        "method_version": "experience-strategy.v1",
        "request": asked,
        "export_digest": exported["export"]["export_digest"],
        "summary": exported["export"]["summary"],
        "proposal": procedure["receipt"],
    }
    assert receipt == covered | {"strategy_digest": sha256(list(covered.values()))}
    assert procedure["record"]["qualification_count"] == 0
    assert procedure["receipt"]["request"] == {
        "id": STRATEGY_ID,
        "policy_id": "standard",
        "context_id": "invoices",
        "instructions": compact(
            {
                "counterexamples": asked["counterexamples"],
                "format": "strategy-instructions.v1",
                "instructions": 'Say "naïve".\n',
                "preconditions": asked["preconditions"],
            }
        ),
        "source_refs": [
            "Z/1",
            "reflections/17",
            experiences.request()["input"]["reference"],
            f"strategy-request:sha256:{sha256(asked)}",
            "é/2",
        ],
    }
    read = await lab.post("/strategies/read", strategy_id=STRATEGY_ID)
    assert succeeded(read)["receipt"] == receipt


async def test_what_a_strategy_was_drawn_from_is_no_evidence_for_it(lab):
    receipt = await lab.strategy()

    for number, source in enumerate(receipt["proposal"]["request"]["source_refs"]):
        admission = await lab.submit(f"case-{number}", to=STRATEGY_ID, evidence_ref=source)
        assert admission["reason"] == "evidence_or_phase_rejected"
    assert (await lab.submit("fresh", to=STRATEGY_ID))["outcome"] == "accepted"


async def test_a_replay_needs_the_same_order_and_outlasts_the_procedures_changes(
    company, lab, dana
):
    first, second = await lab.event("run-1"), await lab.event("run-2", outcome="unknown")
    receipt = succeeded(await lab.try_strategy(first, second))["receipt"]
    await lab.drive(STRATEGY_ID, "Suspended")
    await experiences.report(
        lab.judge, second["record"]["receipt"], event_id="later", expected_revision=2
    )
    before = await company.dump()

    assert succeeded(await lab.run_by(dana).try_strategy(first, second))["receipt"] == receipt
    refused(
        await lab.try_strategy(second, first), 409, "idempotency_conflict", naming="strategy.id"
    )
    refused(await lab.try_propose(STRATEGY_ID), 409, "idempotency_conflict")
    assert await company.dump() == before


async def test_refusals_come_in_order_and_store_nothing(company, lab):
    for id, members in [("other", {"task": "Other"}), ("odd", {"evaluation_contract": "odd"})]:
        await lab.judge.ok("/learning/contexts", id=id, context=samples.context(**members))
    await lab.propose("plain")
    event = await lab.event()
    good = experiences.selection(event)
    (cited,) = good["events"]
    before = await company.dump()
    bad = {"id": "plain", "policy_id": "gone", "context_id": "odd", "preconditions": []}

    for mend, status, naming in [
        ({"selection": good | {"events": [cited, cited]}}, 400, "strategy.preconditions"),
        ({"preconditions": ["Always."]}, 409, "strategy.id"),
        ({"id": "new"}, 400, "strategy.selection.events[1].attempt_id"),
        ({"selection": good | {"events": [cited | {"event_id": "gone"}]}}, 404, "events[0]"),
        ({"selection": good | {"accounting_unit": "cents"}}, 409, "accounting_unit"),
        ({"selection": good}, 404, "strategy.policy_id"),
        ({"policy_id": "standard"}, 400, "evaluation_contract"),
        ({"context_id": "other"}, 409, "strategy.context_id"),
    ]:
        bad |= mend
        refused(await lab.try_strategy(event, **bad), status, naming=naming)

    refused(await lab.post("/strategies/read", strategy_id="plain"), 404, naming="strategy_id")
    assert await company.dump() == before


async def test_a_cohort_has_at_most_16_events(lab):
    events = [await lab.event(f"run-{number}") for number in range(17)]

    refused(await lab.try_strategy(*events), 400, naming="strategy.selection.events")
    assert succeeded(await lab.try_strategy(*events[:16]))["receipt"]["summary"]["attempts"] == 16
