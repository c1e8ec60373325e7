"""Notes under review, freezes, rollback, export, forgetting and redaction."""

import json
import uuid

from app.demo import notes as demo_notes
from app.memory.documents import DOCUMENTS
from tests.erasure.support import export, files_holding, forget, redact, retained, tables_holding
from tests.support.api import PRIVATE, SHARED, refused, succeeded
from tests.support.learners import AGENT_TARGET, Learning, learner_target
from tests.support.notes import Shelf
from tests.support.snapshots import memory, roll_back, take, undo


async def queue(company, **filters):
    changes = await company.admin.pages("/company/changes/query", kind="note", **filters)
    return [change["subject"] for change in changes]


async def test_the_queue_selects_by_the_project_and_agent_that_asked(company, asking, dana):
    await asking.save("ours")
    mine = await asking.but(shelf="user").save("mine")
    await asking.but(shelf="user", project_id="support", agent_id="helper").save("elsewhere")

    assert await queue(company, verdict="pending") == ["elsewhere", "mine", "ours"]
    assert await queue(company, project_id="billing") == ["mine", "ours"]
    assert await queue(company, agent_id="helper") == ["elsewhere"]
    assert await queue(company, user_id="dana") == ["elsewhere", "mine"]
    reviewable = await dana.pages("/learners/changes/query", scope=PRIVATE)
    assert [change["subject"] for change in reviewable] == ["mine", "ours"]

    await company.admin.ok("/company/changes/decide", change_id=mine["id"], verdict="kept")
    (listed,) = await company.admin.pages("/company/memory/query", table="notes")
    assert (listed["id"], listed["user_id"]) == ("mine", "dana")


async def test_a_reviewer_who_hosts_nobody_lists_just_what_they_may_decide(company, asking, dana):
    for name in ("a", "b", "c"):
        await asking.save(f"ours-{name}")
        await asking.but(shelf="user").save(f"mine-{name}")
    await asking.but(agent_id="auditor").save("another-agents")
    await Shelf(dana, "user", user_id="erin").save("erins")
    await Learning(dana, SHARED).pending(kind="external")

    for grants, shelves in [([PRIVATE, SHARED], ["mine", "ours"]), ([PRIVATE], ["mine"])]:
        reviewer = await company.key("dana", "memory_review", grants=grants)
        listed = await reviewer.pages("/learners/changes/query", scope=PRIVATE, limit=2)
        assert [each["subject"] for each in listed] == [f"{s}-{n}" for n in "cba" for s in shelves]
        for change in listed:
            succeeded(await Shelf(reviewer, change["shelf"]).decide(change, "rejected"))


async def test_off_goes_by_the_requests_project_and_agent(company, own, project):
    await own.save("mine", "A word.")
    await project.save("ours", "A word.")

    await company.admin.ok("/company/freezes", target=learner_target("dana"), mode="off")
    assert await project.search("word") == ["ours"]
    refused(await own.post("read", name="mine"), 404)
    assert await own.but(project_id="support").search("word") == ["mine"]

    await company.admin.ok("/company/freezes", target=AGENT_TARGET, mode="off")
    block = await project.block()
    assert (block["shown"], block["omitted"]) == ([], 0)
    assert await project.but(agent_id="auditor").search("word") == ["mine", "ours"]


async def test_a_frozen_agents_change_is_not_kept_through_another_agent(company, asking, project):
    change = await asking.save("plan")
    await company.admin.ok("/company/freezes", target=AGENT_TARGET, mode="frozen")

    refused(await project.but(agent_id="auditor").decide(change, "kept"), 409, "learning_frozen")


