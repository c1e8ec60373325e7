import asyncio

from app.memory.sessions import SESSIONS
from app.store.ledger.rows import LEDGER
from tests.support.api import refused


async def test_the_first_to_join_is_the_learner_and_the_rest_are_visitors(ana, ben):
    session = await ana.join("s", persona_id="formal", conversation_ids=["t1"], brain_ids=["crm"])

    assert session == {
        "project_id": "billing",
        "agent_id": "clerk",
        "session_id": "s",
        "user_id": "ana",
        "kind": "learner",
        "persona_id": "formal",
        "conversation_ids": ["t1"],
        "brain_ids": ["crm"],
        "started_at_millis": session["started_at_millis"],
        "version": 1,
    }
    assert (await ben.join("s"))["kind"] == "visitor"
    assert (await ana.join("s"))["kind"] == "learner"
    assert (await ben.join("other"))["kind"] == "learner"
    assert (await ben.about("ben", agent_id="other").join("s"))["kind"] == "learner"


async def test_of_users_who_join_at_once_exactly_one_is_the_learner(agent):
    users = [agent.about(f"user-{number}") for number in range(5)]
    for session_id in "abcd":
        joined = await asyncio.gather(*(user.join(session_id) for user in users))

        assert sorted(each["kind"] for each in joined) == ["learner", *["visitor"] * 4]


async def test_joining_again_merges_and_writes_only_what_is_new(company, ana):
    first = await ana.join("s", persona_id="formal", conversation_ids=["b", "a", "b"])
    merged = await ana.join("s", conversation_ids=["c", "a"], brain_ids=["crm"])

    assert merged == first | {
        "conversation_ids": ["b", "a", "c"],
        "brain_ids": ["crm"],
        "version": 2,
    }
    before = await company.dump()
    assert await ana.join("s", conversation_ids=["c"]) == merged
    assert await company.dump() == before
    assert (await ana.join("s", persona_id="casual"))["persona_id"] == "casual"


async def test_concurrent_merges_lose_no_id(ana):
    ids = [f"id-{number:02}" for number in range(16)]

    await asyncio.gather(*(ana.join("s", conversation_ids=[id], brain_ids=[id]) for id in ids))

    session = await ana.join("s")
    assert sorted(session["conversation_ids"]) == sorted(session["brain_ids"]) == ids
    assert session["version"] == 16


async def test_a_session_holds_256_ids_of_each_sort(ana):
    ids = [str(number) for number in range(256)]
    full = await ana.join("s", conversation_ids=ids, brain_ids=ids)

    for field in ("conversation_ids", "brain_ids"):
        merging = await ana.post("/sessions", session_id="s", **{field: ["0", "more"]})
        refused(merging, 409, "invalid_state", naming=field)
        at_once = await ana.post("/sessions", session_id="t", **{field: [*ids, "more"]})
        refused(at_once, 400, naming=field)
    assert await ana.join("s", brain_ids=["0"]) == full


async def test_once_a_visitor_has_joined_only_external_changes_are_taken(ana, ben):
    earlier = await ana.pending(session_id="s", request_id="r")
    await ben.join("s")

    for user in (ana, ben):
        refused(await user.propose(session_id="s"), 409, "invalid_state", naming="visitor")
        await user.pending(session_id="s", kind="external")
        await user.pending(session_id=f"{user.user_id} alone")
    assert await ana.pending(session_id="s", request_id="r") == earlier
    await ana.decided(earlier, "kept")


async def test_a_refused_change_does_not_make_its_user_a_visitor(company, ana, ben):
    await ana.join("s")

    refused(await ben.propose(session_id="s"), 409, "invalid_state")

    assert [row.user_id for row in await company.rows(SESSIONS)] == ["ana"]
    await ana.kept(session_id="s")


async def test_a_visitors_rows_lie_on_their_own_chain(company, ana, ben):
    await ana.join("s")

    change = await ben.kept(session_id="s", kind="external", request_id="r")

    assert (change["user_id"], change["turn_user_id"]) == (None, "ben")
    assert await ben.pending(session_id="s", kind="external", request_id="r") == change
    rows = [row for row in await company.rows(LEDGER) if "ben" in (row.user_id, row.turn_user_id)]
    assert [(row.chain_key, row.user_id) for row in rows] == [("t|billing|clerk|ben", None)] * 3


async def test_forgetting_a_visitor_leaves_the_learner_whole(company, ana, ben):
    await ana.kept(session_id="s")
    visit = await ben.pending(session_id="s", kind="external")
    before = await ana.state(), await ana.join("s"), await ana.pages("/changes/query")

    await company.admin.ok("/company/learners/forget", user_id="ben", project_id="billing")

    assert (await ana.state(), await ana.join("s"), await ana.pages("/changes/query")) == before
    refused(await ben.post("/sessions", session_id="s"), 410, "user_forgotten")
    refused(await ben.propose(kind="external"), 410, "user_forgotten")
    refused(await ben.decide(visit, "kept"), 410, "user_forgotten")
    refused(await ben.post("/changes/read", change_id=visit["id"]), 404)


async def test_a_visitor_stays_one_when_the_learner_is_forgotten(company, agent, ana, ben):
    await ana.join("s")
    await ben.join("s")

    await company.admin.ok("/company/learners/forget", user_id="ana", project_id="billing")

    assert (await ben.join("s"))["kind"] == "visitor"
    assert (await agent.about("cleo").join("s"))["kind"] == "visitor"
