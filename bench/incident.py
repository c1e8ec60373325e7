"""One simulated incident, answered by containment and by rollbacks to a snapshot from before it."""

import secrets

from bench.support.harness import Bench, main
from bench.support.ratios import Result
from tests.support.api import Client
from tests.support.incidents import EXPOSED, POISON, Simulation, contain, documents, trace, undo

SEED = 1

Place = tuple[str | None, ...]
Documents = dict[Place, str]


async def measure(bench: Bench) -> list[Result]:
    filled = await bench.company(0, name=f"incident-{secrets.token_hex(4)}")
    steps = bench.scaled(4000, least=60)
    async with bench.serving() as served:
        admin = served.client(filled.secret)
        world = await Simulation.open(admin, SEED, people=20, topics=60)
        await world.run(steps // 2)
        snapshot = (await admin.ok("/company/snapshots"))["snapshot"]
        origin = await world.plant_poison()
        await world.run(steps)
        spoilt, exposed = await documents(admin), world.exposed | {origin["id"]}
        changes = await admin.pages("/company/changes/query", limit=100)
        reached = {_place(change) for change in changes if change["id"] in exposed}

        found = {change["id"] for change in (await trace(admin, origin, limit=10_000))["changes"]}
        results = [
            Result(
                "Trace: changes that pass the bad note on, and are missed",
                [len(world.poisoned - found)],
                at_most=0,
                unit="changes",
                detail=f"of {len(world.poisoned):,}; {len(found):,} are in the trace",
            )
        ]
        parts = {
            "Rolling back the company": {},
            "Rolling back the first agent": {"agent_id": origin["agent_id"]},
        }
        done = await contain(admin, origin)
        results += await _judge("Containing", admin, spoilt, reached, done, target=0)
        for name, part in parts.items():
            answer = await admin.ok(
                "/company/snapshots/rollback", snapshot_id=snapshot["id"], **part
            )
            results += await _judge(name, admin, spoilt, reached, answer["rollback"], target=None)
    return results


def _place(change: dict[str, str | None]) -> Place:
    """As `documents` gives it. A note belongs to a person or to a project, and to no agent."""
    project_id, agent_id, user_id = change["project_id"], change["agent_id"], change["user_id"]
    if change["kind"] == "note":
        project_id, agent_id = None if user_id else project_id, None
    return f"{change['kind']}s", project_id, agent_id, user_id, change["subject"]


async def _judge(
    name: str,
    admin: Client,
    spoilt: Documents,
    reached: set[Place],
    done: object,
    *,
    target: int | None,
) -> list[Result]:
    """Counts what an answer left and took, and undoes it."""
    after = await documents(admin)
    await undo(admin, done)
    undone = await documents(admin)

    bad = {place for place, body in spoilt.items() if POISON in body}
    suspect = {place for place, body in spoilt.items() if EXPOSED in body} - bad
    untouched = spoilt.keys() - reached
    rewritten = spoilt.keys() - untouched - bad - suspect
    moved = {place for place in spoilt if after.get(place) != spoilt[place]}
    figures = {
        "documents that still hold the bad note": (
            sum(POISON in body for body in after.values()),
            len(bad),
            target,
        ),
        "harmless documents by sessions that had seen it, moved": (
            len(moved & suspect),
            len(suspect),
            None,
        ),
        "harmless documents that others had since rewritten, moved": (
            len(moved & rewritten),
            len(rewritten),
            None,
        ),
        "documents that no such session wrote to, moved": (
            len(moved & untouched),
            len(untouched),
            target,
        ),
        "documents that its undoing does not restore": (
            len({place for place, _ in undone.items() ^ spoilt.items()}),
            len(spoilt),
            0,
        ),
    }
    return [
        Result(f"{name}: {what}", [count], at_most, unit="documents", detail=f"of {total:,}")
        for what, (count, total, at_most) in figures.items()
    ]


if __name__ == "__main__":
    main(measure)
