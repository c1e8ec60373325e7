import asyncio

import pytest

from app.memory.tables import CHANGES
from app.snapshots import history
from app.store.ledger.rows import LEDGER, read_body
from tests.support.api import refused
from tests.support.learners import COMPANY_TARGET
from tests.support.snapshots import listed, memory, roll_back, take, undo

ROLLBACK = "/company/snapshots/rollback"


def moves(rollback):
    return {c["id"]: (c["action"], c["before"], c["after"]) for c in rollback["changes"]}


async def test_rollback_restores_every_sort_of_difference_and_can_be_undone(company, ana):
    for subject in ("edited", "deleted", "remade", "untouched", "back-again"):
        await ana.kept(subject=subject, after=1)
    reverted_later = await ana.kept(subject="reverted", after=1)
    kept_later = await ana.pending(subject="late", kind="skill", after=2)
    snapshot, then = await take(company), await memory(company)

    for subject, bodies in {
        "edited": [2, 3],
        "deleted": [None],
        "remade": [None, 2],
        "back-again": [2, 1],
        "new": [2],
        "fleeting": [2, None],
    }.items():
        for body in bodies:
            await ana.kept(subject=subject, after=body)
    await ana.decided(reverted_later, "reverted")
    await ana.decided(kept_later, "kept")
    await ana.decided(await ana.kept(subject="regretted", after=2), "reverted")
    await ana.decided(await ana.pending(subject="refused"), "rejected")
    await ana.kept(kind="external", subject="outside")
    now = await memory(company)

    rollback = await roll_back(company, snapshot)
    assert await memory(company) == then
    assert (rollback["snapshot"], rollback["restored"], rollback["removed"]) == (snapshot, 4, 2)
    assert moves(rollback) == {
        "edited": ("restored", 3, 1),
        "deleted": ("restored", None, 1),
        "remade": ("restored", 2, 1),
        "reverted": ("restored", None, 1),
        "new": ("removed", 2, None),
        "late": ("removed", 2, None),
    }
    assert (await roll_back(company, snapshot))["changes"] == []

    undone = await undo(company, rollback)
    assert await memory(company) == now
    await undo(company, undone)
    assert await memory(company) == then


@pytest.mark.parametrize(("old", "new"), [(1, True), (0, False), (False, None), ({}, []), ("", 0)])
async def test_bodies_that_python_takes_for_equal_or_empty_come_back(company, ana, old, new):
    await ana.kept(after=old)
    snapshot = await take(company)
    await ana.kept(after=new)
    assert (await roll_back(company, snapshot))["restored"] == 1
    assert repr((await ana.docs())["currency"][0]) == repr(old)


async def test_a_rollback_appends_an_undo_snapshot_kept_changes_and_a_closing_fact(company, ana):
    await ana.kept(after=1)
    snapshot = await take(company)
    mistake = await ana.kept(after=2)
    checkpoint = (await company.admin.ok("/company/ledger/checkpoint"))["checkpoint"]
    earlier = await company.rows(LEDGER)

    rollback = await roll_back(company, snapshot)

    rows = await company.rows(LEDGER)
    assert set(earlier) < set(rows)
    first, last = sorted(r for r in set(rows) - set(earlier) if r.chain_key == "c")
    assert (first.id, last.kind) == (rollback["undo_snapshot_id"], "rollback")
    assert read_body(last.body).facts["snapshot_id"] == snapshot["id"]
    assert await ana.read(mistake) == mistake
    change = await ana.read({"id": rollback["changes"][0]["change_id"]})
    assert (change["verdict"], change["before"], change["after"]) == ("kept", 2, 1)
    assert change["proposed_by"] == company.admin.credential["id"]
    assert await ana.docs() == {"currency": (1, 3)}
    verified = await company.admin.post("/company/ledger/verify", checkpoint=checkpoint["note"])
    assert '"ok":true' in verified.text.splitlines()[-1]


async def test_a_dry_run_tells_the_same_and_changes_nothing(company, ana):
    snapshot = await take(company)
    await ana.kept(subject="sealed")
    await take(company)
    await ana.kept(subject="not-yet-sealed")
    stored = await company.dump()

    preview = await roll_back(company, snapshot, dry_run=True)
    assert await company.dump() == stored
    done = await roll_back(company, snapshot)
    changes = [change | {"change_id": None} for change in done["changes"]]
    assert len(changes) == 2
    assert preview == done | {"dry_run": True, "undo_snapshot_id": None, "changes": changes}


