import json
import random

from app.memory import changes
from app.memory.documents import DocumentKey
from app.store import Learner
from tests.support.api import SHARED, refused, succeeded
from tests.support.learners import Learning, learner_target, proposed
from tests.support.notes import Shelf


def incompressible(size, seed):
    chance = random.Random(seed)
    return "".join(chr(chance.randrange(0x20000, 0x2A6DF)) for _ in range(size // 4))


async def test_ids_that_look_like_patterns_match_only_themselves(company, agent):
    users = ["john_doe", "john-doe", "John_doe", "%", "%25", "a\\b", "a'b", "?"]
    for user in users:
        await agent.about(user).kept(subject=user, after=user, session_id=user)

    for user in users:
        assert await agent.about(user).docs() == {user: (user, 1)}
        for path, members in [("changes", {}), ("learners", {}), ("memory", {"table": "lessons"})]:
            found = await company.admin.pages(f"/company/{path}/query", user_id=user, **members)
            assert [each["user_id"] for each in found] == [user]


async def test_ids_that_join_up_stay_apart(company, agent):
    learners = [
        agent.about(user, project_id=project, agent_id=name)
        for s in (":", "/", "|", "%7C")
        for project, name, user in [
            (f"a{s}b", "c", "d"),
            ("a", f"b{s}c", "d"),
            ("a", "b", f"c{s}d"),
        ]
    ]
    for number, learner in enumerate(learners):
        target = learner_target(learner.user_id, learner.scope)
        change = await learner.kept(request_id="r", session_id=learner.user_id, after=number)
        await learner.decided(await learner.kept(after="undone"), "reverted")
        await company.admin.ok("/company/freezes", target=target, mode="frozen")
        assert (change["user_id"], change["before"]) == (learner.user_id, None)

    for number, learner in enumerate(learners):
        assert await learner.docs() == {"currency": (number, 3)}


async def test_every_id_at_its_limit_is_stored_and_listed(running):
    project, name, user, visitor, company_id = (incompressible(256, seed) for seed in range(5))
    long = incompressible(512, 5)
    async with running.company(company_id) as company:
        host = await company.key("engine")
        scope = SHARED | {"project_id": project, "agent_id": name}
        learner = Learning(host, scope, user)

        await learner.join(long, persona_id=long, conversation_ids=[long], brain_ids=[long])
        change = await learner.kept(request_id=long, subject=long, session_id=long)
        visit = await learner.about(visitor).pending(kind="external", session_id=long)
        await Shelf(host, "user", project, name, user).save("note")
        for reason in ("First.", "Second."):
            target = learner_target(user, scope)
            await company.admin.ok("/company/freezes", target=target, mode="frozen", reason=reason)

        assert list(await learner.docs()) == [long]
        _, *queued = await company.admin.pages("/company/changes/query", limit=1)
        assert queued == [visit | {"if_kept": queued[0]["if_kept"]}, change]
        assert len(await company.admin.pages("/company/learners/query", limit=1)) == 3


async def test_nul_is_kept_in_text_and_refused_in_ids(company, ana):
    text = "a\x00b\u2028😀"
    change = await ana.pending(after={text: text}, evidence=[text], reason=text)
    change = await ana.decided(change, "kept", reason=text)

    assert (change["evidence"], change["reason"]) == ([text], text)
    assert change["history"][0]["reason"] == text
    assert await ana.docs() == {"currency": ({text: text}, 1)}
    for field in ("request_id", "subject", "session_id"):
        refused(await ana.propose(**{field: text}), 400, naming=field)
    for field, value in {
        "persona_id": text,
        "conversation_ids": [text],
        "brain_ids": [text],
    }.items():
        refused(await ana.post("/sessions", session_id="s", **{field: value}), 400, naming=field)
    refused(await ana.post("/changes/read", change_id=text), 400, naming="change_id")
    refused(await company.admin.post("/company/changes/query", proposed_by=text), 400)
    frozen = await company.admin.ok(
        "/company/freezes", target=learner_target("ana"), mode="off", reason=text
    )
    assert frozen["freeze"]["reason"] == text


async def test_half_an_emoji_is_refused(ana):
    for members in ({"after": {"cut \ud83d": 1}}, {"evidence": "cut \ud83d"}, {"reason": "\ud83d"}):
        refused(await ana.propose(**members), 400, "invalid_request")


async def test_numbers_keep_every_digit_through_keep_and_revert(ana):
    given = '{"bb":1e16,"a":-0.0,"c":1.10,"d":1e-7,"n":[9007199254740993,18446744073709551615]}'
    stored = '{"a":-0.0,"bb":1e16,"c":1.1,"d":1e-7,"n":[9007199254740993,18446744073709551615]}'
    request = {"contract_version": 1, "scope": SHARED, "user_id": "ana", "keep": True}
    body = json.dumps(request | {"change": proposed(after="AFTER")}).replace('"AFTER"', given)

    first = await ana.client.send("/learners/changes", body)
    assert stored in first.text
    assert (await ana.client.send("/learners/changes", body)).text == first.text

    await ana.decided(await ana.kept(after=0), "reverted")
    assert stored in (await ana.post("/state")).text
    await ana.decided(first.json()["change"], "reverted")
    refused(await ana.propose(after=2**64), 400, naming="change.after")


async def test_the_deepest_body_that_a_request_can_hold_is_kept_and_listed(ana):
    body = 1
    for _ in range(62):
        body = {"in": body}

    await ana.kept(after=body)

    assert (await ana.state())["lessons"]["items"][0]["body"] == body
    assert (await ana.pages("/changes/query"))[0]["after"] == body


async def test_pages_of_one_millisecond_give_each_surviving_row_once(company, ana):
    ids = [f"lesson-{number:03}" for number in range(101)]
    owner = Learner("billing", "clerk", "ana")
    async with company.store.write_alone("test") as write:
        for id in ids:
            key = DocumentKey(owner, "lessons", id)
            await changes.move(write, key, id, project_id="billing", agent_id="clerk", reason="r")

    first = (await ana.state())["lessons"]
    rest = succeeded(await ana.post("/docs", table="lessons", cursor=first["next_cursor"]))["page"]
    assert [[doc["id"] for doc in page["items"]] for page in (first, rest)] == [
        ids[:100],
        ids[100:],
    ]
    assert [each["subject"] for each in await ana.pages("/changes/query", limit=10)] == ids[::-1]

    seen, cursor = [], None
    while not seen or cursor:
        page = succeeded(await ana.post("/docs", table="lessons", limit=10, cursor=cursor))["page"]
        seen += [doc["id"] for doc in page["items"]]
        cursor = page["next_cursor"]
        await ana.kept(subject=seen[-1], after=None)
        await ana.kept(subject="added")
    assert seen == [*ids, "added"]
