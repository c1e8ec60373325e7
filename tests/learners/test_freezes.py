import asyncio
import itertools

import pytest
import sqlalchemy as sa

from app.memory.tables import CHANGES
from app.store import Statement
from app.store.ledger.rows import LEDGER
from tests.support.api import refused, succeeded
from tests.support.learners import AGENT_TARGET, COMPANY_TARGET, Learning, learner_target

TARGETS = [AGENT_TARGET, COMPANY_TARGET, learner_target("ana")]
COUNT = Statement(sa.select(sa.func.count()).where(CHANGES.of_company))


async def freeze(company, target, mode="frozen", **members):
    answer = await company.admin.ok("/company/freezes", target=target, mode=mode, **members)
    return answer["freeze"]


async def lift(company, target, mode="frozen"):
    return (await company.admin.ok("/company/freezes/lift", target=target, mode=mode))["lifted"]


async def listed(company, **filters):
    return succeeded(await company.admin.get("/company/freezes", **filters))["page"]["items"]


def setting(freeze):
    return {name: freeze[name] for name in ("reason", "set_by", "created_at_millis")}


@pytest.mark.parametrize("target", TARGETS, ids=lambda target: target["type"])
async def test_a_second_freeze_keeps_its_reason_and_the_first(company, target):
    colleague = await company.key("omar", "credential_admin")
    first = await freeze(company, target, reason="Under review.")
    assert first == {
        "id": first["id"],
        "target": target,
        "mode": "frozen",
        "reason": "Under review.",
        "set_by": company.admin.credential["id"],
        "created_at_millis": first["created_at_millis"],
        "earlier": [],
    }

    again = await colleague.ok("/company/freezes", target=target, mode="frozen", reason="A leak.")

    second = again["freeze"]
    assert (second["reason"], second["set_by"]) == ("A leak.", colleague.credential["id"])
    assert second["earlier"] == [setting(first)]
    assert await listed(company) == [second]
    assert not await lift(company, target, "off")
    assert [await lift(company, target) for _ in range(2)] == [True, False]
    assert (await freeze(company, target))["earlier"] == []


async def test_a_repeated_reason_pushes_out_no_other_and_twenty_stay(company):
    for reason in ("A leak.", "Nightly.", "Nightly.", "Nightly."):
        last = await freeze(company, AGENT_TARGET, reason=reason)
    assert [each["reason"] for each in (last, *last["earlier"])] == ["Nightly.", "A leak."]

    for nth in range(22):
        await freeze(company, AGENT_TARGET, reason=str(nth))
    (last,) = await listed(company)
    assert [int(each["reason"]) for each in last["earlier"]] == list(range(20, 0, -1))


@pytest.mark.parametrize("lifted_between", [False, True])
async def test_a_lift_that_names_a_freeze_leaves_a_newer_one(company, lifted_between):
    async def lifting(seen):
        body = {"target": AGENT_TARGET, "mode": "frozen", "freeze_id": seen["id"]}
        return await company.admin.post("/company/freezes/lift", **body)

    first = await freeze(company, AGENT_TARGET)
    if lifted_between:
        await lift(company, AGENT_TARGET)
    second = await freeze(company, AGENT_TARGET)
    before = await company.dump()

    refused(await lifting(first), 409, "revision_conflict", naming="freeze_id")

    assert await company.dump() == before
    assert [succeeded(await lifting(second))["lifted"] for _ in range(2)] == [True, False]


async def test_a_dry_run_shows_the_freeze_and_sets_nothing(company):
    first = await freeze(company, AGENT_TARGET, reason="Under review.")
    before = await company.dump()

    shown = await freeze(company, AGENT_TARGET, reason="A leak.", dry_run=True)

    assert (shown["id"], shown["reason"], shown["earlier"]) == (None, "A leak.", [setting(first)])
    assert await company.dump() == before


async def test_a_persons_freezes_are_listed(company):
    targets = [*TARGETS, learner_target("ben"), learner_target("ana") | {"project_id": "support"}]
    made = [await freeze(company, target) for target in targets]

    assert await listed(company, user_id="ana") == [made[2], made[4]]
    assert await listed(company, user_id="nobody") == []


async def test_freezes_are_listed_in_pages(company):
    made = [await freeze(company, *each) for each in itertools.product(TARGETS, ("frozen", "off"))]

    first = succeeded(await company.admin.get("/company/freezes", limit=3))["page"]
    rest = succeeded(await company.admin.get("/company/freezes", cursor=first["next_cursor"]))

    assert first["items"] + rest["page"]["items"] == made
    assert rest["page"]["next_cursor"] is None


