import asyncio
import itertools

import pytest

from app.store.ledger.rows import LEDGER
from tests.support import samples
from tests.support.api import PRIVATE, SHARED, refused, succeeded
from tests.support.learners import AGENT_TARGET, COMPANY_TARGET, Learning, learner_target
from tests.support.notes import Shelf

LATEST = 2**63 - 1


def matches(change, since_millis=0, user_id=None, **fields):
    times = [change["created_at_millis"], *(each["at_millis"] for each in change["history"])]
    return (
        max(times) >= since_millis
        and user_id in (None, change["user_id"] or change["turn_user_id"])
        and all(change[name] == value for name, value in fields.items())
    )


async def queue(company, **members):
    """The changes as any other route shows them."""
    found = await company.admin.pages("/company/changes/query", **members)
    return [{name: each[name] for name in each if name != "if_kept"} for each in found]


@pytest.fixture
async def varied(company, agent):
    """Changes that differ in everything that a filter can ask, newest first."""
    second_host = Learning(await company.key("second-engine"), SHARED)
    hosts = itertools.cycle([agent, agent, second_host])
    verdicts = itertools.cycle([[], ["kept"], ["rejected"], ["kept", "reverted"], []])
    await agent.about("ben").join("s")
    changes = [
        await agent.pending(kind="external"),
        await agent.about("ana").pending(kind="external", session_id="s"),
    ]
    for project, name, user, kind in itertools.product(
        ("billing", "support"), ("clerk", "helper"), ("ana", "ben"), ("lesson", "skill")
    ):
        learner = next(hosts).about(user, project_id=project, agent_id=name)
        change = await learner.pending(kind=kind)
        for verdict in next(verdicts):
            change = await learner.decided(change, verdict)
        changes.append(change)
    return changes[::-1]


async def test_the_review_queue_takes_every_combination_of_filters(company, agent, varied):
    filters = {
        "verdict": "pending",
        "kind": "lesson",
        "project_id": "billing",
        "agent_id": "clerk",
        "user_id": "ana",
        "proposed_by": agent.client.credential["id"],
        "since_millis": varied[-3]["created_at_millis"],
    }
    for size in range(len(filters) + 1):
        for chosen in map(dict, itertools.combinations(filters.items(), size)):
            expected = [change for change in varied if matches(change, **chosen)]
            assert expected
            assert await queue(company, limit=7, **chosen) == expected


async def test_one_change_is_found_by_its_id(company, varied):
    change = varied[3]
    assert await queue(company, change_id=change["id"], kind=change["kind"]) == [change]
    for unfit in ({"change_id": "unknown"}, {"kind": "note"}, {"since_millis": LATEST}):
        assert await queue(company, **{"change_id": change["id"]} | unfit) == []


async def test_since_finds_an_older_change_whose_verdict_came_since(company, agent, varied):
    since = max(each["created_at_millis"] for each in varied) + 20
    await asyncio.sleep(0.03)
    steps = {"pending": itertools.cycle(["kept", "rejected"]), "kept": itertools.repeat("reverted")}
    for change in varied[::2] + varied[1:8:2]:
        if verdicts := steps.get(change["verdict"]):
            decision = {"change_id": change["id"], "verdict": next(verdicts)}
            await company.admin.ok("/company/changes/decide", **decision)
    await agent.about("ana").kept(subject="proposed since")
    everything = await queue(company)

    for filters in (
        {},
        {"verdict": "rejected"},
        {"verdict": "reverted"},
        {"user_id": "ana"},
        {"kind": "skill"},
        {"project_id": "support", "agent_id": "helper"},
        {"proposed_by": agent.client.credential["id"]},
    ):
        expected = [each for each in everything if matches(each, since, **filters)]
        assert any(each["created_at_millis"] < since for each in expected)
        assert await queue(company, since_millis=since, limit=3, **filters) == expected


async def test_a_reviewer_lists_one_learners_changes_and_a_host_everyones(company, agent, varied):
    here = {"project_id": "billing", "agent_id": "clerk"}
    herself = Learning(await company.key("ana"), PRIVATE)

    for reviewer, user_id in [(agent, None), (agent.about("ana"), "ana"), (herself, "ana")]:
        for wanted in ({}, {"verdict": "pending"}, {"verdict": "kept"}):
            expected = [each for each in varied if matches(each, user_id=user_id, **here | wanted)]
            assert await reviewer.pages("/changes/query", limit=2, **wanted) == expected


async def test_what_a_crash_left_is_what_the_ledger_says_it_is(company, agent, ana, ben):
    await ana.pending(session_id="s", kind="external")
    visits = [
        await agent.about(user).pending(session_id="s", kind="external") for user in ("ben", "Zoe")
    ]
    await ben.kept(session_id="s", kind="external")
    await agent.about(None, agent_id="other").pending(kind="external")
    own = [await agent.pending(kind="external") for _ in range(3)]

    left = await agent.pages("/changes/pending", created_before_millis=LATEST, limit=2)

    assert left == [*own, *reversed(visits)]
    first = visits[0]["created_at_millis"]
    ledger = sorted(await company.rows(LEDGER), key=lambda row: (row.chain_key, row.seq))
    decided = {row.candidate_id for row in ledger if row.row_type == "verdict"}
    candidates = [row for row in ledger if row.row_type == "candidate" and row.id not in decided]
    undecided = [row for row in candidates if (row.agent_key, row.user_id) == ("clerk", None)]
    for before in (first - 1, first, own[1]["created_at_millis"]):
        rows = [row for row in undecided if row.created_at <= before]
        listed = await agent.pages("/changes/pending", created_before_millis=before)
        assert listed == [each for each in left if each["created_at_millis"] <= before]
        assert [each["id"] for each in listed] == [row.id for row in rows]


