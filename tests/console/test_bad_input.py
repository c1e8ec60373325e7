"""Whatever was stored is shown as it is."""

import json

from playwright.async_api import expect

from tests.support import conversations as say
from tests.support import development, experiences, samples
from tests.support.api import SHARED
from tests.support.learners import Learning, learner_target
from tests.support.notes import Shelf
from tests.support.procedures import QUICK, Lab
from tests.support.values import Values

MARKUP = """"'><img src=x onerror=alert(1)>&amp;#?%"""
LONG = MARKUP + "W" * 150
PAST_DOUBLES = 2**53 + 1


async def write_everywhere(company, text):
    """A resource of each kind, and each sort of memory, with the text in every free field."""
    scope = SHARED | {"project_id": text, "agent_id": text}
    key = await company.key(text)
    await key.ok("/learning/policies", id=text, definition=samples.policy(**QUICK))
    await key.ok(
        "/learning/contexts", id=text, context=samples.context(task=text, tools={text: text})
    )
    await key.ok("/tools/executors", profile=samples.profile(id=text, subject_id=text))
    artifact = samples.artifact(id=text, entrypoint=text, source=text, source_refs=[text])
    await key.ok("/tools/artifacts", scope=scope, artifact=artifact)
    asked = await development.open_request(key, text, scope=scope, executor_id=text, objective=text)
    await development.command(key, asked, development.cancellation(text), scope=scope)
    event = await experiences.reported(key, text, scope=scope, context_id=text, event_id=text)
    terms = {"id": text, "policy_id": text, "context_id": text, "instructions": text}
    assert (await Lab(key, scope).try_strategy(event, preconditions=[text], **terms)).is_success

    await company.admin.ok("/company/snapshots", label=text)
    learner = Learning(key, scope, text)
    await learner.kept(subject=text, after={text: text}, reason=text, evidence=[text])
    await Shelf(key, "user", text, text, text).save("note", text)
    turn = [say.user(text), say.calls(text, tool=text), say.result(text, text, tool=text)]
    turn += [say.item({"type": text, text: text}), say.item({"role": "user", "content": text})]
    await Values(key, text, scope).put(text, {text: text}, [text], index=["a"])
    await say.Conversation(key, text, scope).append(*turn, started_by=text)
    target = learner_target(text, scope)
    await company.admin.ok("/company/freezes", target=target, mode="frozen", reason=text)


async def test_markup_in_any_field_is_shown_and_a_long_word_breaks_no_page(console, company):
    async def check():
        await console.settled()
        await expect(console.main).to_contain_text(LONG)
        assert await console.main.locator("img, [role=alert]").count() == 0, console.page.url
        assert await console.page.evaluate("document.documentElement.scrollWidth") == 360
        links = console.rows.get_by_role("link")
        return await links.evaluate_all("links => links.map(({ href }) => href)")

    await write_everywhere(company, LONG)
    await console.page.set_viewport_size({"width": 360, "height": 740})
    await console.open(company.admin)
    addresses = set(await check())
    assert len(addresses) == 8
    await console.visit("review", verdict="any")
    addresses.update(await check())
    for path in ("memory", "people", "conversations", "freezes", "snapshots", "keys"):
        await console.visit(path)
        addresses.update(await check())
    for address in addresses:
        if company.admin.credential["id"] not in address:
            await console.page.goto(address)
            await check()


async def test_the_browser_would_refuse_markup_even_if_a_view_let_it_through(console):
    await console.visit()
    attempt = """() => {
        try { document.body.innerHTML = "<b>bold</b>"; } catch (refusal) { return refusal.message; }
    }"""
    async with console.page.expect_console_message():
        assert "TrustedHTML" in await console.page.evaluate(attempt)
    console.faults.clear()


async def test_every_digit_and_every_hidden_character_is_shown(console, company, dana):
    await dana.ok("/learning/contexts", id="invoices", context=samples.context())
    await experiences.reported(dana, cost_units=PAST_DOUBLES)
    omar = Learning(dana, SHARED, "omar")
    await omar.kept(after={"limit": PAST_DOUBLES - 1})
    change = await omar.pending(after={"limit": PAST_DOUBLES, "pay": "\u202e01\x1b[2J"})

    await console.open(company.admin, "resources", kind="experience")
    await console.follow("Match invoice lines")
    await expect(console.fact("Cost")).to_have_text("9,007,199,254,740,993 tokens")

    await console.go("Review")
    await expect(console.main.get_by_role("deletion")).to_have_text("limit: 9007199254740992")
    added = ["limit: 9007199254740993", r"pay: \u202e01\u001b[2J"]
    await expect(console.main.get_by_role("insertion")).to_have_text(added)
    await console.unfold("Advanced")
    assert json.loads(await console.main.locator("pre").inner_text())["after"] == change["after"]
