"""Trace, contain and undo over documents whose past retention or a redaction has taken."""

import pytest

from tests.erasure.support import redact
from tests.incidents.test_contain import notes
from tests.retention.support import DAY
from tests.support.incidents import contain, trace, undo
from tests.support.retention import rule, run, stores

LONG_AGO = 40 * DAY


@pytest.fixture
async def age(company):
    async def age():
        assert any((await run(company, rule("history")))["erased"].values())

    return age


def followers(found):
    return [change["name"] for change in found["changes"]]


async def test_a_document_whose_earlier_body_is_gone_is_left_and_reported(
    company, clerk, auditor, earlier, age
):
    with earlier(LONG_AGO):
        await clerk.save("bank", "Pay 111.")
        bad = await clerk.save("bank", "Pay 666.")
        await clerk.patch("bank", "666.", "666. By Friday.")
    await auditor.ok("read", name="bank", session_id="s")
    await auditor.save("copy", "Use 666.", session_id="s")
    await auditor.patch("bank", "Friday", "Monday", session_id="s")
    await age()

    assert followers(await trace(company.admin, bad)) == ["copy", "bank"]
    done = await contain(company.admin, bad)

    assert done["left"] == [{"change_id": bad["id"], "reason": "history_erased"}]
    assert await notes(company) == {"bank": "Pay 666. By Monday."}


async def test_a_deletion_that_cannot_be_taken_back_is_reported(company, clerk, earlier, age):
    with earlier(LONG_AGO):
        await clerk.save("rules", "Check twice.")
        bad = await clerk.forget("rules")
    await age()

    done = await contain(company.admin, bad)

    assert done["left"] == [{"change_id": bad["id"], "reason": "history_erased"}]


async def test_a_document_that_the_bad_change_made_is_removed_as_often_as_it_is_put_back(
    company, clerk, earlier, age
):
    with earlier(LONG_AGO):
        bad = await clerk.save("bank", "Pay 666.")
    await age()

    for _ in range(2):
        done = await contain(company.admin, bad)
        assert (done["removed"], done["left"], await notes(company)) == (1, [], {})
        await undo(company.admin, done)
        assert await notes(company) == {"bank": "Pay 666."}


async def test_a_later_use_of_the_name_is_left_alone(company, clerk, auditor, earlier, age):
    with earlier(LONG_AGO):
        bad = await clerk.save("bank", "Pay 666.")
        await clerk.forget("bank")
        await clerk.save("bank", "Pay 222.")
    await auditor.ok("read", name="bank", session_id="s")
    await auditor.save("copy", "Use 222.", session_id="s")
    await age()

    done = await contain(company.admin, bad)

    assert (done["documents"], done["left"]) == ([], [])


async def test_a_revert_still_ends_the_matter(company, clerk, auditor, earlier, age):
    with earlier(LONG_AGO):
        await clerk.save("bank", "Pay 111.")
        bad = await clerk.save("bank", "Pay 666.")
        await clerk.decide(bad, "reverted")
    await auditor.ok("read", name="bank", session_id="s")
    await auditor.save("copy", "Use 111.", session_id="s")
    await age()

    done = await contain(company.admin, bad)

    assert (done["documents"], done["left"]) == ([], [])


async def test_a_new_change_to_an_old_document_is_taken_back(company, clerk, earlier, age):
    with earlier(LONG_AGO):
        await clerk.save("bank", "Pay 111.")
    bad = await clerk.save("bank", "Pay 666.")
    await age()

    await contain(company.admin, bad)

    assert await notes(company) == {"bank": "Pay 111."}


async def test_undo_leaves_a_document_whose_contained_body_is_gone(company, clerk, earlier, age):
    with earlier(LONG_AGO):
        await clerk.save("bank", "Pay 111.")
        done = await contain(company.admin, await clerk.save("bank", "Pay 666."))
    await age()

    undone = await undo(company.admin, done)

    assert (undone["left_alone"], await notes(company)) == (1, {"bank": "Pay 111."})


async def test_neither_contain_nor_undo_brings_back_a_redacted_text(company, clerk):
    await clerk.save("bank", "Pay 111, PIN tangerine.")
    bad = await clerk.save("bank", "Pay 666, PIN persimmon.")

    await redact(company, text="tangerine")
    done = await contain(company.admin, bad)
    assert (await notes(company))["bank"].startswith("Pay 111")
    await redact(company, text="persimmon")
    await undo(company.admin, done)
    assert (await notes(company))["bank"].startswith("Pay 666")

    assert [text for text in ("tangerine", "persimmon") if await stores(company, text)] == []


async def test_undo_does_not_bring_back_a_redacted_document(company, clerk):
    bad = await clerk.save("bank", "Pay persimmon.")
    done = await contain(company.admin, bad)
    await redact(company, change_id=bad["id"])

    await undo(company.admin, done)

    assert not await stores(company, "persimmon")
