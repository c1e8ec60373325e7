import pytest

from tests.support import samples
from tests.support.api import PRIVATE, refused, succeeded
from tests.support.procedures import QUICK, STRATEGY_ID

pytestmark = pytest.mark.anyio

STATES = ("Candidate", "Active", "Rejected", "Suspended")


async def listed(lab, **members):
    return await lab.judge.pages("/learning/procedures/query", scope=lab.scope, **members)


async def test_only_an_active_procedure_of_this_scope_policy_and_context_is_selected(lab):
    # Equal content under other ids.
    await lab.judge.ok("/learning/policies", id="twin", definition=samples.policy(**QUICK))
    await lab.judge.ok("/learning/contexts", id="twin", context=samples.context())
    for field in ("policy_id", "context_id"):
        await lab.propose(field, **{field: "twin"})
        await lab.drive(field, "Active", **{field: "twin"})
    for state in ("Candidate", "Rejected", "Suspended"):
        await lab.procedure(state, state)
    await lab.within(PRIVATE).procedure("private", "Active")

    assert succeeded(await lab.try_select()) == {
        "contract_version": 1,
        "policy_id": "standard",
        "context_id": "invoices",
        "selection": {
            "type": "baseline",
            "baseline_revision": "prompt-12",
            "reason": "no_qualified_compatible_procedure",
        },
    }
    assert await lab.selected(policy_id="twin") == "policy_id"
    assert await lab.selected(context_id="twin") == "context_id"

    await lab.strategy(state="Active")
    selection = succeeded(await lab.try_select())["selection"]
    assert selection == {"type": "procedure", "procedure": await lab.read(STRATEGY_ID)}


async def test_the_highest_bound_that_fits_wins(lab):
    for id, instructions, utility in [("a", "x", 0.9), ("b", "éé", 0.95), ("c", "ééé", 1)]:
        await lab.propose(id, instructions=instructions)
        await lab.drive(id, "Active", candidate_utility=utility)

    winners = [await lab.selected(max_instruction_bytes=size) for size in range(7)]

    assert winners == [None, "a", "a", "a", "b", "b", "c"]


async def test_a_tie_goes_to_the_bytewise_smallest_id(lab):
    for id in ("é", "a", "Z", "Z0"):
        await lab.procedure(id, "Active")

    assert await lab.selected() == "Z"


async def test_the_best_is_found_behind_more_than_one_batch(lab):
    for number in range(34):
        await lab.propose(f"p{number:02}")
        await lab.drive(f"p{number:02}", "Active", candidate_utility=0.9 + number / 1000)

    assert await lab.selected() == "p33"


async def test_selecting_needs_a_policy_and_a_context_that_go_together(lab):
    context = samples.context(evaluation_contract="odd")
    await lab.judge.ok("/learning/contexts", id="odd", context=context)

    refused(await lab.try_select(policy_id="gone"), 404, "record_not_found", naming="policy_id")
    refused(await lab.try_select(context_id="gone"), 404, "record_not_found", naming="context_id")
    refused(await lab.try_select(context_id="odd"), 400, naming="evaluation_contract")
    for size in (-1, 65_537):
        refused(await lab.try_select(max_instruction_bytes=size), 400, naming="max_instruction")


async def test_procedures_are_listed_by_id_in_one_state_or_all(lab):
    states = dict(zip(["é", "a", "%", "a\\b", "Z", "a_", "a/", "😀"], STATES * 2, strict=True))
    for id, state in states.items():
        await lab.procedure(id, state)
    everything = [
        {"id": id, "state": states[id], "policy_id": "standard", "context_id": "invoices"}
        for id in sorted(states, key=str.encode)
    ]

    assert await listed(lab, limit=3) == everything
    for state in STATES:
        wanted = [item for item in everything if item["state"] == state]
        assert await listed(lab, state=state, limit=1) == wanted


async def test_a_cursor_outlasts_its_row_and_holds_only_for_its_own_listing(lab, dana):
    lab = lab.within(PRIVATE)
    for id in "abc":
        await lab.propose(id)
    page = succeeded(await lab.post("/procedures/query", state="Candidate", limit=1))["page"]
    asked = {"state": "Candidate", "cursor": page["next_cursor"]}
    await lab.drive("a", "Active")

    rest = succeeded(await lab.post("/procedures/query", **asked))["page"]

    assert [item["id"] for item in rest["items"]] == ["b", "c"]
    refused(await lab.post("/procedures/query", **asked | {"state": None}), 400, naming="cursor")
    refused(await lab.run_by(dana).post("/procedures/query", **asked), 400, naming="cursor")
