import pytest

from app.store.ledger.rows import LEDGER
from tests.erasure.support import (
    EXPORT,
    FORGET,
    export,
    forget,
    learn,
    nonzero,
    retained,
    stable_dump,
    write_artifacts,
)
from tests.support import samples
from tests.support.api import PRIVATE, SHARED, refused
from tests.support.learners import Learning
from tests.support.notes import Shelf

NOTHING = {
    "ledger": 0,
    "heads": 0,
    "changes": 0,
    "exposures": 0,
    "traits": 0,
    "outcomes": 0,
    "lessons": 0,
    "skills": 0,
    "sessions": 0,
    "freezes": 0,
    "resources": 0,
    "evidence": 0,
    "notes": 0,
    "values": 0,
    "messages": 0,
    "withdrawals": 0,
}
ONE_ARTIFACT = {"ledger": 1, "heads": 1, "resources": 1}


def register(client, scope=PRIVATE, **members):
    return client.ok("/tools/artifacts", scope=scope, artifact=samples.artifact(**members))


async def test_forgetting_a_stranger_succeeds_with_zeros(company):
    receipt = await forget(company, "nobody")

    assert receipt["deleted"] == NOTHING
    assert await export(company, "nobody") == ([], NOTHING)


async def test_the_receipt_names_a_fact_that_names_the_tombstone_and_not_the_user(company, dana):
    await register(dana)

    receipt = await forget(company, "dana", "billing")

    assert nonzero(receipt["deleted"]) == ONE_ARTIFACT
    (fact,) = [row for row in await company.rows(LEDGER) if row.id == receipt["ledger_row_id"]]
    assert (fact.chain_key, fact.created_at) == ("c", receipt["forgotten_at_millis"])
    assert receipt["tombstone"].encode() in fact.body
    assert b"dana" not in fact.body


async def test_forgetting_again_gives_the_first_receipt(company, dana):
    await register(dana)
    first = await forget(company, "dana", "billing")

    again = await forget(company, "dana", "billing")

    assert again == first
    assert nonzero(again["deleted"]) == ONE_ARTIFACT


async def test_a_dry_run_changes_nothing_and_bans_nobody(company, dana):
    await register(dana)
    before = await stable_dump(company)

    receipt = await forget(company, "dana", dry_run=True)

    assert nonzero(receipt["deleted"]) == ONE_ARTIFACT
    assert receipt["dry_run"]
    assert receipt["ledger_row_id"] is receipt["forgotten_at_millis"] is None
    assert await stable_dump(company) == before
    await register(dana, id="later")


async def test_one_project_is_forgotten_and_the_others_go_on(company, dana):
    support = PRIVATE | {"project_id": "support"}
    await register(dana)
    await register(dana, support)

    receipt = await forget(company, "dana", "billing")

    assert nonzero(receipt["deleted"]) == ONE_ARTIFACT
    assert retained(receipt, "other_projects")
    for scope in (PRIVATE, PRIVATE | {"agent_id": "new"}):
        late = await dana.post("/tools/artifacts", scope=scope, artifact=samples.artifact())
        refused(late, 410, "user_forgotten")
    refused(await dana.post("/tools/artifacts/read", scope=PRIVATE, artifact_id="csv-fix"), 404)
    await dana.ok("/tools/artifacts/read", scope=support, artifact_id="csv-fix")
    await register(dana, support, id="later")


async def test_a_project_that_forgot_a_user_sees_no_change_to_their_notes(company, dana):
    hers, his = [await Shelf(dana, "user", user_id=user).save("tone") for user in ("erin", "frank")]
    agent = Learning(dana, SHARED)

    await forget(company, "erin", "billing")

    refused(await agent.about("erin").post("/changes/read", change_id=hers["id"]), 404)
    assert await agent.about("erin").pages("/changes/query") == []
    assert await agent.pages("/changes/query", limit=1) == [his]
    assert await company.admin.pages("/company/changes/query") == [his, hers]


@pytest.mark.parametrize("path", [FORGET, EXPORT])
async def test_a_request_that_names_nobody_is_refused_and_deletes_nothing(company, dana, path):
    await register(dana)
    await register(dana, SHARED)
    before = await stable_dump(company)

    for members, field in [
        ({"project_id": "billing"}, "user_id"),
        ({"project_id": "billing", "user_id": None}, "user_id"),
        ({"project_id": "billing", "user_id": ""}, "user_id"),
        ({"project_id": None, "user_id": " \u3000"}, "user_id"),
        ({"project_id": None, "user_id": "dana\x00"}, "user_id"),
        ({"project_id": None, "user_id": ["dana"]}, "user_id"),
        ({"user_id": "dana"}, "project_id"),
        ({"user_id": "dana", "project_id": ""}, "project_id"),
        ({"user_id": "dana", "project_id": None, "dryrun": True}, "dryrun"),
        ({"user_id": "dana", "project_id": None, "dry_run": "true"}, "dry_run"),
        ({"user_id": "dana", "project_id": None, "dry_run": None}, "dry_run"),
        ({"user_id": "dana", "project_id": None, "agent_id": "clerk"}, "agent_id"),
    ]:
        refused(await company.admin.post(path, **members), 400, "invalid_request", naming=field)
    refused(await dana.post(path, user_id="dana", project_id=None), 403, "forbidden")

    assert await stable_dump(company) == before


