"""Changes to documents that no learner route proposes: shelves of notes, patches and moves."""

import uuid

import orjson
import pytest

from app.core.errors import InvalidState
from app.memory import changes
from app.memory.documents import DocumentKey, KeepRule
from app.memory.tables import present
from app.store import Chain, Learner
from app.wiring import SCHEMA
from tests.support.api import PRIVATE, refused
from tests.support.learners import AGENT_TARGET, Learning, learner_target

USER_SHELF = Learner("", "", "dana")
PROJECT_SHELF = Learner("billing", "", None)


def note(content):
    return {"content": content, "meta": {}}


async def propose_note(company, shelf, after=None, patch=None):
    request_id = uuid.uuid4().hex
    proposal = changes.Proposal(
        chain=Chain.of_learner(shelf),
        project_id="billing",
        agent_id="clerk",
        request_id=request_id,
        request_digest=request_id,
        kind="note",
        subject="style",
        after=after,
        patch=patch,
    )
    async with company.store.write("proposer", proposal.chain) as write:
        return present(await changes.propose(write, proposal)).model_dump()


async def notes(company):
    found = await company.admin.pages("/company/memory/query", table="notes", limit=1)
    return [(each["project_id"], each["agent_id"], each["user_id"], each["body"]) for each in found]


async def test_a_note_is_reviewed_under_its_proposer_and_lies_on_its_shelf(company, own, agent):
    mine = await propose_note(company, USER_SHELF, note("mine"))
    ours = await propose_note(company, PROJECT_SHELF, note("ours"))

    assert (mine["shelf"], ours["shelf"]) == ("user", "project")
    assert await own.pages("/changes/query") == [ours, mine]
    assert await agent.pages("/changes/query") == [ours, mine]
    assert await agent.pages("/changes/pending", created_before_millis=2**62) == []
    refused(await own.decide(ours, "kept"), 404)
    await own.decided(mine, "kept")
    await agent.decided(ours, "kept")

    assert await notes(company) == [
        (None, None, "dana", note("mine")),
        ("billing", None, None, note("ours")),
    ]
    assert await company.admin.pages("/company/agents/query", limit=1) == [
        {"project_id": "billing", "agent_id": "clerk", "mode": "on"}
    ]
    await own.join("s")
    assert await company.admin.pages("/company/learners/query", user_id="dana", limit=1) == [
        {"project_id": None, "agent_id": None, "user_id": "dana", "rows": 2},
        {"project_id": "billing", "agent_id": "clerk", "user_id": "dana", "rows": 1},
    ]


async def test_a_key_held_to_a_mission_does_not_reach_notes(company):
    change = await propose_note(company, USER_SHELF, note("mine"))
    scope = PRIVATE | {"mission_id": "audit"}
    held = Learning(await company.key("dana", grants=[scope]), scope)
    lesson = await held.pending()

    assert await held.pages("/changes/query") == [lesson]
    refused(await held.decide(change, "kept"), 404)


async def test_the_proposers_freeze_covers_a_note(company, own):
    change = await propose_note(company, USER_SHELF, note("mine"))
    await company.admin.ok("/company/freezes", target=learner_target("dana"), mode="frozen")

    refused(await own.decide(change, "kept"), 409, "learning_frozen")
    by_admin = await company.admin.post(
        "/company/changes/decide", change_id=change["id"], verdict="kept"
    )
    refused(by_admin, 409, "learning_frozen")


@pytest.fixture
def appending_rule(monkeypatch):
    async def rule(reader, key, current, after, patch):
        if patch is None:
            return after
        if current is None:
            raise InvalidState("there is nothing to patch")
        return note(orjson.loads(current.body)["content"] + patch)

    monkeypatch.setattr(SCHEMA, "declarations", (KeepRule("notes", rule), *SCHEMA.declarations))
    monkeypatch.setattr(SCHEMA, "_declared", {})


@pytest.mark.usefixtures("appending_rule")
async def test_a_patch_is_applied_to_the_document_as_it_stands_when_kept(company, own):
    first, second = [await propose_note(company, USER_SHELF, patch=text) for text in "bc"]
    refused(await own.decide(first, "kept"), 409, naming="nothing to patch")
    await own.decided(await propose_note(company, USER_SHELF, note("a")), "kept")

    await own.decided(second, "kept")
    kept = await own.decided(first, "kept")

    assert (kept["before"], kept["after"], kept["base_version"]) == (note("ac"), note("acb"), 2)
    await own.decided(first, "reverted")
    assert await notes(company) == [(None, None, "dana", note("ac"))]


async def test_a_move_is_a_kept_change_that_passes_a_freeze_and_can_be_reverted(company, own):
    await own.kept(after="now")
    await company.admin.ok("/company/freezes", target=AGENT_TARGET, mode="frozen")
    key = DocumentKey(Learner("billing", "clerk", "dana"), "lessons", "currency")

    async with company.store.write_alone("mover") as write:
        for body in (None, "then"):
            await changes.move(write, key, body, project_id="billing", agent_id="clerk", reason="r")

    made, deleted, _ = await own.pages("/changes/query", verdict="kept")
    assert [(each["before"], each["after"]) for each in (deleted, made)] == [
        ("now", None),
        (None, "then"),
    ]
    assert await own.docs() == {"currency": ("then", 1)}
    await own.decided(made, "reverted")
    assert await own.docs() == {}
