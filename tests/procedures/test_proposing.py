import hashlib

import pytest

from tests.procedures.digests import compact, sha256
from tests.support import samples
from tests.support.api import PRIVATE, SHARED, refused, succeeded
from tests.support.procedures import PROCEDURE_ID, Lab, proposal

pytestmark = pytest.mark.anyio

VECTOR = "55fc268ccba242493fa16edccb22371dcacc7ec7697f638bc774bba4fd558905"


async def test_a_proposal_becomes_a_candidate_whose_digests_can_be_recomputed(company):
    parameters = samples.policy(qualification_trials=32)["parameters"]
    lab = await Lab.open(company, PRIVATE, **parameters)

    receipt = await lab.propose()

    namespace = "scope:v1:" + compact([company.id, PRIVATE, "judge"])
    context_digest = sha256(samples.context())
    environment = sha256(["standard", VECTOR, "invoices", context_digest])
    assert receipt == {
        "schema_version": 1,
        "tenant": company.id,
        "namespace": namespace,
        "request": proposal(),
        "policy_digest": VECTOR,
        "context_digest": context_digest,
        "actor": f"{lab.judge.credential['id']}:judge",
        "record": {
            "scope": {
                "tenant": company.id,
                "agent": f"scope-sha256:{sha256(namespace)}",
                "environment": f"contract-sha256:{environment}",
            },
            "proposal": {
                "id": PROCEDURE_ID,
                "task": "Match invoice lines",
                "baseline_revision": "prompt-12",
                "instructions": proposal()["instructions"],
                "source_refs": ["ticket:482"],
                "policy": parameters,
            },
            "state": "Candidate",
            "qualification_count": 0,
            "mean_improvement": 0.0,
            "mean_candidate_utility": 0.0,
            "budget_violations": 0,
            "lower_improvement_bound": None,
            "monitoring_count": 0,
            "failure_streak": 0,
            "decisions": [],
            "created_at_millis": receipt["record"]["created_at_millis"],
        },
    }
    assert await lab.read() == {"receipt": receipt, "record": receipt["record"]}


async def test_a_replay_by_anyone_returns_the_first_receipt_whatever_happened_since(
    company, lab, dana
):
    first = await lab.propose()
    await lab.drive(PROCEDURE_ID, "Active")
    before = await company.dump()

    assert await lab.run_by(dana).propose() == first
    assert (await lab.read())["receipt"] == first
    assert await company.dump() == before


@pytest.mark.parametrize(
    "other",
    [{"instructions": "Guess."}, {"instructions": " "}, {"source_refs": []}, {"policy_id": "gone"}],
)
async def test_a_reused_id_is_a_conflict_before_anything_else_is_checked(lab, other):
    await lab.propose()

    refused(await lab.try_propose(**other), 409, "idempotency_conflict", naming="proposal.id")


async def test_refusals_come_in_order_and_store_nothing(company, lab):
    context = samples.context(evaluation_contract="another rubric")
    await lab.judge.ok("/learning/contexts", id="other", context=context)
    before = await company.dump()
    bad = {"policy_id": "gone", "context_id": "gone", "instructions": "", "source_refs": []}

    for mend, status, naming in [
        ({}, 404, "proposal.policy_id"),
        ({"policy_id": "standard"}, 404, "proposal.context_id"),
        ({"context_id": "other"}, 400, "evaluation_contract"),
        ({"context_id": "invoices"}, 400, "proposal.instructions"),
        ({"instructions": "Look."}, 400, "proposal.source_refs"),
        ({"source_refs": ["a"] * 129}, 400, "proposal.source_refs"),
        ({"source_refs": ["a", "é" * 1025]}, 400, "proposal.source_refs[1]"),
    ]:
        bad |= mend
        refused(await lab.try_propose(**bad), status, naming=naming)

    assert await company.dump() == before


async def test_a_procedure_is_seen_only_in_its_own_namespace(lab, dana, other_company):
    private = lab.within(PRIVATE)
    await private.propose()
    elsewhere = [
        private.run_by(dana),
        lab.within(SHARED),
        lab.within(PRIVATE | {"mission_id": "null"}),
        await Lab.open(other_company, PRIVATE),
    ]

    for place in elsewhere:
        response = await place.post("/procedures/read", procedure_id=PROCEDURE_ID)
        refused(response, 404, "record_not_found", naming="procedure_id")
        assert succeeded(await place.post("/procedures/query"))["page"]["items"] == []


async def test_the_longest_ids_and_odd_text_are_kept_exactly(lab):
    def noise(seed, size):
        codes = hashlib.shake_128(seed.encode()).digest(size // 2)
        return "".join(chr(0x400 + code) for code in codes)

    names = {name: noise(name, 256) for name in ("project_id", "agent_id", "mission_id")}
    lab = lab.within(PRIVATE | names)
    id, case_id, text = noise("id", 512), noise("case", 512), "a\x00b\u2028😀"

    await lab.propose(id, instructions=text, source_refs=[text])
    receipt = await lab.submit(case_id, to=id, evidence_ref=noise("ref", 2048), detail=text)

    assert (await lab.read(id))["record"]["proposal"]["instructions"] == text
    assert receipt["outcome"] == "accepted"
    read = await lab.post("/evaluations/read", procedure_id=id, case_id=case_id)
    assert succeeded(read)["receipt"] == receipt


@pytest.mark.parametrize(
    ("members", "naming"),
    [
        ({"id": "a\x00"}, "proposal.id"),
        ({"policy_id": "a\x00"}, "proposal.policy_id"),
        ({"instructions": "cut \ud83d"}, ""),
        ({"instructions": 7}, "proposal.instructions"),
    ],
)
async def test_a_malformed_proposal_is_refused_even_under_a_known_id(lab, members, naming):
    await lab.propose()

    refused(await lab.try_propose(**members), 400, "invalid_request", naming=naming)
