"""What agent frameworks store: values, and items in conversations."""

import json
import re

from playwright.async_api import expect

from learning_ledger import Ledger
from learning_ledger.langgraph import LedgerStore
from tests.frameworks.support import framework_key
from tests.support import conversations as say
from tests.support.processes import ROOT
from tests.support.values import HOUR, Values, written

OMAR = ("users", "omar")
TERMS = {"currency": "EUR", "days": 30}
PHOTO = "data:image/png;base64," + "iVBO" * 500_000
SMALL_PAGE = 10_000


async def page_size(console):
    return len(await console.main.text_content())


async def test_the_readmes_changed_line_puts_an_agents_memory_in_the_console(
    console, company, server, monkeypatch
):
    (line,) = re.findall(r"^\+(store = .*)$", (ROOT / "README.md").read_text(), re.MULTILINE)
    assert line in (ROOT / "examples/langgraph_agent.py").read_text()
    monkeypatch.setenv("LEDGER_URL", server.url)
    monkeypatch.setenv("LEDGER_TOKEN", await framework_key(company))
    with Ledger() as ledger:
        names = {"Ledger": lambda: ledger, "LedgerStore": LedgerStore}
        exec(line, names)
        await names["store"].aput(OMAR, "terms", TERMS)
    await console.open(company.admin, "memory", person="omar", project="billing", agent="clerk")
    await expect(console.rows).to_have_text(re.compile("Value users / omar / terms.*currency: EUR"))


async def test_values_are_listed_counted_and_redacted(person, company, dana):
    omar = Values(dana, "omar")
    await omar.put("terms", TERMS, OMAR)
    await omar.put("away", {"until": "Monday"}, OMAR, ttl_millis=3 * HOUR)
    await omar.of(None).put("a/b", {"rate": 19}, ["tax", " EU"])
    await person.open(company.admin, "memory")
    await person.choose("Kind", "Values")
    await expect(person.row("away")).to_contain_text("expires in 3 hours")
    await expect(person.row("terms")).not_to_contain_text("expires")
    await expect(person.row("terms")).to_contain_text("currency: EUR\ndays: 30")
    await expect(person.row("rate: 19")).to_contain_text('Value tax / " EU" / "a/b"')
    await expect(person.row("rate: 19")).to_contain_text("The agent's own")

    await person.follow("omar", person.row("terms"))
    known = person.section("Known to").locator("[data-label=Values]")
    await expect(known).to_have_text("2")
    await person.press("Redact…", person.row("terms"))
    await expect(person.dialog).to_contain_text("Redact “users / omar / terms”?The value goes")
    await expect(person.dialog.locator('dt:text-is("Values") + dd')).to_have_text("1")
    await person.confirm("Redact for good")
    await expect(known).to_have_text("1")
    assert await omar.keys() == ["away"]


async def test_a_change_to_a_value_is_reviewed_and_rolled_back(console, company, dana):
    omar = Values(dana, "omar")
    await omar.put("terms", TERMS, OMAR)
    await company.admin.ok("/company/snapshots")
    longer = TERMS | {"days": 90}
    await omar.write(written("terms", longer, OMAR, ttl_millis=48 * HOUR), keep=False)
    await console.open(company.admin, "review", kind="value")
    await expect(console.rows.get_by_role("heading")).to_have_text("Value users / omar / terms")
    await expect(console.rows.get_by_role("deletion")).to_have_text("days: 30")
    await expect(console.rows.get_by_role("insertion")).to_have_text("days: 90")
    expiry = "Expires: 2 days after its last renewal (was: never)"
    await expect(console.rows.get_by_role("listitem")).to_have_text(expiry)
    await console.press("Keep")
    await expect(console.page.get_by_text("Kept “users / omar / terms”.")).to_be_visible()
    assert await omar.get("terms", OMAR) == longer

    await console.go("Snapshots")
    await console.use(console.button("Roll back…").first)
    await console.press("Preview")
    await expect(console.dialog.get_by_role("heading", level=3)).to_have_text(
        "users / omar / terms"
    )
    await expect(console.dialog.get_by_role("insertion")).to_have_text("days: 30")
    await console.confirm("Roll back")
    assert await omar.get("terms", OMAR) == TERMS

    await omar.write(written("terms", None, OMAR), keep=False)
    await console.go("Review")
    await expect(console.rows).to_contain_text("users / omar / terms")
    await console.press("Delete the value")
    await expect(console.rows).to_contain_text("Deleted")
    assert await omar.keys() == []


