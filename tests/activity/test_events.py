"""What an event says."""

import json
import re
from pathlib import Path

from app.activity.actions import ACTIONS
from app.activity.schemas import ActivityEvent
from app.activity.showing import without_names
from app.store import Person
from app.store.erasure.forget import insert_forgotten
from tests.identity.logins import attempt, create_account, log_in
from tests.support import experiences
from tests.support.activity import ACTIVITY, actions, every_event, following
from tests.support.api import PRIVATE, SHARED, refused, succeeded
from tests.support.conversations import Conversation, summary, user
from tests.support.learners import AGENT_TARGET, Learning
from tests.support.notes import Shelf
from tests.support.samples import context

SECRET = "the pass phrase is swordfish"
THREAD = {"project_id": "billing", "agent_id": "clerk", "thread": "chat"}


async def test_the_feed_says_who_froze_an_agent(company):
    key = await company.key("ops", "credential_admin")
    await create_account(company, key, "olivia")
    feed = await following(company.admin)

    refused(await attempt(key.http, company.id, "olivia", "not her password"), 401)
    session = await log_in(key.http, company, "olivia")
    await session.ok("/company/freezes", target=AGENT_TARGET, mode="off", reason=SECRET)
    await key.ok("/company/freezes/lift", target=AGENT_TARGET, mode="off")
    succeeded(await session.send("/logout", b""))

    _, frozen, lifted, _ = events = await feed.news()
    assert actions(events) == ["login", "freeze.set", "freeze.lift", "logout"]
    assert [each["actor"]["username"] for each in events] == ["olivia", "olivia", None, "olivia"]
    assert {each["actor"]["credential_id"] for each in events} == {key.credential["id"]}
    assert frozen["actor"]["subject_id"] == "ops"
    assert (frozen["target"]["agent_id"], frozen["target"]["kind"]) == ("clerk", "off")
    assert await every_event(company.admin, agent_id="clerk") == [frozen, lifted]
    assert SECRET not in json.dumps(events)


async def test_each_step_of_a_change_is_an_event_without_its_content(company, dana):
    feed = await following(company.admin)
    learning = Learning(dana, SHARED, "ana")
    change = await learning.pending(after={"text": SECRET}, reason=SECRET)
    for verdict in ("kept", "reverted"):
        await company.admin.ok("/company/changes/decide", change_id=change["id"], verdict=verdict)
    await learning.decided(await learning.pending(), "rejected")

    events = await feed.news()
    steps = ["propose", "keep", "revert", "propose", "reject"]
    assert actions(events) == [f"change.{step}" for step in steps]
    assert [each["actor"]["subject_id"] for each in events[:3]] == ["dana", "admin", "admin"]
    assert events[0]["at_millis"] == change["created_at_millis"]
    assert events[1]["target"] == {
        "type": "change",
        "id": change["id"],
        "kind": "lesson",
        "references": {"change_id": change["id"]},
        "project_id": "billing",
        "agent_id": "clerk",
        "user_id": "ana",
        "resource": None,
    }
    assert await every_event(company.admin, target_id=change["id"]) == events[:3]
    assert SECRET not in json.dumps(events)


async def test_a_note_is_found_under_the_agent_that_wrote_it(company, dana):
    change = await Shelf(dana, "user").save("tone")

    events = await every_event(company.admin, project_id="billing", agent_id="clerk")
    assert {(each["target"]["id"], each["target"]["user_id"]) for each in events} == {
        (change["id"], "dana")
    }


async def test_a_resource_has_a_history_of_its_own(company, dana):
    await company.admin.ok("/learning/contexts", id="invoices", context=context())
    await experiences.reported(dana, "run-9")
    await experiences.reported(dana, "run-9", scope=SHARED | {"mission_id": "audit"})
    resource = {"kind": "experience", "id": "run-9", "scope": SHARED, "private_subject_id": None}

    events = await every_event(company.admin, resource=resource)
    assert actions(events) == ["experience.register", "experience.report"]
    assert [each["target"]["resource"] for each in events] == [resource] * 2


async def test_a_look_is_an_event_if_it_shows_something(company, dana):
    admin = company.admin
    change = await Learning(dana, SHARED, "ana").kept()
    await Conversation(dana).append(user(), started_by="ana")
    await Conversation(dana).append(user(), started_by="bob")
    feed = await following(admin)

    await admin.ok("/company/memory/query", table="lessons", user_id="bob")
    await admin.ok("/company/learning/summary")
    await Learning(dana, SHARED, "ana").state()
    assert await feed.news() == []

    await admin.ok("/company/memory/query", table="lessons", user_id="ana")
    await admin.ok("/company/changes/query", change_id=change["id"])
    await admin.ok("/company/conversations/read", **THREAD)
    await admin.post("/company/learners/export", user_id="ana", project_id=None)
    events = await feed.news()
    assert sorted((each["action"], each["target"]["user_id"]) for each in events) == [
        ("changes.read", "ana"),
        ("conversation.read", "ana"),
        ("conversation.read", "bob"),
        ("memory.read", "ana"),
        ("user.export", "ana"),
    ]
    assert events[2]["target"]["id"] == "chat"


