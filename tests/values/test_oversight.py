"""Values under review, freezes, rollback, export, forget and redaction."""

import json

import pytest

from app.memory.documents import DOCUMENTS
from tests.support import snapshots
from tests.support.api import SHARED, refused, succeeded
from tests.support.learners import AGENT_TARGET, COMPANY_TARGET, Learning, learner_target
from tests.support.stored import unchanged
from tests.support.values import written

READS = [("/read", {"refs": [{"namespace": ["facts"], "key": "k"}]}), ("/search", {})]
READS += [("/namespaces", {})]


def decide(company, change, verdict):
    return company.admin.post("/company/changes/decide", change_id=change["id"], verdict=verdict)


async def test_a_write_waits_for_review(company, asking):
    first, second = await asking.write(written("a", {"v": 1}), written("b", {"v": 2}))
    assert (await asking.search(), await asking.namespaces()) == ([], [])

    queue = await company.admin.pages("/company/changes/query", kind="value", verdict="pending")
    assert [each["if_kept"]["after"] for each in queue] == [second["after"], first["after"]]
    succeeded(await decide(company, first, "kept"))
    succeeded(await decide(company, second, "rejected"))

    assert await asking.keys() == ["a"]
    (listed,) = await company.admin.pages("/company/memory/query", table="values", user_id="ana")
    assert (listed["id"], listed["body"]) == (first["subject"], written("a", {"v": 1}))


async def test_keep_says_whether_a_write_may_wait(company, ana, asking):
    async with unchanged(company):
        response = await asking.post("/write", writes=[written("k", {})], keep=True)
        refused(response, 403, naming="memory_review")

    (change,) = await ana.write(written("k", {}), keep=False)

    assert (change["verdict"], await ana.get("k")) == ("pending", None)


@pytest.mark.parametrize("user_id", ["ana", None])
async def test_an_agent_that_may_review_gives_its_own_verdicts(agent, asking, user_id):
    owner, reviewer = agent.of(user_id), Learning(agent.client, SHARED, user_id)
    first = await owner.put("k", {"v": 1})
    second = await asking.of(user_id).put("k", {"v": 2})
    stale = await asking.of(user_id).put("k", {"v": 3})

    assert await reviewer.pages("/changes/query", verdict="pending") == [stale, second]
    assert await reviewer.read(first) == first
    refused(await Learning(asking.client, SHARED, user_id).decide(second, "kept"), 403)
    await reviewer.decided(second, "kept")
    assert await owner.get("k") == {"v": 2}
    refused(await reviewer.decide(stale, "kept"), 409, "revision_conflict")
    await reviewer.decided(second, "reverted")
    assert await owner.get("k") == {"v": 1}
    await reviewer.decided(first, "reverted")
    assert await owner.search() == []


@pytest.mark.parametrize("target", [COMPANY_TARGET, AGENT_TARGET, learner_target("ana")])
@pytest.mark.parametrize("mode", ["frozen", "off"])
async def test_a_freeze_stops_writes_and_off_hides_what_is_there(company, ana, target, mode):
    first = await ana.write(written("k", {"v": 1}), request_id="first")
    await company.admin.ok("/company/freezes", target=target, mode="frozen")
    await company.admin.ok("/company/freezes", target=target, mode=mode)

    async with unchanged(company):
        for value in ({"v": 2}, {"v": 1}, None):
            refused(await ana.post("/write", writes=[written("k", value)]), 409, "learning_frozen")
        assert await ana.write(written("k", {"v": 1}), request_id="first") == first
    for path, members in READS:
        answer = succeeded(await ana.post(path, **members))
        assert (answer["mode"], any(answer["items"])) == (mode, mode == "frozen")