async def test_a_large_value_is_shown_in_part_until_the_whole_is_asked_for(console, company, dana):
    await Values(dana).put("report", {"text": "All is well. " * 5000 + "Except for this."})
    await console.open(company.admin)
    for path, parameters in [("memory", {}), ("review", {"verdict": "kept"})]:
        await console.visit(path, **parameters)
        await expect(console.rows).to_contain_text("All is well.")
        assert await page_size(console) < SMALL_PAGE
        await console.use(console.rows.get_by_role("button", name="Show"))
        await expect(console.rows).to_contain_text("Except for this.")


async def test_items_read_as_a_conversation_and_withdrawn_ones_are_marked(person, company, dana):
    parts = [{"type": "input_text", "text": "Look."}, {"type": "input_image", "image_url": PHOTO}]
    asked = {"role": "user", "content": parts}
    call = {"type": "function_call", "call_id": "c", "name": "find", "arguments": '{"order": 7}'}
    output = {"type": "function_call_output", "call_id": "c", "output": "Sent. " * 9000}
    thought = {"type": "reasoning", "summary": [{"text": "Hm."}], "encrypted_content": "gA" * 9000}
    chat = say.Conversation(dana)
    await chat.append(
        say.item({"role": "system", "content": "Be kind."}, "user"),
        say.item(asked, "user", "Look."),
        say.item(thought),
        say.item(call),
        say.item(output, "tool"),
        say.item({"role": "assistant", "content": "Lost."}, text="Lost."),
        started_by="omar",
    )
    await chat.withdraw(last=1)
    await person.open(
        company.admin, "conversation", project="billing", agent="clerk", thread="chat"
    )
    said = [
        "^Instructions.*nowBe kind.Raw",
        r"^omar.*nowLook.Imageimage_url: \[image/png, 1.5 MB\]Raw",
        "^Assistant.*ReasoningHm.Raw",
        "^Assistant.*Calls findorder: 7Raw",
        "^find answered.*Sent.*…Show all",
        "^Assistant.*Withdrawn .*reads it.Lost.Raw",
    ]
    await expect(person.rows).to_have_text([re.compile(each) for each in said])
    await expect(person.row("Withdrawn")).to_have_count(1)

    await person.unfold("Raw item", person.row("Look."))
    await expect(person.row("Look.")).to_contain_text('"type": "input_image"')
    assert await page_size(person) < SMALL_PAGE
    assert json.loads((await person.save("Download it whole")).read_text()) == asked


async def test_an_item_of_any_shape_is_shown(console, company, dana):
    shapes = {
        "null": None,
        "- 1": [1],
        "plain": "plain",
        "type: 5": {"type": 5},
        "Constructor": {"type": "constructor"},
        "null7": {"role": "user", "content": [None, 7]},
        "{broken": {"name": "f", "arguments": "{broken"},
        "[encoded data, 3 kB]": {"type": "compaction", "encrypted_content": "gAAA" * 1000},
    }
    speakers = ["user", "assistant", "tool", "summary"] * 2
    await say.Conversation(dana).append(*map(say.item, shapes.values(), speakers))
    await console.open(
        company.admin, "conversation", project="billing", agent="clerk", thread="chat"
    )
    await expect(console.rows).to_contain_text(list(shapes))