async def test_the_same_name_in_another_company_is_someone_else(company, other_company):
    ours, theirs = await company.key("alice"), await other_company.key("alice")
    await register(ours)
    await register(theirs)
    before = await stable_dump(other_company)

    receipt = await forget(company, "alice")

    assert await stable_dump(other_company) == before
    await register(theirs, id="later")
    assert (await forget(other_company, "alice"))["tombstone"] != receipt["tombstone"]


async def test_names_match_exactly(company):
    names = ["%", "_", "john_doe", "john-doe", "John_Doe", "john_doe ", "john", "a\\b", "a\\\\b"]
    names += ["a|b", "a%7Cb", "a%257Cb", "null", "' OR ''='", "\u00e9", "e\u0301"]
    await write_artifacts(company.store, [(name, "word") for name in names], 1)

    for name in names:
        assert nonzero((await export(company, name))[1]) == ONE_ARTIFACT, name
        assert nonzero((await forget(company, name))["deleted"]) == ONE_ARTIFACT, name


async def test_projects_and_users_that_join_up_are_distinct(company):
    people = [("a|b", "c"), ("a", "b|c"), ("a:b", "c"), ("a", "b:c"), ("%", "c"), ("null", "c")]
    keys = {user: await company.key(user) for _, user in people}

    for project, user in people:
        await register(keys[user], PRIVATE | {"project_id": project})
        assert nonzero((await forget(company, user, project))["deleted"]) == ONE_ARTIFACT


async def test_a_user_with_more_chains_than_one_statement_takes(company):
    for agent in range(5):
        scope = PRIVATE | {"agent_id": f"agent-{agent}"}
        await write_artifacts(company.store, [("dana", "word")], 2, scope)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("app.store.batching._AT_ONCE", 2)
        receipt = await forget(company, "dana")

    assert nonzero(receipt["deleted"]) == {"ledger": 10, "heads": 5, "resources": 10}


async def test_the_receipt_lists_the_shared_records_that_name_the_user(company, dana):
    erin = await company.key("erin")
    await register(dana, id="private")
    await register(dana, SHARED, id="authored")
    await register(erin, SHARED, id="by-someone-else")
    await dana.ok("/learning/contexts", id="context", context=samples.context())
    policy = samples.policy(evaluator_id="dana")
    await erin.ok("/learning/policies", id="judged", definition=policy)
    await erin.ok("/tools/executors", profile=samples.profile(id="run", subject_id="dana"))

    shared = retained(await forget(company, "dana"), "shared_records")

    assert (shared["count"], shared["ids"]) == (4, ["run", "judged", "context", "authored"])
    await erin.ok("/tools/artifacts/read", scope=SHARED, artifact_id="authored")


async def test_the_receipt_says_what_this_database_keeps(company, dialect):
    receipt = await forget(company, "dana")

    assert dialect in retained(receipt, "database")["reason"].lower()
    stays = {entry["what"] for entry in receipt["retained"]}
    assert stays >= {"others_words", "snapshot_labels", "images"}
    assert "other_projects" not in stays


async def test_the_receipt_lists_outside_stores_also_of_a_learner_who_was_visited(company, dana):
    for user_id, project_id, session_id, brain_ids in [
        ("erin", "billing", "own", ["hers", "both"]),
        ("frank", "billing", "visited", ["his", "both"]),
        ("erin", "billing", "visited", ["as-visitor"]),
        ("gail", "billing", "visited", ["another-visitors"]),
        ("frank", "billing", "alone", ["unvisited"]),
        ("erin", "support", "own", ["other-project"]),
    ]:
        session = {"session_id": session_id, "user_id": user_id, "brain_ids": brain_ids}
        await dana.ok("/learners/sessions", scope=SHARED | {"project_id": project_id}, **session)

    stores = retained(await forget(company, "erin", "billing"), "outside_stores")

    assert (stores["count"], stores["ids"]) == (4, ["as-visitor", "both", "hers", "his"])


async def test_a_visitor_is_forgotten_and_the_learner_stays_whole(company, dana):
    await learn(dana, "frank", "tone", "Be brief", session_id="visited")
    await learn(dana, "erin", "crm", "Said hello", kind="external", session_id="visited")
    franks = await export(company, "frank")

    receipt = await forget(company, "erin")

    assert (receipt["deleted"]["sessions"], receipt["deleted"]["changes"]) == (1, 1)
    assert await export(company, "frank") == franks
