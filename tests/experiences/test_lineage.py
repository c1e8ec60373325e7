import pytest

from app.records.tables import RECORDS
from tests.support.api import SHARED, refused, succeeded
from tests.support.experiences import register, report
from tests.support.stored import stored


async def post(client, attempt_id, max_depth):
    return await client.post(
        "/experiences/lineage", scope=SHARED, attempt_id=attempt_id, max_depth=max_depth
    )


async def lineage_of(client, attempt_id, max_depth):
    return succeeded(await post(client, attempt_id, max_depth))["lineage"]


@pytest.fixture
async def pinned(dana, context):
    """Four attempts, each following the first of two events of the one before."""
    events, parent = [], None
    for n in range(4):
        receipt = await register(dana, f"run-{n}", parent=parent)
        events.append(await report(dana, receipt, event_id=f"first-{n}", outcome="unknown"))
        await report(dana, receipt, event_id=f"last-{n}", expected_revision=2)
        parent = {"attempt_id": f"run-{n}", "event_id": f"first-{n}"}
    return events


async def test_ancestors_come_nearest_first_as_they_were_pinned(dana, pinned):
    for max_depth in (3, 64):
        assert await lineage_of(dana, "run-3", max_depth) == {
            "origin": pinned[3]["record"]["receipt"],
            "ancestors": [pinned[2], pinned[1], pinned[0]],
            "next_parent": None,
            "next_parent_digest": None,
            "complete": True,
        }
    root = await lineage_of(dana, "run-0", 1)
    assert (root["ancestors"], root["complete"]) == ([], True)


async def test_a_cut_lineage_continues_from_its_last_ancestor(dana, pinned):
    cut = await lineage_of(dana, "run-3", 2)
    assert (cut["ancestors"], cut["complete"]) == ([pinned[2], pinned[1]], False)
    assert cut["next_parent"] == {"attempt_id": "run-0", "event_id": "first-0"}
    assert cut["next_parent_digest"] == pinned[0]["event_digest"]
    assert (await lineage_of(dana, "run-1", 2))["ancestors"] == [pinned[0]]


async def test_refusals(dana):
    refused(await post(dana, "absent", 1), 404, naming="attempt_id")
    for max_depth in (0, 65):
        refused(await post(dana, "absent", max_depth), 400, naming="max_depth")


async def test_a_lost_ancestor_fails_only_the_lineage_that_reaches_it(company, dana, pinned):
    await company.remove(RECORDS, await stored(company, "experience_event", "first-1"))
    refused(await post(dana, "run-3", 2), 500, "storage_inconsistency")
    assert (await lineage_of(dana, "run-3", 1))["ancestors"] == [pinned[2]]
    await dana.ok("/experiences/read", scope=SHARED, attempt_id="run-2")


async def test_an_ancestor_replaced_by_a_sound_one_fails(company, dana, pinned):
    for row in await company.rows(RECORDS):
        if row.id in ("run-0", "first-0", "last-0"):
            await company.remove(RECORDS, row)
    await report(dana, await register(dana, "run-0"), event_id="first-0", outcome="failed")
    refused(await post(dana, "run-1", 1), 500, "storage_inconsistency")
