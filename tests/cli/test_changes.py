"""`change`, `memory`, `freeze`, `snapshot` and `checkpoint`."""

import re

import pytest

from app.audit.verifying import verify_company
from app.cli.remote.outline import difference
from tests.cli.support import at_terminal, lines, output, rows
from tests.support.api import SHARED, refused
from tests.support.learners import Learning
from tests.support.notes import Shelf
from tests.support.processes import failed, printed


@pytest.fixture
def erin(dana):
    return Learning(dana, SHARED, "erin")


async def test_changes_are_listed_kept_reverted_and_rejected(run, erin, monkeypatch):
    monkeypatch.setattr("app.cli.remote.changes.LARGEST_PAGE", 1)
    first = await erin.pending(subject="first", after=2**64 - 1)
    second = await erin.about("omar").pending(subject="second")
    assert [row[0] for row in rows(await run("change", "list"))] == [second["id"], first["id"]]
    (listed,) = lines(await run("change", "list", "--user", "erin", "--json"))
    assert listed == first | {"if_kept": listed["if_kept"]}

    assert output(await run("change", "keep", first["id"])).endswith("lesson first is kept.\n")
    assert rows(await run("memory", "lessons")) == [
        ["first", "billing", "clerk", "erin", "1", "18446744073709551615"]
    ]
    output(await run("change", "revert", first["id"]))
    assert await erin.docs() == {}

    answer = printed(await run("change", "reject", second["id"], "--reason", "No.", "--json"))
    assert answer["change"]["history"][-1]["reason"] == "No."
    assert rows(await run("change", "list", "--verdict", "pending")) == []
    failed(await run("change", "keep", second["id"]), "rejected")


async def test_a_diff_marks_what_a_change_takes_and_adds(run, erin):
    await erin.kept(after={"currency": "USD", "round": 2})
    await erin.pending(after={"currency": "EUR", "round": 2})
    shown = output(await run("change", "list", "--verdict", "pending", "--diff"))
    assert '\n- currency: "USD"\n+ currency: "EUR"\n  round: 2\n' in shown


@pytest.mark.parametrize(
    ("before", "after"),
    [(1, "1"), (1, 1.0), (1, True), ("a", "a\n"), ([], {}), ([[1], [2]], [[1, 2]]), ([1], 1)],
)
def test_no_difference_is_invisible(before, after):
    assert {line[0] for line in difference({"x": before}, {"x": after})} & {"+", "-"}


async def test_a_review_offers_no_keep_for_a_superseded_change_and_stops_on_quit(variables, erin):
    changes = [await erin.pending(subject=name) for name in ("f", "e", "d", "a", "a")]
    with at_terminal(variables, "change", "review") as terminal:
        terminal.answer("\n[k]eep, [r]eject, [s]kip or [q]uit: ", "keep\n")
        terminal.answer("\n[r]eject, [s]kip or [q]uit: ", "k\n")
        for answer in ("r", "what", "s", "q"):
            terminal.answer("[q]uit: ", answer + "\n")
        assert terminal.finish() == 0
    assert "It cannot be kept now: " in terminal.screen
    assert terminal.screen.endswith("1 kept, 1 rejected, 1 skipped.\n")
    verdicts = [(await erin.read(change))["verdict"] for change in reversed(changes)]
    assert verdicts == ["kept", "rejected", "pending", "pending", "pending"]


async def test_a_review_shows_what_a_keep_stores_and_keeps_nothing_else(variables, company):
    shelf, asker = Shelf(await company.key()), Shelf(await company.key("asker", "memory_write"))
    await shelf.save("old", "Out of date.")
    await asker.forget("old")
    await shelf.save("close", "Monday, in euros.")
    await asker.patch("close", "Monday", "Friday")
    await shelf.save("close", "Monday, in dollars.")

    with at_terminal(variables, "change", "review") as terminal:
        terminal.answer('+ content: "Friday, in dollars."', "")
        await shelf.save("close", "Monday, in yen.")
        terminal.answer("", "k\n")
        terminal.answer("[d]elete, [r]eject, [s]kip or [q]uit: ", "k\nd\n")
        assert terminal.finish() == 0

    assert "request to delete the note old (pending)" in terminal.screen
    assert terminal.screen.endswith("1 refused, 1 deleted.\n")
    assert (await shelf.read("close"))["content"] == "Monday, in yen."
    refused(await shelf.post("read", name="old"), 404)


async def test_keeping_a_request_to_delete_says_that_it_deleted(run, erin):
    await erin.kept()
    change = await erin.pending(after=None)
    assert "lesson currency was deleted" in output(await run("change", "keep", change["id"]))


async def test_redacting_needs_a_yes(run, erin):
    change = await erin.kept()
    assert printed(await run("change", "redact", change["id"], "--dry-run"))["receipt"]["dry_run"]
    assert (await run("change", "redact", change["id"])).returncode == 1
    assert await erin.docs() != {}
    output(await run("change", "redact", change["id"], "--yes"))
    assert await erin.docs() == {}