async def test_each_level_covers_what_it_names_and_no_more(company, other_company, agent, ana):
    learners = {
        "ana": ana,
        "ben": agent.about("ben"),
        "itself": agent,
        "other project": agent.about("ana", project_id="support"),
        "other agent": agent.about("ana", agent_id="helper"),
        "other company": Learning(await other_company.key("engine"), ana.scope, "ana"),
    }
    for target, covered in [(learner_target("ana"), 1), (AGENT_TARGET, 4), (COMPANY_TARGET, 5)]:
        await freeze(company, target)
        answers = {name: await each.propose(kind="external") for name, each in learners.items()}
        stopped = [name for name, answer in answers.items() if answer.status_code != 200]
        assert stopped == list(learners)[:covered]
        await lift(company, target)
    await ana.kept()


async def test_off_hides_what_was_learned_and_wins_over_frozen(company, ana):
    await ana.kept()
    await ana.kept(kind="trait", subject="traits")
    learned = await ana.state()
    nothing = {"items": [], "next_cursor": None}

    await freeze(company, COMPANY_TARGET, "frozen")
    await freeze(company, learner_target("ana"), "off")
    assert await ana.state() == learned | {"mode": "off", "traits": None, "lessons": nothing}
    assert await ana.docs() == {}

    await lift(company, learner_target("ana"), "off")
    assert await ana.state() == learned | {"mode": "frozen"}
    await lift(company, COMPANY_TARGET, "frozen")
    assert await ana.state() == learned


async def test_a_replay_is_answered_under_a_freeze_and_a_refusal_stores_nothing(company, ana):
    change = await ana.kept(request_id="r")
    await freeze(company, AGENT_TARGET)
    before = await company.dump()

    assert await ana.kept(request_id="r") == await ana.decided(change, "kept") == change
    refused(await ana.propose(request_id="r", after=2), 409, "idempotency_conflict")
    refused(await ana.propose(session_id="s", expected_version=9), 409, "learning_frozen")

    assert await company.dump() == before


async def test_a_learners_freeze_lies_on_their_chain_and_goes_with_them(company):
    target = learner_target("ana")
    await freeze(company, target, reason="At her request.")
    await freeze(company, target, reason="She asked again.")
    assert {row.chain_key for row in await company.rows(LEDGER) if b"ana" in row.body} == {
        "u|billing|clerk|ana"
    }
    exported = await company.admin.post("/company/learners/export", user_id="ana", project_id=None)
    assert "At her request." in exported.text

    for project_id, user in [("billing", "ana"), (None, "ben")]:
        await company.admin.ok("/company/learners/forget", user_id=user, project_id=project_id)
        for path in ("/company/freezes", "/company/freezes/lift"):
            answer = await company.admin.post(path, target=learner_target(user), mode="off")
            refused(answer, 410, "user_forgotten")
    assert await listed(company) == []
    assert "At her request." not in repr(await company.dump())


async def test_a_malformed_freeze_is_refused_by_name(company):
    for target, mode, field in [
        ({"type": "project"}, "off", "target"),
        ({"type": "agent"}, "off", "target.agent_id"),
        ({"type": "company", "agent_id": "clerk"}, "off", "target.agent_id"),
        (learner_target(""), "off", "target.user_id"),
        (COMPANY_TARGET, "on", "mode"),
    ]:
        answer = await company.admin.post("/company/freezes", target=target, mode=mode)
        refused(answer, 400, "invalid_request", naming=field)


@pytest.mark.postgresql
async def test_no_learning_commits_after_a_freeze_is_acknowledged(
    company, deployment, serve, agent
):
    """The writers are at another process. Each round freezes while their requests are in flight."""
    replica = await serve(deployment)
    remote = Learning(agent.client.through(replica.http), agent.scope)

    async def learn_until_refused(learner, started):
        while (answer := await learner.propose(kind="external")).status_code == 200:
            started.set()
        refused(answer, 409, "learning_frozen")

    async def stored():
        async with company.store.read() as reader:
            return (await reader.fetch(COUNT))[0][0]

    for round in range(200):
        target, started = TARGETS[round % 3], asyncio.Event()
        users = ["ana", "ana", "ana"] if target["type"] == "learner" else ["ana", "ben", None]
        async with asyncio.TaskGroup() as writers:
            for user in users:
                writers.create_task(learn_until_refused(remote.about(user), started))
            await started.wait()
            await freeze(company, target)
            at_acknowledgement = await stored()
        assert await stored() == at_acknowledgement
        await lift(company, target)
