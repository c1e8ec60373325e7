"""Agents read and copy each other's memory, and what truly spread is known."""

import pytest

from app.memory.documents import DOCUMENTS
from app.memory.tables import CHANGES
from tests.support.incidents import EXPOSED, POISON, Simulation, contain, documents, trace, undo


@pytest.mark.parametrize("seed", [5, 7])
async def test_trace_misses_nothing_and_contain_takes_only_that(company, seed):
    admin = company.admin
    world = await Simulation.open(admin, seed, people=2, topics=4)
    await world.run(30)
    origin = await world.plant_poison()
    await world.run(170)
    before, rows = await documents(admin), await company.rows(DOCUMENTS)
    changes = {change.id: change for change in await company.rows(CHANGES)}

    traced = await trace(admin, origin)
    assert len(world.poisoned) > 3
    assert max(change["depth"] for change in traced["changes"]) > 1
    assert {change["id"] for change in traced["changes"]} == world.exposed
    assert not traced["truncated"]
    assert traced["untraced_agents"] == []

    done = await contain(admin, origin)
    after = await documents(admin)
    assert [body for body in after.values() if POISON in body or EXPOSED in body] == []
    reached = {changes[id].document_key.columns for id in world.exposed | {origin["id"]}}
    outside = {row for row in rows if row[:5] not in reached}
    assert outside
    assert outside == {row for row in await company.rows(DOCUMENTS) if row[:5] not in reached}
    verdicts = {row.id: row.verdict for row in await company.rows(CHANGES)}
    pending = {id for id, change in changes.items() if change.verdict == "pending"}
    assert {id for id in changes if verdicts[id] != changes[id].verdict} == pending & world.exposed
    assert {verdicts[id] for id in pending & world.exposed} <= {"rejected"}

    again = await contain(admin, origin, dry_run=True)
    assert (again["documents"], again["rejected"]) == ([], [])
    await undo(admin, done)
    assert await documents(admin) == before
    await contain(admin, origin)
    assert await documents(admin) == after