async def test_learners_are_listed_with_their_ledger_rows(company, dana, agent, ana, ben):
    await ana.kept(session_id="s")
    await ben.join("s")
    await ben.pending()
    await ana.about("ana", project_id="support").pending()
    await agent.pending(kind="external")
    await dana.ok("/tools/artifacts", scope=PRIVATE, artifact=samples.artifact())

    async def listed(**filters):
        found = await company.admin.pages("/company/learners/query", limit=1, **filters)
        return [(each["user_id"], each["project_id"], each["rows"]) for each in found]

    everyone = [("ana", "billing", 3), ("ana", "support", 1), ("ben", "billing", 2)]
    assert await listed() == [*everyone, ("dana", "billing", 1)]
    assert await listed(user_id="ana") == everyone[:2]
    assert await listed(project_id="support") == [everyone[1]]
    assert await listed(user_id="ben", project_id="billing") == [everyone[2]]
    assert await listed(user_id="ben", project_id="support") == []


async def test_agents_are_listed_once_with_their_mode(company, dana, ana, ben):
    await ana.pending()
    await ben.pending()
    await ana.about("ana", project_id="support").join("s")
    builder = SHARED | {"agent_id": "builder"}
    await dana.ok("/tools/artifacts", scope=builder, artifact=samples.artifact())

    async def listed(**filters):
        found = await company.admin.pages("/company/agents/query", limit=2, **filters)
        return [" ".join(each.values()) for each in found]

    await company.admin.ok("/company/freezes", target=learner_target("ana"), mode="off")
    assert await listed() == ["billing builder on", "billing clerk on", "support clerk on"]
    await company.admin.ok("/company/freezes", target=AGENT_TARGET, mode="off")
    assert await listed(project_id="billing") == ["billing builder on", "billing clerk off"]
    await company.admin.ok("/company/freezes", target=COMPANY_TARGET, mode="frozen")
    assert await listed() == ["billing builder frozen", "billing clerk off", "support clerk off"]
    assert await listed(project_id="support") == ["support clerk off"]
    assert await listed(project_id="bill") == []


async def test_current_memory_is_listed_with_its_owners_whatever_the_freezes(company, agent):
    fields = ("project_id", "agent_id", "user_id", "id")
    keys = list(itertools.product(("p", "q"), ("a", "b"), ("ana", "ben"), ("x", "y")))
    for project, name, user, id in reversed(keys):
        await agent.about(user, project_id=project, agent_id=name).kept(subject=id, after=[user])
    await agent.about("ana").kept(kind="skill")
    await company.admin.ok("/company/freezes", target=COMPANY_TARGET, mode="off")

    for wanted in itertools.product((None, "q"), (None, "a"), (None, "ben")):
        filters = dict(zip(fields, wanted, strict=False))
        found = await company.admin.pages(
            "/company/memory/query", table="lessons", limit=3, **filters
        )
        assert [tuple(each[name] for name in fields) for each in found] == [
            key for key in keys if all(w in (None, k) for w, k in zip(wanted, key, strict=False))
        ]
        assert all((each["body"], each["version"]) == ([each["user_id"]], 1) for each in found)


async def test_notes_are_listed_under_the_projects_and_agents_that_wrote_them(company):
    project = Shelf(await company.key("engine"))
    anas = project.but(shelf="user", user_id="ana")
    for content in ("One.", "Two.", "Three."):
        await project.save("both", content)
    await project.but(agent_id="helper").save("both", "Four.")
    await project.but(project_id="support").save("elsewhere")
    await anas.save("hers")
    await anas.save("hers-too")
    await anas.but(project_id="support", agent_id="helper").save("from-support")
    await anas.but(user_id="ben").save("his")
    await project.save("gone")
    await project.forget("gone")
    await Shelf(await company.key("asker", "memory_write")).save("elsewhere")

    for filters, names in [
        ({"agent_id": "clerk"}, "both elsewhere hers hers-too his"),
        ({"agent_id": "helper"}, "both from-support"),
        ({"agent_id": "idle"}, ""),
        ({"project_id": "support"}, "elsewhere from-support"),
        ({"project_id": "billing", "agent_id": "helper"}, "both"),
        ({"project_id": "billing", "user_id": "ana"}, "hers hers-too"),
        ({"agent_id": "clerk", "user_id": "ben"}, "his"),
        ({"user_id": "ana"}, "from-support hers hers-too"),
    ]:
        for limit in (1, 25):
            found = await company.admin.pages(
                "/company/memory/query", table="notes", limit=limit, **filters
            )
            assert [note["id"] for note in found] == names.split(), filters


async def test_a_document_names_the_change_that_last_wrote_it(company, ana):
    await ana.kept(after="first")
    last = await ana.kept(after="second")
    await ana.pending(after="third")

    (document,) = await company.admin.pages("/company/memory/query", table="lessons")

    assert document["change_id"] == last["id"]


async def test_a_cursor_holds_only_for_its_own_listing(company, ana, ben):
    for subject in "ab":
        await ana.kept(subject=subject)
    docs = succeeded(await ana.post("/docs", table="lessons", limit=1))["page"]["next_cursor"]
    changes = succeeded(await ana.post("/changes/query", limit=1))["page"]["next_cursor"]

    for answer in (
        await ana.post("/docs", table="skills", cursor=docs),
        await ben.post("/docs", table="lessons", cursor=docs),
        await ana.post("/changes/query", cursor=docs),
        await ana.post("/changes/query", cursor=changes, verdict="kept"),
        await ben.post("/changes/query", cursor=changes),
        await company.admin.post("/company/changes/query", cursor=changes),
    ):
        refused(answer, 400, "invalid_request", naming="cursor")
