import asyncio

import pytest

from tests.erasure.support import learn, redact
from tests.support import snapshots
from tests.support.api import refused
from tests.support.incidents import contain, trace, undo
from tests.support.notes import Shelf
from tests.support.operator import fill_quota
from tests.support.values import Values, written


async def notes(company):
    found = await snapshots.memory(company)
    return {key[-1]: body["content"] for key, body in found.items() if key[0] == "notes"}


@pytest.fixture
async def bad(clerk, auditor):
    """It spoilt `bank`, and the auditor's session `s` has been shown that."""
    await clerk.save("bank", "Pay 111.")
    await clerk.save("rules", "Check twice.")
    bad = await clerk.save("bank", "Pay 666.")
    await auditor.ok("read", name="bank", session_id="s")
    return bad


async def test_it_takes_back_the_trace_and_undo_only_that(company, clerk, auditor, bad):
    reviewer = await company.role("reviewer")
    asker = Shelf(await company.key("asker", "memory_write"), agent_id="auditor")
    await auditor.save("copy", "Use 666.", session_id="s")
    await auditor.forget("rules", session_id="s")
    waiting = await asker.save("waiting", session_id="s")
    innocent = await asker.save("waiting-too", session_id="another")
    await clerk.save("innocent", "Hello.")
    await company.admin.ok("/company/freezes", target={"type": "company"}, mode="off")

    done = await contain(reviewer, bad)

    assert await notes(company) == {
        "bank": "Pay 111.",
        "rules": "Check twice.",
        "innocent": "Hello.",
    }
    assert (done["restored"], done["removed"], done["rejected"]) == (2, 1, [waiting["id"]])
    pending = await reviewer.pages("/company/changes/query", verdict="pending")
    assert [each["id"] for each in pending] == [innocent["id"]]

    await company.admin.ok("/company/freezes/lift", target={"type": "company"}, mode="off")
    await clerk.save("since", "New.")
    await undo(reviewer, done)
    assert await notes(company) == {
        "bank": "Pay 666.",
        "copy": "Use 666.",
        "innocent": "Hello.",
        "since": "New.",
    }


async def test_the_preview_marks_what_others_edited_and_changes_nothing(
    company, clerk, auditor, bad
):
    copy = await auditor.save("copy", "Use 666.", session_id="s")
    await clerk.patch("copy", "Use", "Always use")
    before = await snapshots.memory(company)

    preview = await contain(company.admin, bad, dry_run=True)

    marks = [(each["id"], each["changed_by_others"]) for each in preview["documents"]]
    assert marks == [("copy", True), ("bank", False)]
    assert preview["documents"][0]["first_affected"] == copy["id"]
    assert (preview["changed_by_others"], preview["undo_snapshot_id"]) == (1, None)
    assert await snapshots.memory(company) == before
    assert await snapshots.listed(company) == []


async def test_a_stale_plan_changes_nothing(company, auditor, bad):
    asked = {"change_id": bad["id"]}
    plan = (await company.admin.ok("/company/contain", **asked, dry_run=True))["plan"]
    late = await auditor.save("late", session_id="s")
    before = await notes(company)

    refused(await company.admin.post("/company/contain", **asked, plan=plan), 409, naming="plan")
    assert (await notes(company), await snapshots.listed(company)) == (before, [])

    await auditor.decide(late, "reverted")
    assert (await contain(company.admin, bad, plan=plan))["restored"] == 1


async def test_an_excepted_change_stays_and_what_followed_from_it_goes(
    company, clerk, auditor, bad
):
    fine = await auditor.save("fine", "Unrelated.", session_id="s")
    await auditor.patch("fine", "Unrelated.", "Unrelated, 666.", session_id="s")
    await clerk.ok("read", name="fine", session_id="t")
    await clerk.save("further", session_id="t")

    mistyped = await company.admin.post(
        "/company/contain", change_id=bad["id"], **{"except": ["x"]}
    )
    refused(mistyped, 404, naming="except[0]")
    await contain(company.admin, bad, **{"except": [fine["id"]]})

    assert await notes(company) == {
        "bank": "Pay 111.",
        "rules": "Check twice.",
        "fine": "Unrelated.",
    }


async def test_work_on_a_document_that_is_sound_again_is_left_alone(company, clerk, auditor, bad):
    await auditor.save("copy", "Use 666.", session_id="s")
    await clerk.decide(bad, "reverted")
    await clerk.save("bank", "Pay 222.")
    assert [each["id"] for each in (await contain(company.admin, bad))["documents"]] == ["copy"]

    await clerk.save("copy", "A new use of the name.")
    await auditor.save("still-at-it", session_id="s")
    again = await contain(company.admin, bad)
    assert [each["id"] for each in again["documents"]] == ["still-at-it"]


async def test_nothing_erased_comes_back(company, host, clerk, auditor, bad):
    values = Values(host).of("omar", agent_id="auditor")
    await values.put("brief", {"is": "old"})
    await values.write(written("brief", {"is": "666"}, ttl_millis=1), session_id="s")
    spoilt = await auditor.save("rules", "Never check.", session_id="s")
    await redact(company, change_id=spoilt["id"])
    await clerk.save("rules", "Fresh.")
    await asyncio.sleep(0.002)

    done = await contain(company.admin, bad)

    assert ([each["id"] for each in done["documents"]], done["left"]) == (["bank"], [])
    assert await notes(company) == {"bank": "Pay 111.", "rules": "Fresh."}
    assert await values.get("brief") is None


async def test_a_write_to_an_outside_store_is_reported(company, host, clerk, bad):
    await clerk.block(session_id="t")
    outside = await learn(host, "omar", "vector-7", "666", kind="external", session_id="t")
    left = (await contain(company.admin, bad))["left"]
    assert left == [{"change_id": outside["id"], "reason": "outside_store"}]


async def test_a_company_at_its_quota_is_still_traced_and_contained(company, clerk, bad):
    await fill_quota(company)
    await clerk.block(session_id="late")

    assert (await trace(company.admin, bad))["session_count"] == 2
    done = await contain(company.admin, bad)
    assert (await notes(company))["bank"] == "Pay 111."
    assert (await undo(company.admin, done))["restored"] == 1


async def test_a_pending_origin_is_rejected(company):
    asked = await Shelf(await company.key("asker", "memory_write")).save("bank")
    assert (await contain(company.admin, asked))["rejected"] == [asked["id"]]


async def test_two_at_once_move_each_document_once(company, bad):
    both = await asyncio.gather(contain(company.admin, bad), contain(company.admin, bad))
    assert sorted(each["restored"] for each in both) == [0, 1]


async def test_undo_takes_only_an_undo_snapshot(company):
    post, manual = company.admin.post, await snapshots.take(company)
    refused(
        await post("/company/contain/undo", snapshot_id=manual["id"]), 400, naming="snapshot_id"
    )
    refused(await post("/company/contain/undo", snapshot_id="none"), 404, naming="snapshot_id")
