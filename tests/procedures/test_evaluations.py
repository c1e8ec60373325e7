import asyncio
import json
from collections import Counter

import pytest

from tests.support.api import SHARED, refused, succeeded
from tests.support.procedures import LOSS, PROCEDURE_ID, Lab, submission

pytestmark = pytest.mark.anyio

REFUSED = ("rejected", "evidence_or_phase_rejected")
# Each row also holds the faults of those below it, which shows that the first match wins.
BAD_PHASE = {"phase": "Monitoring"}
NO_UTILITY = BAD_PHASE | {"candidate_utility": None}
NO_COST = NO_UTILITY | {"candidate_cost_units": None}
GIVEN_UP = NO_COST | {"status": "cancelled"}
NOT_COUNTED = [
    (GIVEN_UP | {"policy_id": "other"}, ("rejected", "contract_mismatch")),
    (GIVEN_UP | {"context_id": "other"}, ("rejected", "contract_mismatch")),
    (GIVEN_UP | {"baseline_revision": "other"}, ("rejected", "contract_mismatch")),
    (NO_COST | {"status": "rejected"}, ("rejected", "evaluator_rejected")),
    (NO_COST | {"status": "incomplete"}, ("incomplete", "incomplete_evidence")),
    (GIVEN_UP, ("cancelled", "evaluator_reported_cancelled")),
    (NO_COST | {"status": "pending_or_unknown"}, ("pending_or_unknown", "outcome_unknown")),
    (NO_COST, ("unknown_consumption", "consumption_unknown")),
    (NO_UTILITY | {"candidate_latency_ms": None}, ("unknown_consumption", "consumption_unknown")),
    (NO_UTILITY, ("incomplete", "utility_unknown")),
    ({"baseline_utility": None, "candidate_utility": 2}, ("incomplete", "utility_unknown")),
    ({"baseline_utility": -5e-324}, REFUSED),
    ({"baseline_utility": 1.5}, REFUSED),
    ({"candidate_utility": -1}, REFUSED),
    ({"candidate_utility": 1.0000000000000002}, REFUSED),
    ({"evidence_ref": "ticket:482"}, REFUSED),
    (BAD_PHASE, REFUSED),
]


async def test_an_accepted_submission_carries_its_trial(company, lab):
    namespace = (await lab.propose())["namespace"]

    receipt = await lab.submit(candidate_cost_units=2**53 + 1)

    now = receipt["recorded_at_millis"]
    assert receipt == {
        "schema_version": 1,
        "tenant": company.id,
        "namespace": namespace,
        "procedure_id": PROCEDURE_ID,
        "actor": {"subject_id": "judge", "credential_id": lab.judge.credential["id"]},
        "submission": submission(candidate_cost_units=2**53 + 1),
        "outcome": "accepted",
        "reason": "accepted",
        "state_after": "Candidate",
        "evaluation": {
            "evaluation": {
                "case_id": "case-1",
                "phase": "Qualification",
                "evaluator_id": "judge",
                "evaluation_contract": "rubric",
                "evidence_ref": "runs/case-1",
                "baseline_utility": 0.0,
                "candidate_utility": 1.0,
                "candidate_cost_units": 2**53 + 1,
                "candidate_latency_ms": 800,
            },
            "state_after": "Candidate",
            "recorded_at_millis": now,
        },
        "recorded_at_millis": now,
    }


async def test_what_does_not_count_spends_its_case_id_and_changes_nothing_else(lab):
    untouched = (await lab.propose())["record"]

    for number, (members, verdict) in enumerate(NOT_COUNTED):
        case_id = f"case-{number}"
        receipt = await lab.submit(case_id, **{"evidence_ref": "runs/one"} | members)

        assert (receipt["outcome"], receipt["reason"]) == verdict, members
        assert (receipt["evaluation"], receipt["state_after"]) == (None, "Candidate")
        read = await lab.post("/evaluations/read", procedure_id=PROCEDURE_ID, case_id=case_id)
        assert succeeded(read)["receipt"] == receipt
        refused(await lab.try_submit(case_id), 409, "idempotency_conflict")

    assert (await lab.read())["record"] == untouched
    assert (await lab.submit("fresh", evidence_ref="runs/one"))["outcome"] == "accepted"


async def test_a_reference_counts_once_for_each_procedure_across_both_phases(lab):
    await lab.procedure("first", "Active")
    await lab.propose("second")

    again = await lab.submit("new", to="first", phase="Monitoring", evidence_ref="runs/case-1")
    longer = await lab.submit("next", to="first", phase="Monitoring", evidence_ref="runs/case-10")
    elsewhere = await lab.submit("new", to="second", evidence_ref="runs/case-1")

    assert (again["outcome"], again["reason"]) == REFUSED
    assert longer["outcome"] == elsewhere["outcome"] == "accepted"