async def test_a_rollback_restores_notes_and_their_index(company, own, project):
    await own.save("patched", "Old words.", meta={"description": "Kept"})
    await project.save("forgotten", "Old words.")
    snapshot, before, block = await take(company), await memory(company), await project.block()
    await own.patch("patched", "Old", "New")
    await project.forget("forgotten")
    await project.save("added", "New words.")
    await project.but(agent_id="auditor").save("others", "New words.")
    after = await memory(company)

    rollback = await roll_back(company, snapshot, agent_id="clerk")
    assert (rollback["restored"], rollback["removed"]) == (2, 1)
    assert await project.search("new") == ["others"]
    assert set(await project.search("old")) == {"patched", "forgotten"}
    await undo(company, rollback)
    assert await memory(company) == after

    await roll_back(company, snapshot)
    assert (await memory(company), await project.block()) == (before, block)


async def test_only_a_forget_of_every_project_takes_the_user_shelf(company, own, project):
    await own.save("mine", "Private words.")
    shared = await project.save("ours", "Shared words.")
    erin = Shelf(await company.key("erin"), "user")
    await erin.save("mine", "Other words.")
    lines, counts = await export(company, "dana")
    exported = json.dumps([line for line in lines if line["table"] == "notes"])
    assert counts["notes"] == 1
    assert "Private words." in exported

    assert (await forget(company, "dana", "billing"))["deleted"]["notes"] == 0
    refused(await own.post("save", name="new", content="Text."), 410, "user_forgotten")
    refused(await own.post("read", name="mine"), 404)
    assert await own.search("words") == ["ours"]
    assert "mine" not in (await own.block())["text"]
    assert await own.but(project_id="support").search("private") == ["mine"]

    receipt = await forget(company, "dana")
    assert receipt["deleted"]["notes"] == 1
    assert retained(receipt, "project_notes")["ids"] == [shared["id"]]
    hosted = erin.but(user_id="dana", project_id="support")
    assert await hosted.search("words") == []
    refused(await hosted.post("save", name="new", content="Text."), 410, "user_forgotten")
    assert await erin.search("words") == ["mine", "ours"]


async def test_an_emptied_shelf_leaves_no_total_after_a_forget(company, own):
    await own.save("tea")
    await own.forget("tea")

    await forget(company, "dana")

    assert (await company.dump())["search_sizes"] == []


async def test_a_redacted_password_is_nowhere_and_stays_away(running, company, asking, project):
    password = f"pass{uuid.uuid4().hex}"
    first = await project.save("tea", f"Use {password}.", request_id="turn-1")
    snapshot = await take(company)
    await project.save("tea", f"Or {password}.", meta={"description": password})
    pending = await asking.patch("tea", password, f"{password}2")
    assert await tables_holding(running, company, password) >= {
        "search_postings",
        "search_vocabulary",
    }

    await redact(company, change_id=first["id"])
    await roll_back(company, snapshot)

    assert await tables_holding(running, company, password) == set()
    assert files_holding(running.deployment, password) == set()
    refused(await project.decide(pending, "kept"), 409, naming="redacted")
    retry = {"name": "tea", "content": f"Use {password}.", "request_id": "turn-1"}
    refused(await project.post("save", **retry), 409, "idempotency_conflict")
    await project.save("tea", "Ask the vault.", if_hash="")


async def test_an_altered_note_is_never_served(company, project):
    await project.save("bank", "Pay account 1234.")
    (row,) = await company.rows(DOCUMENTS)

    await company.alter(DOCUMENTS, row, body=row.body.replace(b"1234", b"6666"))

    for verb, members in [("read", {"name": "bank"}), ("search", {"query": "pay"}), ("block", {})]:
        refused(await project.post(verb, **members), 500, "storage_inconsistency")
    assert any("`documents`" in each.reason for each in (await company.verify()).problems)


async def test_the_demo_has_notes_and_one_awaits_approval(company, project):
    await demo_notes.fill(company.admin.ledger)

    assert {each["shelf"] for each in (await project.block())["shown"]} == {"user", "project"}
    (pending,) = await company.admin.pages("/company/changes/query", verdict="pending")
    succeeded(await project.decide(pending, "kept"))