async def test_a_look_leaves_the_plan_of_a_forget_good(company, dana):
    await Learning(dana, SHARED, "ana").kept()
    person = {"user_id": "ana", "project_id": None}
    plan = (await company.admin.ok("/company/learners/forget", **person, dry_run=True))["plan"]
    await company.admin.ok("/company/memory/query", table="lessons", user_id="ana")

    succeeded(await company.admin.post("/company/learners/forget", **person, plan=plan))


async def test_a_forgotten_persons_events_go_with_them(company):
    admin, name = company.admin, "ana-kowalska"
    own = await company.key(name)
    await Learning(own, PRIVATE).kept()
    await admin.ok("/learning/contexts", id="invoices", context=context())
    await experiences.reported(own, scope=PRIVATE)
    await admin.ok("/company/memory/query", table="lessons", user_id=name)
    await admin.post("/company/learners/export", user_id=name, project_id=None)
    before = await every_event(admin, user_id=name)
    assert {"change.keep", "experience.report", "memory.read"} < set(actions(before))
    for event in before:
        assert name in json.dumps(event)
        assert name not in without_names(ActivityEvent(**event)).model_dump_json()

    await Learning(own, PRIVATE).kept(subject="not yet indexed")
    await admin.ok("/company/learners/forget", user_id=name, project_id=None)

    assert actions(await every_event(admin, user_id=name)) == ["user.export", "user.forget"]
    events = await every_event(admin)
    assert "memory.read" in actions(events)
    assert not {"change.keep", "experience.report"} & set(actions(events))
    assert name not in json.dumps(events)
    assert name not in repr(await company.dump())


async def test_a_forget_in_one_project_leaves_the_others_events(company, dana):
    for project_id in ("billing", "sales"):
        await Learning(dana, SHARED | {"project_id": project_id}, "ana").pending()
        await company.admin.ok("/company/changes/query", user_id="ana", project_id=project_id)
    await company.admin.ok("/company/learners/forget", user_id="ana", project_id="sales")

    events = await every_event(company.admin, user_id="ana")
    assert [(each["action"], each["target"]["project_id"]) for each in events] == [
        ("change.propose", "billing"),
        ("changes.read", "billing"),
        ("user.forget", "sales"),
    ]


async def test_a_forget_that_has_only_its_tombstone_is_found(company, dana):
    await Learning(dana, SHARED, "bob").pending()
    async with company.store.write_alone(None) as write:
        await insert_forgotten(write, company.store.person_hash(Person("ana", "billing")))

    assert actions(await every_event(company.admin, user_id="ana")) == ["user.forget"]


async def test_an_unknown_action_is_refused_with_the_known_ones(company):
    response = await company.admin.post(ACTIVITY, actions=["freeze.sett"])
    assert "freeze.set" in refused(response, 400, naming="actions")["message"]


def test_the_manual_lists_every_action():
    manual = (Path(__file__).parents[2] / "docs/activity.md").read_text()
    table = manual.partition("\n## Actions\n")[2].partition("\n## ")[0]
    firsts = re.findall(r"^\| (`.*?) \|", table, flags=re.MULTILINE)
    assert sorted(re.findall("`(.*?)`", " ".join(firsts))) == sorted(ACTIONS)


def test_the_console_has_words_for_every_action():
    script = (Path(__file__).parents[2] / "app/console/static/core/actions.js").read_text()
    assert sorted(re.findall(r'^    "?([\w.]+)"?: "', script, flags=re.MULTILINE)) == sorted(
        ACTIONS
    )


async def test_a_withdrawal_names_its_thread_for_each_owner(company):
    chat = Conversation(await company.key("engine"))
    for name in ("ana", "bob"):
        await chat.append(user(), started_by=name)
    await chat.append(summary(2))
    feed = await following(company.admin)

    await chat.withdraw(started_by="bob", last=1)
    await chat.withdraw(all=True)
    targets = [event["target"] for event in await feed.news()]
    assert len(targets) == 3
    assert {each["user_id"]: each["id"] for each in targets} == dict.fromkeys(
        ["ana", "bob", None], "chat"
    )