async def test_all_users_leaves_out_whoever_is_switched_off(company, agent, ana, ben):
    for owner in (agent, ana, ben):
        await owner.put("k", {}, [owner.user_id or "agent"])
    await company.admin.ok("/company/freezes", target=learner_target("ana"), mode="off")
    await company.admin.ok("/company/freezes", target=learner_target("ben"), mode="frozen")

    found = await agent.search(all_users=True, limit=1)
    assert [item["user_id"] for item in found] == ["ben", None]
    assert await agent.namespaces(all_users=True, limit=1) == [["agent"], ["ben"]]

    await company.admin.ok("/company/freezes", target=AGENT_TARGET, mode="off")
    assert await agent.search(all_users=True) == await agent.namespaces(all_users=True) == []


async def test_a_rollback_restores_and_removes_values_and_can_be_undone(company, agent, ana):
    await ana.write(written("changed", {"v": 1}, created_at_millis=5), written("deleted", {"v": 1}))
    snapshot = await snapshots.take(company)
    await ana.write(written("changed", {"v": 2}), written("deleted", None))
    await agent.put("added", {})

    done = await snapshots.roll_back(company, snapshot)

    assert (done["restored"], done["removed"]) == (2, 1)
    assert [item["value"] for item in await agent.search(all_users=True)] == [{"v": 1}] * 2
    assert (await ana.item("changed"))["created_at_millis"] == 5
    await snapshots.undo(company, done)
    assert sorted(await agent.keys(all_users=True)) == ["added", "changed"]


@pytest.mark.parametrize("project_id", ["billing", None])
async def test_a_person_is_exported_and_forgotten(company, agent, ana, ben, project_id):
    for owner in (agent, ana, ben):
        await owner.put("k", {"of": owner.user_id})
    person = {"user_id": "ana", "project_id": project_id}

    export = await company.admin.post("/company/learners/export", **person)
    forgotten = await company.admin.ok("/company/learners/forget", **person)

    rows = [json.loads(line) for line in export.text.splitlines()]
    bodies = [each["row"]["body"] for each in rows if each.get("table") == "values"]
    assert bodies == [written("k", {"of": "ana"})]
    assert forgotten["receipt"]["deleted"]["values"] == 1
    for path, members in [*READS, ("/write", {"writes": [written("k", {})]})]:
        refused(await ana.post(path, **members), 410, "user_forgotten")
    assert [item["user_id"] for item in await agent.search(all_users=True)] == ["ben", None]


async def test_a_redaction_takes_the_value_its_history_and_its_address(company, ana):
    address = ("secret-key", ["secret-label"])
    first, _ = await ana.write(
        written(address[0], {"v": "secret-1"}, address[1]), written("spared", {})
    )
    await ana.put(address[0], {"v": "secret-2"}, address[1])

    answer = await company.admin.ok("/company/redact", change_id=first["id"])

    assert answer["receipt"]["deleted"].items() >= {"changes": 2, "values": 1}.items()
    assert "secret" not in repr(await company.dump())
    assert (await ana.keys(), await ana.namespaces()) == (["spared"], [["facts"]])


async def test_an_administrator_gets_large_values_a_few_at_a_time(company, ana, monkeypatch):
    for module in ("web.paging", "snapshots.rollback"):
        monkeypatch.setattr(f"app.{module}.PAGE_BYTES", 25_000)
    snapshot = await snapshots.take(company)
    await ana.write(*(written(str(n), {"text": "x" * 10_000}) for n in range(5)))

    for path, members in [("changes", {}), ("memory", {"table": "values"})]:
        first = await company.admin.ok(f"/company/{path}/query", **members)
        everything = await company.admin.pages(f"/company/{path}/query", **members)
        assert (len(first["page"]["items"]), len({each["id"] for each in everything})) == (2, 5)
    done = await snapshots.roll_back(company, snapshot)
    assert (done["removed"], len(done["changes"])) == (5, 3)


async def test_a_value_that_was_altered_is_not_served(company, ana):
    await ana.put("k", {"limit": 10})
    (row,) = await company.rows(DOCUMENTS)
    await company.alter(DOCUMENTS, row, body=row.body.replace(b"10", b"99"))

    for path, members in READS[:2]:
        refused(await ana.post(path, **members), 500, "storage_inconsistency")