@pytest.mark.parametrize(
    ("part", "left"),
    [
        ({"project_id": "billing"}, {"support"}),
        ({"agent_id": "clerk"}, {"auditor"}),
        ({"user_id": "ana"}, {"ben"}),
        (
            {"project_id": "billing", "agent_id": "clerk", "user_id": "ana"},
            {"support", "auditor", "ben"},
        ),
        ({"project_id": "Billing", "exact": True}, {"ana", "support", "auditor", "ben"}),
    ],
)
async def test_only_the_part_named_moves(company, ana, part, left):
    snapshot = await take(company)
    await ana.kept(subject="ana")
    await ana.about("ben").kept(subject="ben")
    await ana.about("ana", project_id="support").kept(subject="support")
    await ana.about("ana", agent_id="auditor").kept(subject="auditor")
    await roll_back(company, snapshot, **part)
    assert {key[-1] for key in await memory(company)} == left


async def test_an_index_counts_from_the_newest_and_skips_undo_snapshots(company):
    older, newer = await take(company), await take(company)
    for index, snapshot in [(0, newer), (0, newer), (1, older)]:
        assert (await roll_back(company, index=index))["snapshot"] == snapshot
    assert [each["origin"] for each in await listed(company)] == ["undo"] * 3 + ["manual"] * 2


async def test_an_unknown_snapshot_is_refused_and_nothing_is_stored(company, other_company):
    await take(company)
    foreign = await take(other_company)
    stored = await company.dump()
    for choice in ({"index": 1}, {"index": 2**64 - 1}, {"snapshot_id": foreign["id"]}):
        response = await company.admin.post(ROLLBACK, **choice)
        refused(response, 404, "record_not_found", naming=next(iter(choice)))
    for choice in ({}, {"index": 0, "snapshot_id": "x"}, {"index": -1}, {"snapshot_id": "\0"}):
        refused(await company.admin.post(ROLLBACK, **choice), 400, "invalid_request")
    assert await company.dump() == stored


async def test_a_forgotten_user_stays_forgotten(company, ana):
    await ana.kept(after=1)
    snapshot = await take(company)
    await ana.kept(after=2)
    await company.admin.ok("/company/learners/forget", user_id="ana", project_id=None)
    assert (await roll_back(company, snapshot))["changes"] == []
    assert await memory(company) == {}
    refused(await company.admin.post(ROLLBACK, index=0, user_id="ana"), 410, "user_forgotten")


async def test_a_redacted_document_stays_gone_even_if_its_name_is_used_again(company, ana):
    secret = await ana.kept(after="hunter2")
    snapshot = await take(company)
    await ana.kept(after="hunter3")
    earlier = await roll_back(company, snapshot)
    await company.admin.ok("/company/redact", change_id=secret["id"])
    assert (await undo(company, earlier))["changes"] == []
    await ana.kept(after="harmless")
    assert moves(await roll_back(company, snapshot)) == {"currency": ("removed", "harmless", None)}
    assert "hunter" not in repr(await company.dump())


async def test_it_leaves_freezes_sessions_keys_and_pending_changes_alone(company, ana):
    snapshot = await take(company)
    await ana.kept(session_id="call")
    pending = await ana.pending(subject="undecided")
    await company.key("newcomer")
    await company.admin.ok("/company/freezes", target=COMPANY_TARGET, mode="off")
    before = await company.dump()
    assert (await roll_back(company, snapshot))["removed"] == 1
    after = await company.dump()
    for table in ("freezes", "sessions", "credentials"):
        assert after[table] == before[table] != []
    assert await ana.read(pending) == pending


async def test_it_counts_every_document_and_lists_a_hundred(company, ana, monkeypatch):
    monkeypatch.setattr(history, "BATCH", 7)
    snapshot = await take(company)
    for number in range(103):
        await ana.kept(subject=f"lesson-{number % 101}", after=number)
    rollback = await roll_back(company, snapshot)
    assert (rollback["removed"], len(rollback["changes"])) == (101, 100)
    assert await memory(company) == {}


async def test_a_rollback_that_fails_midway_leaves_nothing(company, ana, monkeypatch):
    monkeypatch.setattr(history, "BATCH", 1)
    await take(company)
    for subject in "abc":
        last = await ana.kept(subject=subject)
    (row,) = (row for row in await company.rows(CHANGES) if row.id == last["id"])
    await company.alter(CHANGES, row, body=b"{}")
    stored = await company.dump()
    refused(await company.admin.post(ROLLBACK, index=0), 500, "storage_inconsistency")
    assert await company.dump() == stored


async def test_a_write_beside_a_rollback_is_either_undoable_or_left(company, ana):
    snapshot = await take(company)
    writes = [ana.about(f"user-{n}").kept() for n in range(12)]
    results = await asyncio.gather(*writes[:6], roll_back(company, snapshot), *writes[6:])
    rollback = results[6]
    removed = {change["user_id"] for change in rollback["changes"]}
    left = {key[3] for key in await memory(company)}
    assert sorted([*removed, *left]) == sorted(f"user-{n}" for n in range(12))
    await undo(company, rollback)
    assert {key[3] for key in await memory(company)} == removed
