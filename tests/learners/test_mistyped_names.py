import pytest

from app.learners import names
from tests.support.api import SHARED, refused, succeeded
from tests.support.learners import AGENT_TARGET, COMPANY_TARGET, learner_target
from tests.support.notes import Shelf


async def freeze(company, target, path="/company/freezes", **members):
    return await company.admin.post(path, target=target, mode="frozen", **members)


def agent_target(agent_id):
    return {"type": "agent", "agent_id": agent_id}


def meant(response):
    error = refused(response, 409, "near_match")
    assert all(f'"{match["name"]}"' in error["message"] for match in error["near_matches"])
    return [(match["field"], match["name"]) for match in error["near_matches"]]


@pytest.mark.parametrize("path", ["/company/freezes", "/company/freezes/lift"])
async def test_a_mistyped_target_is_refused_and_the_known_name_given(company, agent, path):
    await agent.about("ren\u00e9").kept()
    succeeded(await freeze(company, AGENT_TARGET))
    before = await company.dump()

    for typed in ("Clerk", "clerk ", "\uff43lerk"):
        assert meant(await freeze(company, agent_target(typed), path)) == [("agent_id", "clerk")]
    learner = learner_target("rene\u0301") | {"project_id": "BILLING"}
    assert meant(await freeze(company, learner, path)) == [
        ("project_id", "billing"),
        ("user_id", "ren\u00e9"),
    ]

    assert await company.dump() == before


async def test_an_unknown_target_is_frozen_and_the_answer_says_so(company, ana):
    await ana.kept()

    async def known(target, **members):
        return succeeded(await freeze(company, target, **members))["known"]

    assert await known(COMPANY_TARGET)
    assert await known(learner_target("ana"))
    assert not await known(learner_target("ben"))
    assert [await known(agent_target("new"), dry_run=dry) for dry in (True, False, False)] == [
        False,
        False,
        True,
    ]
    assert not await known(agent_target("Clerk"), exact=True)
    assert succeeded(await freeze(company, agent_target("Clerk"), "/company/freezes/lift"))[
        "lifted"
    ]


async def test_a_name_is_known_from_a_key_a_freeze_or_a_note_alone(company):
    granted = await company.key("keyholder", grants=[SHARED | {"agent_id": "granted"}])
    policy = (await company.key()).credential["spec"]["scope_policy"]
    await company.key(scope_policy=policy | {"projects": {"mode": "only", "ids": ["selected"]}})
    succeeded(await freeze(company, agent_target("stopped")))
    await Shelf(await company.key("writer"), "user", "noted", "scribe").save("habit")

    for field, name in [
        ("user_id", granted.credential["spec"]["subject_id"]),
        ("agent_id", "granted"),
        ("agent_id", "stopped"),
        ("agent_id", "scribe"),
        ("project_id", "selected"),
        ("project_id", "noted"),
    ]:
        target = learner_target("writer") | {"agent_id": "granted"}
        assert succeeded(await freeze(company, target | {field: name}, dry_run=True))["known"]
        assert meant(await freeze(company, target | {field: name.upper()})) == [(field, name)]


async def test_a_name_in_another_project_hides_no_typing_error(company, agent):
    await agent.about("omar").kept()
    await agent.about("Omar", project_id="support", agent_id="Clerk").kept()
    await agent.about("ana", project_id="support").kept()

    typed = learner_target("Omar") | {"agent_id": "Clerk"}
    assert meant(await freeze(company, typed)) == [("agent_id", "clerk"), ("user_id", "omar")]
    for target in (
        learner_target("omar"),
        typed | {"project_id": "support"},
        learner_target("ana"),
    ):
        assert succeeded(await freeze(company, target))["known"]


async def test_the_search_passes_every_batch_and_names_five(company, agent, monkeypatch):
    monkeypatch.setattr(names, "_NAMES_AT_ONCE", 2)
    spellings = ["ZOE", "ZOe", "ZoE", "Zoe", "zOE", "zOe"]
    for user in ("Ana", "ben", *spellings):
        for agent_id in ("clerk", "helper", "scribe"):
            await agent.about(user, agent_id=agent_id).join(user)

    found = meant(await freeze(company, learner_target("zoe")))

    assert found == [("user_id", name) for name in spellings[:5]]


async def test_neither_a_forgotten_person_nor_another_company_is_named(company, other_company, ana):
    await ana.kept()
    assert not succeeded(await freeze(other_company, agent_target("Clerk")))["known"]

    await company.admin.ok("/company/learners/forget", user_id="ana", project_id=None)
    assert not succeeded(await freeze(company, learner_target("Ana")))["known"]