@pytest.mark.parametrize(
    "target", ["--company", "--agent clerk --off", "--project billing --agent clerk --user erin"]
)
async def test_a_freeze_is_set_listed_and_lifted(run, erin, target):
    await erin.kept()
    output(await run("freeze", "set", *target.split(), "--reason", "Under review."))
    refused(await erin.propose(), 409, "learning_frozen")
    ((_, mode, _, _, reason),) = rows(await run("freeze", "list"))
    assert (mode, reason) == ("off" if "--off" in target else "frozen", "Under review.")
    assert rows(await run("agents")) == [["billing", "clerk", "on" if "--user" in target else mode]]

    output(await run("freeze", "lift", *target.split()))
    await erin.pending()
    failed(await run("freeze", "lift", *target.split()), "freeze list", code=5)


async def test_a_mistyped_name_fails_and_an_unknown_one_needs_a_yes(run, erin):
    await erin.kept()
    snapshot = output(await run("snapshot", "take")).strip()
    rollback = ("snapshot", "rollback", snapshot)
    for command in (("freeze", "set"), ("freeze", "lift"), rollback):
        failed(await run(*command, "--agent", "Clerk", "--yes"), 'the agent "clerk"')
    for command in (("freeze", "set"), rollback):
        asked = await run(*command, "--agent", "nobody")
        assert (asked.returncode, "does not know" in asked.stderr) == (1, True)
    assert rows(await run("freeze", "list")) == []

    output(await run(*rollback, "--agent", "Clerk", "--exact", "--yes"))
    output(await run("freeze", "set", "--agent", "Clerk", "--exact"))
    output(await run("freeze", "set", "--agent", "nobody", "--yes"))
    assert [row[0] for row in rows(await run("freeze", "list"))] == ["agent Clerk", "agent nobody"]


async def test_a_lift_does_not_take_a_later_freeze_unseen(run):
    output(await run("freeze", "set", "--company", "--reason", "Mine."))
    ((*_, seen, _),) = rows(await run("freeze", "list"))
    output(await run("freeze", "set", "--company", "--reason", "Theirs."))

    failed(await run("freeze", "lift", "--company", "--id", seen), "set again")
    asked = await run("freeze", "lift", "--company")
    assert (asked.returncode, "Theirs." in asked.stderr) == (1, True)

    ((*_, newest, reasons),) = rows(await run("freeze", "list"))
    assert reasons == "Theirs. / Mine."
    output(await run("freeze", "lift", "--company", "--id", newest))


@pytest.mark.parametrize(
    "target", ["", "--user erin", "--agent a --project p", "--company --agent a"]
)
async def test_an_unclear_target_freezes_nothing(run, target):
    failed(await run("freeze", "set", *target.split()), "--company")
    assert rows(await run("freeze", "list")) == []


async def test_a_rollback_is_previewed_done_and_undone(run, erin):
    await erin.kept(after="good")
    snapshot = output(await run("snapshot", "take", "--label", "Before")).strip()
    assert [row[0::3] for row in rows(await run("snapshot", "list"))] == [[snapshot, "Before"]]
    await erin.kept(after="bad")
    await erin.about("omar").kept(after="his own")

    preview = await run("snapshot", "rollback", snapshot, "--dry-run")
    assert "restores 1 document and removes 1." in preview.stderr
    assert "restored  lessons  currency  (billing, clerk, erin)" in preview.stderr
    assert (await run("snapshot", "rollback", snapshot)).returncode == 1
    assert (await erin.docs())["currency"][0] == "bad"

    done = output(await run("snapshot", "rollback", snapshot, "--user", "erin", "--yes"))
    assert (await erin.docs())["currency"][0] == "good"
    assert await erin.about("omar").docs() != {}
    output(await run("snapshot", "rollback", re.search(r"back to (\S+)\.", done)[1], "--yes"))
    assert (await erin.docs())["currency"][0] == "bad"


async def test_a_rollback_does_no_more_than_was_agreed_to(run, variables, erin):
    snapshot = output(await run("snapshot", "take")).strip()
    await erin.kept(subject="shown")
    with at_terminal(variables, "snapshot", "rollback", snapshot) as terminal:
        terminal.answer("Roll back?", "")
        await erin.kept(subject="unseen")
        terminal.answer("", "y\n")
        assert terminal.finish() == 1
    assert set(await erin.docs()) == {"shown", "unseen"}


async def test_a_preview_warns_of_what_another_agent_would_lose(run, company):
    shelf = Shelf(await company.key())
    snapshot = output(await run("snapshot", "take")).strip()
    await shelf.save("month-end", "The third day.")
    await shelf.but(agent_id="auditor").save("month-end", "The second day.")

    whole = await run("snapshot", "rollback", snapshot, "--dry-run")
    part = await run("snapshot", "rollback", snapshot, "--agent", "clerk", "--dry-run")
    assert "loses that change" not in whole.stderr
    assert "loses that change" in part.stderr


async def test_a_printed_checkpoint_verifies(run, company):
    assert (await verify_company(company.store, output(await run("checkpoint")))).ok
