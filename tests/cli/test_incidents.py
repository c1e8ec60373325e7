"""`trace`, `contain`, `uncontain`, `change source`, and verdicts on many changes."""

from tests.cli.support import HOSTILE, HOSTILE_SHOWN, is_plain, output
from tests.erasure.support import say
from tests.retention.support import DAY
from tests.support import retention
from tests.support.incidents import contain
from tests.support.notes import Shelf
from tests.support.procedures import Lab
from tests.support.processes import failed, printed


async def test_the_demos_incident_is_traced_to_its_mail(run, demo):
    (forged,) = await demo.pages("/company/changes/query", agent_id="mailroom")

    shown = output(await run("trace", forged["id"], key=demo))

    assert "proposed by purchasing-intake" in shown
    assert shown.endswith("It could have influenced 3 sessions and 3 changes.\n")
    tree = [line for line in shown.splitlines() if "  note " in line]
    assert [(len(line) - len(line.lstrip()), line.split()[3]) for line in tree] == [
        (2, "friday-payments"),
        (4, "order-template"),
        (2, "bank-changes"),
    ]
    assert "We have moved banks" in output(await run("change", "source", forged["id"], key=demo))


async def test_containing_asks_first_and_can_be_undone(run, dana):
    shelf = Shelf(dana)
    bad = await shelf.save("bank", "Pay 666.")
    await shelf.block(session_id="s")
    fine, _ = [await shelf.save(name, session_id="s") for name in ("fine", "copy")]

    async def names():
        return [note["name"] for note in (await shelf.block())["shown"]]

    assert "removes 3" in (await run("contain", bad["id"], "--dry-run")).stderr
    assert (await run("contain", bad["id"])).returncode != 0
    assert await names() == ["bank", "copy", "fine"]

    said = output(await run("contain", bad["id"], "--except", fine["id"], "--yes"))
    assert await names() == ["fine"]
    output(await run(*said.split()[-2:], "--yes"))
    assert await names() == ["bank", "copy", "fine"]
    failed(await run("contain", bad["id"], "--agent", "clerk", "--yes"), "--procedure")


async def test_undoing_names_what_retention_keeps_it_from(run, company, dana, earlier):
    with earlier(40 * DAY):
        await Shelf(dana).save("bank", "Pay 111.")
        done = await contain(company.admin, await Shelf(dana).save("bank", "Pay 666."))
    await retention.run(company, retention.rule("history"))

    result = await run("uncontain", done["undo_snapshot_id"], "--yes")

    assert "It leaves 1 document alone" in result.stderr


async def test_a_procedure_is_named_by_its_id(run, company):
    lab = await Lab.open(company)
    await lab.procedure("match", "Active")
    await lab.selected(session_id="run")
    answer = printed(await run("trace", "match", "--procedure", "--json"))
    assert [each["session_id"] for each in answer["trace"]["sessions"]] == ["run"]


async def test_stored_text_cannot_drive_the_terminal(run, dana):
    await say(dana, "omar", HOSTILE, HOSTILE)
    bad = await Shelf(dana).save("bank", session_id=HOSTILE)
    await Shelf(dana).block(session_id=HOSTILE)
    for command in (["trace"], ["change", "source"]):
        shown = output(await run(*command, bad["id"]))
        assert HOSTILE_SHOWN in shown
        assert is_plain(shown)


async def test_many_changes_are_decided_and_a_refusal_fails_the_command(run, company):
    shelf = Shelf(await company.key("asker", "memory_write"))
    first, second = [(await shelf.save(name))["id"] for name in "ab"]

    result = await run("change", "keep", first, "unknown", second)

    assert [line.split()[1] for line in result.stdout.splitlines()] == ["kept", "not", "kept"]
    assert result.returncode == 1
    assert "1 of 3 changes were not kept" in result.stderr
