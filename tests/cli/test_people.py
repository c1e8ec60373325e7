"""`people`, `export` and `forget`."""

import pytest

from tests.cli.support import at_terminal, lines, rows
from tests.support.api import SHARED, refused
from tests.support.learners import Learning
from tests.support.processes import failed, printed


@pytest.fixture
async def erin(dana):
    erin = Learning(dana, SHARED, "erin")
    await erin.kept(after={"account": 2**63 + 1, "note": "one\u2028line"})
    return erin


async def test_a_person_is_listed_and_exported_as_the_api_gives_them(run, company, erin):
    assert [row[:3] for row in rows(await run("people"))] == [["erin", "billing", "clerk"]]
    direct = await company.admin.post("/company/learners/export", user_id="erin", project_id=None)
    exported = await run("export", "erin")
    assert exported.stdout == direct.text
    assert str(2**63 + 1) in exported.stdout
    assert not any(lines(await run("export", "erin", "--project", "other"))[-1]["counts"].values())


async def test_a_dry_run_prints_the_plan_and_changes_nothing(run, company, erin):
    before = await company.dump()
    result = await run("forget", "erin", "--dry-run", "--yes")
    assert printed(result)["receipt"]["deleted"]["lessons"] == 1
    assert "1  lessons\n" in result.stderr
    assert "nothing was changed" in result.stderr
    assert await company.dump() == before


async def test_without_a_terminal_only_the_flag_says_yes(run, erin):
    result = await run("forget", "erin", stdin=b"y\n")
    assert (result.returncode, result.stdout) == (1, "")
    assert "--yes" in result.stderr.splitlines()[-1]
    assert await erin.docs() != {}

    receipt = printed(await run("forget", "erin", "--yes"))["receipt"]
    assert (receipt["dry_run"], receipt["deleted"]["lessons"]) == (False, 1)
    refused(await erin.propose(), 410)


async def test_a_forget_in_one_project_leaves_the_others(run, erin):
    elsewhere = erin.about("erin", project_id="support")
    await elsewhere.kept()
    failed(await run("forget", "erin", "--project", "", "--yes"), "project_id")
    printed(await run("forget", "erin", "--project", "support", "--yes"))
    assert (await elsewhere.docs(), len(await erin.docs())) == ({}, 1)


@pytest.mark.parametrize("command", [("export",), ("forget", "--yes")])
async def test_a_mistyped_name_is_a_failure_that_names_the_known_one(run, erin, command):
    failed(await run(*command, "Erin"), '"erin"')
    failed(await run(*command, "erin", "--project", "Billing"), '"billing"')

    exactly = await run(*command, "Erin", "--exact")

    assert (exactly.returncode, "knows no such person" in exactly.stderr) == (0, True)
    assert await erin.docs() != {}


async def test_what_arrives_while_the_question_is_open_is_not_erased_unseen(variables, erin):
    with at_terminal(variables, "forget", "erin") as terminal:
        terminal.answer("[y/N]: ", "")
        await erin.kept(subject="meanwhile")
        terminal.answer("", "y\n")
        assert terminal.finish() == 1
    assert "nothing was changed" in terminal.screen
    assert "/api/v1/company/learners/forget with no `plan`" in terminal.screen
    assert len(await erin.docs()) == 2


@pytest.mark.parametrize(
    ("keys", "code"), [("y\n", 0), ("\n", 1), ("\x03", 1)], ids=["yes", "enter", "ctrl-c"]
)
async def test_on_a_terminal_it_shows_the_plan_and_then_asks(variables, erin, keys, code):
    with at_terminal(variables, "forget", "erin") as terminal:
        terminal.answer("forget erin in every project? [y/N]: ", keys)
        assert "1  lessons\n" in terminal.screen
        assert terminal.finish() == code
    assert "Traceback" not in terminal.screen
    assert (await erin.docs() == {}) == (code == 0)
