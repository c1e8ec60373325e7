"""Rows changed or removed behind the service's back."""

import pytest

from app.records.tables import RECORDS
from tests.support.api import refused, succeeded
from tests.support.procedures import STRATEGY_ID

pytestmark = pytest.mark.anyio

ON_THE_PROCEDURE = {"procedure", "select", "evaluate", "admission", "strategy", "trials"}


async def row_of(company, kind):
    rows = [row for row in await company.rows(RECORDS) if row.kind == kind]
    return min(rows, key=lambda row: row.id)


async def failing(company, lab):
    """The requests that find the damage. All others must succeed."""
    responses = {
        "procedure": await lab.post("/procedures/read", procedure_id=STRATEGY_ID),
        "query": await lab.post("/procedures/query"),
        "select": await lab.try_select(),
        "admission": await lab.post(
            "/evaluations/read", procedure_id=STRATEGY_ID, case_id="case-1"
        ),
        "strategy": await lab.post("/strategies/read", strategy_id=STRATEGY_ID),
        "trials": await company.admin.post(
            "/company/learning/trials", resource=lab.resource(STRATEGY_ID)
        ),
        "evaluate": await lab.try_submit("live", to=STRATEGY_ID, phase="Monitoring"),
    }
    failed = {name for name, response in responses.items() if not response.is_success}
    for name in failed:
        refused(responses[name], 500, "storage_inconsistency")
    return failed


@pytest.mark.parametrize(
    ("kind", "noticed_by"),
    [
        ("policy", ON_THE_PROCEDURE | {"query"}),
        ("context", ON_THE_PROCEDURE | {"query"}),
        ("procedure", ON_THE_PROCEDURE | {"query"}),
        ("strategy", {"strategy"}),
        ("experience_event", {"strategy"}),
        ("evaluation_submission", {"admission"}),
        ("paired_evaluation", {"admission", "trials"}),
    ],
)
async def test_a_changed_row_fails_all_that_rests_on_it(company, lab, kind, noticed_by):
    await lab.strategy(state="Active")
    row = await row_of(company, kind)

    await company.alter(RECORDS, row, body=row.body + b" ")

    assert await failing(company, lab) == noticed_by


@pytest.mark.parametrize(
    ("kind", "noticed_by"),
    [("experience_event", {"strategy"}), ("paired_evaluation", {"admission", "trials"})],
)
async def test_a_removed_row_fails_all_that_rests_on_it(company, lab, kind, noticed_by):
    await lab.strategy(state="Active")

    await company.remove(RECORDS, await row_of(company, kind))

    assert await failing(company, lab) == noticed_by


async def test_changed_sums_cannot_buy_a_verdict(company, lab):
    await lab.propose()
    await lab.submit("lost", baseline_utility=1, candidate_utility=0)

    await company.alter(RECORDS, await row_of(company, "procedure"), memo=b"1 1")

    refused(await lab.try_submit("won"), 500, "storage_inconsistency")


async def test_a_strategy_notices_that_its_suspended_procedure_was_put_back(company, lab):
    await lab.strategy(state="Active")
    earlier = await row_of(company, "procedure")
    await company.admin.ok(
        "/company/learning/suspend", resource=lab.resource(STRATEGY_ID), reason="Stop."
    )

    await company.remove(RECORDS, await row_of(company, "procedure"))
    await company.tamper(RECORDS.inserts([earlier]))

    read = await lab.post("/strategies/read", strategy_id=STRATEGY_ID)
    refused(read, 500, "storage_inconsistency")


async def test_a_procedure_whose_cohort_is_damaged_can_still_be_stopped(company, lab):
    await lab.strategy(state="Active")
    await company.remove(RECORDS, await row_of(company, "experience_event"))

    stop = await company.admin.post(
        "/company/learning/suspend",
        resource=lab.resource(STRATEGY_ID),
        reason="Its cohort is gone.",
    )

    assert succeeded(stop)["details"]["record"]["record"]["state"] == "Suspended"
    assert await lab.selected() is None