@pytest.mark.parametrize(
    ("state", "open_phase"),
    [
        ("Candidate", "Qualification"),
        ("Active", "Monitoring"),
        ("Rejected", None),
        ("Suspended", None),
    ],
)
async def test_each_state_takes_only_its_own_phase(lab, state, open_phase):
    await lab.procedure(state=state)

    for phase in ("Monitoring", "Qualification"):
        receipt = await lab.submit(phase, phase=phase)

        assert receipt["outcome"] == ("accepted" if phase == open_phase else "rejected")
        assert receipt["state_after"] == state


async def test_a_replay_returns_the_first_receipt_and_counts_nothing(company, lab):
    await lab.propose()
    first = await lab.submit("case-1")
    await lab.submit("case-2")
    second_key = lab.run_by(await company.key("judge"))
    before = await company.dump()
    # An omitted member equals null, and 1 equals 1.0 where a number is expected.
    respelt = submission(baseline_utility=0, candidate_utility=1)
    del respelt["detail"]

    again = await second_key.post("/evaluations", procedure_id=PROCEDURE_ID, submission=respelt)

    assert succeeded(again)["receipt"] == first
    assert await company.dump() == before


async def test_refusals_come_in_order_and_store_nothing(company, lab, dana):
    await lab.propose()
    await lab.submit()
    stranger = lab.run_by(dana)
    before = await company.dump()

    refused(await stranger.try_submit(to="gone", detail=" "), 400, naming="submission.detail")
    refused(await stranger.try_submit(to="gone"), 404, naming="procedure_id")
    refused(await stranger.try_submit(), 403, "forbidden", naming="evaluator_id")
    refused(await stranger.try_submit(**LOSS), 403, "forbidden")
    refused(await lab.try_submit(**LOSS), 409, "idempotency_conflict", naming="submission.case_id")
    for procedure_id, missing in [("gone", "procedure_id"), (PROCEDURE_ID, "case_id")]:
        read = await lab.post("/evaluations/read", procedure_id=procedure_id, case_id="gone")
        refused(read, 404, "record_not_found", naming=missing)
    assert await company.dump() == before


@pytest.mark.parametrize(
    ("field", "literal"),
    [
        ("candidate_utility", "NaN"),
        ("candidate_utility", "1e400"),
        pytest.param("candidate_utility", "1" + "0" * 400, id="400 digits"),
        ("candidate_utility", "true"),
        ("baseline_utility", '"0.5"'),
        ("candidate_cost_units", "1.5"),
        ("candidate_cost_units", "-1"),
        ("candidate_latency_ms", str(2**64)),
        ("phase", '"qualification"'),
        ("case_id", r'"a\u0000"'),
    ],
)
async def test_a_malformed_submission_is_refused(lab, field, literal):
    await lab.propose()
    members = {"procedure_id": PROCEDURE_ID, "submission": submission() | {field: "?"}}
    body = json.dumps({"contract_version": 1, "scope": SHARED, **members}).replace('"?"', literal)

    refused(await lab.judge.send("/learning/evaluations", body), 400, "invalid_request")


async def test_sums_stay_exact_from_one_request_to_the_next(company):
    lab = await Lab.open(company, qualification_trials=4)
    await lab.propose()

    # In floating point, the first difference rounds to 1 and these cancel to 0.
    await lab.submit("a", baseline_utility=1e-300, candidate_utility=1.0)
    await lab.submit("b", **LOSS)

    assert (await lab.read())["record"]["mean_improvement"] == -5e-301


async def test_200_submissions_at_once_fill_128_trials_and_decide_once(company):
    lab = await Lab.open(company, qualification_trials=128, confidence_delta=0.01)
    await lab.propose()
    result = {"baseline_utility": 0.5, "candidate_utility": 0.9}

    receipts = await asyncio.gather(*(lab.submit(f"case-{n}", **result) for n in range(200)))

    assert Counter((each["outcome"], each["state_after"]) for each in receipts) == {
        ("accepted", "Candidate"): 127,
        ("accepted", "Active"): 1,
        ("rejected", "Active"): 72,
    }
    record = (await lab.read())["record"]
    (decision,) = record["decisions"]
    deciding = receipts[int(decision["triggering_case"].removeprefix("case-"))]
    assert (deciding["outcome"], deciding["state_after"]) == ("accepted", "Active")
    assert record["qualification_count"] == 128
    assert record["lower_improvement_bound"] == pytest.approx(0.1317542467138316, abs=1e-12)


async def test_cases_that_race_for_one_reference_count_once(lab):
    await lab.propose()

    receipts = await asyncio.gather(*(lab.submit(f"c{n}", evidence_ref="one") for n in range(8)))

    assert Counter(each["outcome"] for each in receipts) == {"accepted": 1, "rejected": 7}
