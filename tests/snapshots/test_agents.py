import pytest

from tests.support.api import PRIVATE, SHARED, refused
from tests.support.learners import AGENT_TARGET, COMPANY_TARGET, learner_target
from tests.support.snapshots import memory, roll_back, take, undo

ROLLBACK = "/learners/snapshots/rollback"
REVIEWER = ("memory_checkpoint", "memory_review")
HOST = (*REVIEWER, "learner_host")
MISSION = SHARED | {"mission_id": "audit"}


async def save(client, name, content="Text.", *, user_id=None, scope=SHARED):
    await client.ok(
        "/notes/save",
        project_id=scope["project_id"],
        agent_id=scope["agent_id"],
        shelf="user" if user_id else "project",
        user_id=user_id,
        name=name,
        content=content,
    )


async def contents(company):
    return {key[-1]: body["content"] for key, body in (await memory(company)).items()}


@pytest.mark.parametrize(
    ("capabilities", "grants", "asked", "moved"),
    [
        (REVIEWER, [PRIVATE], {"scope": PRIVATE}, "ana ana-note"),
        (REVIEWER, [SHARED], {"scope": SHARED}, "project-note"),
        (REVIEWER, [PRIVATE, SHARED], {"scope": SHARED}, "ana ana-note project-note"),
        (HOST, [PRIVATE, SHARED], {"scope": PRIVATE}, "ana ana-note project-note"),
        (HOST, [SHARED], {"scope": SHARED}, "ana ana-note ben ben-note project-note"),
        (HOST, [SHARED], {"scope": SHARED, "user_id": "ben"}, "ben ben-note"),
        (HOST, [MISSION], {"scope": MISSION}, "ana ben"),
    ],
)
async def test_it_reaches_what_the_caller_may_review(
    company, ana, capabilities, grants, asked, moved
):
    await take(company)
    for user in ("ana", "ben"):
        await ana.about(user).kept(subject=user)
        await save(ana.client, f"{user}-note", user_id=user)
    await save(ana.client, "project-note")
    for elsewhere in ({"agent_id": "auditor"}, {"project_id": "support"}):
        await ana.about("ana", **elsewhere).kept(subject="elsewhere")
        for user in ("ana", None):
            await save(ana.client, "elsewhere", user_id=user, scope=SHARED | elsewhere)
    before = await memory(company)
    key = await company.key("ana", *capabilities, grants=grants)
    await key.ok(ROLLBACK, index=0, **asked)
    gone = before.keys() - (await memory(company)).keys()
    assert sorted(each[-1] for each in gone) == moved.split()


async def test_naming_a_learner_needs_a_host_and_a_shared_scope(company, dana):
    await take(company)
    key = await company.key("ana", *REVIEWER)
    response = await key.post(ROLLBACK, scope=SHARED, index=0, user_id="ben")
    refused(response, 403, naming="learner_host")
    refused(await dana.post(ROLLBACK, scope=PRIVATE, index=0, user_id="ben"), 400)


@pytest.mark.parametrize("target", [COMPANY_TARGET, AGENT_TARGET, learner_target("ben")])
async def test_a_freeze_refuses_all_of_it(company, ana, target):
    await take(company)
    await ana.kept()
    await ana.about("ben").kept()
    await company.admin.ok("/company/freezes", target=target, mode="frozen")
    stored = await company.dump()
    for dry_run in (True, False):
        response = await ana.client.post(ROLLBACK, scope=SHARED, index=0, dry_run=dry_run)
        refused(response, 409, "learning_frozen")
    assert await company.dump() == stored


async def test_a_freeze_on_a_learner_whom_it_does_not_touch_is_no_obstacle(company, ana):
    await take(company)
    await ana.kept()
    await company.admin.ok("/company/freezes", target=learner_target("ben"), mode="off")
    assert (await ana.client.ok(ROLLBACK, scope=SHARED, index=0))["rollback"]["removed"] == 1


async def test_a_project_that_forgot_a_user_cannot_reach_their_shelf(company, ana):
    await take(company)
    await save(ana.client, "hers", user_id="ana")
    await company.admin.ok("/company/learners/forget", user_id="ana", project_id="billing")
    assert (await ana.client.ok(ROLLBACK, scope=SHARED, index=0))["rollback"]["changes"] == []
    refused(await ana.client.post(ROLLBACK, scope=SHARED, index=0, user_id="ana"), 410)


async def test_a_note_that_two_agents_changed_goes_back_whole_and_says_so(company, dana):
    auditor = SHARED | {"agent_id": "auditor"}
    await save(dana, "plan", "Original.")
    snapshot = await take(company)
    await save(dana, "plan", "Poison.")
    patch = {"shelf": "project", "name": "plan", "old_text": ".", "new_text": ", extended."}
    await dana.ok("/notes/patch", project_id="billing", agent_id="auditor", **patch)

    done = await roll_back(company, snapshot, agent_id="clerk")
    assert await contents(company) == {"plan": "Original."}
    assert [change["changed_by_others"] for change in done["changes"]] == [True]
    undone = await undo(company, done, agent_id="clerk")
    assert await contents(company) == {"plan": "Poison, extended."}

    # With the clerk's change taken back, what the auditor writes next is the auditor's alone.
    await undo(company, undone, agent_id="clerk")
    await save(dana, "plan", "Audited.", scope=auditor)
    assert (await roll_back(company, snapshot, agent_id="clerk"))["changes"] == []
