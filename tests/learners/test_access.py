from tests.support.api import PRIVATE, SHARED, refused
from tests.support.learners import Learning, proposed

REQUESTS = {
    "/sessions": {"session_id": "s"},
    "/changes": {"change": proposed()},
    "/changes/read": {"change_id": "x"},
    "/changes/decide": {"change_id": "x", "verdict": "kept"},
    "/changes/query": {},
    "/state": {},
    "/docs": {"table": "lessons"},
}


async def test_a_shared_scope_needs_learner_host(company):
    key = await company.key("dana", "memory_read", "memory_write", "memory_review")
    pending = {"/changes/pending": {"created_before_millis": 1}}

    for path, members in (REQUESTS | pending).items():
        refused(await Learning(key, SHARED).post(path, **members), 403, naming="learner_host")


async def test_a_private_scope_names_no_user(own):
    for path, members in REQUESTS.items():
        refused(await own.about("dana").post(path, **members), 400, naming="user_id")


async def test_joining_and_reading_memory_need_a_user(agent):
    for path in ("/sessions", "/state", "/docs"):
        refused(await agent.post(path, **REQUESTS[path]), 400, naming="user_id")


async def test_what_a_crash_left_is_asked_of_the_agent_itself(own, ana):
    for asker in (own, ana):
        refused(await asker.post("/changes/pending", created_before_millis=1), 400, naming="shared")


async def test_a_user_and_their_host_mean_one_learner_in_every_mission(own, agent):
    change = await own.about(None, mission_id="m1").pending()
    hosted = agent.about("dana", mission_id="m2")

    await hosted.decided(change, "kept")

    assert await own.docs() == await hosted.docs() != {}


async def test_memory_write_alone_keeps_and_decides_only_external_changes(company):
    writer = Learning(await company.key("dana", "memory_write"), PRIVATE)
    lesson = await writer.pending()
    before = await company.dump()

    refused(await writer.propose(keep=True), 403, naming="memory_review")
    for verdict in ("kept", "rejected"):
        refused(await writer.decide(lesson, verdict), 403, naming="memory_review")

    assert await company.dump() == before
    await writer.decided(await writer.kept(kind="external"), "reverted")


async def test_memory_review_alone_decides_every_kind(company, own):
    reviewer = Learning(await company.key("dana", "memory_review"), PRIVATE)
    reader = Learning(await company.key("dana", "memory_read"), PRIVATE)

    for kind in ("lesson", "external"):
        change = await own.pending(kind=kind)
        refused(await reader.decide(change, "kept"), 403, naming="memory_review")
        await reviewer.decided(change, "kept")


async def test_deciding_needs_the_scope(company, own):
    elsewhere = await company.key("dana", grants=[PRIVATE | {"agent_id": "other"}])

    refused(await Learning(elsewhere, PRIVATE).decide(await own.pending(), "kept"), 403)


async def test_a_change_outside_the_scope_and_user_is_not_found(other_company, agent, ana, own):
    change = await ana.pending()
    outsiders = [
        agent,
        own,
        agent.about("ben"),
        agent.about("ana", project_id="other"),
        agent.about("ana", agent_id="other"),
        Learning(await other_company.key("ana"), PRIVATE),
    ]

    for outsider in outsiders:
        refused(await outsider.post("/changes/read", change_id=change["id"]), 404)
        refused(await outsider.decide(change, "kept"), 404, "record_not_found")
    foreign = await other_company.admin.post(
        "/company/changes/decide", change_id=change["id"], verdict="kept"
    )
    refused(foreign, 404, "record_not_found")
    assert await ana.read(change) == change


async def test_a_visitors_change_is_reached_with_their_user_or_with_none(agent, ana, ben):
    await ana.join("s")
    change = await ben.pending(session_id="s", kind="external")

    assert await agent.read(change) == await ben.read(change) == change
    refused(await ana.decide(change, "kept"), 404)
    await agent.decided(change, "kept")
    await ben.decided(change, "reverted")


async def test_a_fact_is_not_a_change(company, ana):
    await ana.join("s")
    (fact,) = await company.admin.pages("/company/ledger/rows", chain_key="u|billing|clerk|ana")

    refused(await ana.post("/changes/read", change_id=fact["id"]), 404)
    assert await ana.pages("/changes/query") == []
