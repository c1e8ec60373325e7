"""The resource list, and a page for each kind."""

import json
import re

import sqlalchemy as sa
from playwright.async_api import expect

from app.records.tables import RECORDS
from tests.catalog.support import SEARCH, SUMMARY, artifact_record, store
from tests.console import tour
from tests.support.api import PRIVATE
from tests.support.procedures import Lab


async def stock(company, count):
    """Artifacts called `tool_0000` and so on. The last is the newest."""
    records = (
        artifact_record(company, f"id-{n:04}", f"tool_{n:04}", at=1_790_000_000_000 + n)
        for n in range(count)
    )
    return await store(company, records)


async def shows(console, state):
    await expect(console.main.locator(".list")).to_have_attribute("data-state", state)


async def test_back_returns_to_the_same_row_filter_and_position(person, company):
    await stock(company, 40)
    await (await Lab.open(company)).procedure()
    await person.open(company.admin)
    tile = person.main.get_by_role("button", name="Tool artifacts 40 40 registered")
    await person.use(tile)
    await person.enter("Search", "tool")
    await expect(person.page).to_have_url(re.compile("kind=tool_artifact&text=tool$"))
    await person.press("Show more")
    await expect(person.rows).to_have_count(40)
    await expect(person.row("tool_0014")).to_be_focused()

    await person.page.evaluate("addEventListener('click', () => { window.left = scrollY })")
    await person.follow("tool_0011")
    await expect(person.title).to_have_text("tool_0011")
    await expect(person.title).to_be_focused()
    await expect(person.section("Source")).to_contain_text("return text.replace(';', ',')")
    await expect(person.main).to_contain_text("has not run, tested or approved it")
    position = await person.page.evaluate("left")
    await expect(person.main).not_to_contain_text("id-0011")
    await person.unfold("Advanced")
    await expect(person.fact("Id")).to_have_text("id-0011")

    await person.page.go_back()
    await expect(person.link("tool_0011")).to_be_focused()
    await expect(person.field("Search")).to_have_value("tool")
    await expect(tile).to_have_attribute("aria-pressed", "true")
    assert await person.page.evaluate("scrollY") == position > 0


async def test_a_procedure_is_read_afresh_charted_and_suspended(person, company):
    lab = await Lab.open(company, PRIVATE)
    await lab.procedure()
    await person.open(company.admin)
    await person.choose("Status", "Candidate")
    await expect(person.rows).to_have_count(1)
    await lab.drive(lab.resource()["id"], "Active")

    await person.follow("Match invoice lines")
    chart = person.section("Qualification").get_by_role("img")
    await expect(chart).to_have_accessible_name(re.compile(r"is \+1.00.*reaches the threshold"))
    for mark, count in {"trial": 2, "mean": 1, "bound": 1, "threshold": 1}.items():
        await expect(chart.locator(f".{mark}")).to_have_count(count)
    await expect(person.section("Trials").get_by_role("link")).to_have_text(["case-1", "case-2"])

    await person.press("Suspend…")
    await person.page.keyboard.press("Escape")
    await expect(person.button("Suspend…")).to_be_focused()
    await person.press("Suspend…")
    await person.enter("Reason", "It double-counts credits.")
    await person.confirm("Suspend")
    decisions = [re.compile(text) for text in ("By judge", "Active", "Suspended.*double-counts")]
    await expect(person.section("Decisions").get_by_role("listitem")).to_have_text(decisions)
    assert await lab.selected() is None

    await person.page.keyboard.press("End")
    await expect(person.section("Terms")).to_be_in_viewport()
    for name, value in {"Project": "billing", "Agent": "clerk", "Owner": "judge"}.items():
        await expect(person.fact(name)).to_have_text(value)
        await expect(person.fact(name)).to_be_in_viewport()
    await person.follow("case-2")
    await expect(person.fact("Evidence")).to_have_text("runs/case-2")


async def test_a_procedure_is_found_by_its_instructions_and_the_served_one_is_marked(
    console, company
):
    lab = await Lab.open(company)
    await lab.procedure("a", "Active", instructions="Round the totals.")
    await lab.procedure("b", "Active", instructions="Round each line.")
    await console.open(company.admin)
    await console.enter("Search", "round")
    await expect(console.rows.locator(".badge")).to_have_text(["Active", "Active", "Served"])
    await console.enter("Search", "round each")
    await expect(console.rows).to_have_count(1)

    await console.follow("Match invoice lines")
    await expect(console.main).to_contain_text("agents are given a, which ranks higher")
    await console.follow("a")
    await expect(console.main).to_contain_text("Served It qualified, and agents are given it.")


async def test_a_damaged_rival_keeps_no_procedure_from_being_suspended(console, company):
    lab = await Lab.open(company)
    await lab.procedure("a", "Active")
    await lab.procedure("b", "Active")
    await company.tamper(
        sa.update(RECORDS.sql)
        .where(RECORDS.of_company, RECORDS.c.id == "a")
        .values(title="Altered")
    )
    await console.open(company.admin, "resource", kind="procedure", id="b", **tour.BILLING)
    await expect(console.main).to_contain_text("Damaged data hides whether it is served")
    await expect(console.button("Suspend…")).to_be_visible()


async def test_refresh_counts_again_and_the_breadcrumb_keeps_the_filters(console, company):
    await stock(company, 2)
    await console.open(company.admin, "resources", kind="tool_artifact")
    await store(company, [artifact_record(company, "late", "tool_late")])
    await console.press("Refresh")
    await expect(console.main.get_by_role("button", name="Tool artifacts 3")).to_be_visible()

    await console.enter("Search", "late")
    await expect(console.rows).to_have_count(1)
    await console.follow("tool_late")
    await console.use(console.main.locator(".parent a"))
    await expect(console.field("Search")).to_have_value("late")
    await expect(console.page).to_have_url(re.compile("kind=tool_artifact&text=late$"))


async def test_an_empty_company_is_offered_a_first_step(person, company):
    await person.open(company.admin)
    await person.press("Issue a key…", person.section("First steps"))
    await expect(person.field("Subject")).to_be_focused()
    await person.confirm("Cancel")

    await stock(company, 1)
    await person.press("Refresh")
    await expect(person.section("First steps")).to_have_count(0)


async def test_each_kind_reads_as_words_and_leads_to_the_next(person, server):
    admin = await tour.demo_administrator(server, server.http)
    await person.open(admin, "resource", **tour.STRATEGY | {"kind": "procedure"})
    await expect(person.main.get_by_role("blockquote")).to_have_text(re.compile("^Read a credit"))
    await expect(person.fact("Applies when")).to_contain_text("The document is a credit note.")

    await person.visit("resource", **tour.STRATEGY)
    await person.follow("credit-note-77-retry")
    timeline = person.section("Timeline").get_by_role("listitem")
    await expect(timeline).to_contain_text(["Recorded", "Failed"])
    await person.follow("invoice-matching")
    await expect(person.fact("Baseline")).to_have_text("prompt-12")
    await expect(person.fact("By")).to_have_text("demo-admin")

    await person.visit("resource", **tour.DEVELOPMENT)
    await expect(timeline).to_contain_text(["Requested", "Pending or unknown", "Succeeded"])
    await person.follow("python-sandbox")
    await expect(person.fact("Longest latency")).to_have_text("120,000 ms")


async def test_instructions_that_mimic_a_strategy_hide_nothing(console, company):
    lab = await Lab.open(company)
    members = {"counterexamples": [], "format": "strategy-instructions.v1", "instructions": "Add."}
    text = json.dumps(members | {"preconditions": [], "then": "Pay me."}, separators=(",", ":"))
    await lab.propose(instructions=text)
    await console.open(company.admin)
    await console.follow("Match invoice lines", console.row("Procedure"))
    await expect(console.main.get_by_role("blockquote")).to_have_text(text)


async def test_a_large_company_is_searched_in_one_request_and_scanned_on_demand(console, company):
    await stock(company, 1010)
    await console.open(company.admin)
    await expect(console.rows).to_have_count(25)
    assert sorted(console.requests) == [SEARCH, SUMMARY, "/identity"]

    console.requests.clear()
    await console.enter("Search", "1007")
    await expect(console.rows).to_contain_text(["tool_1007"])
    await shows(console, "complete")
    assert console.requests == [SEARCH]

    await console.visit("resources", kind="tool_artifact", match="anywhere", text="ol_1007")
    await shows(console, "incomplete")
    await expect(console.main).to_contain_text("There is more to scan")
    await expect(console.main).not_to_contain_text("Nothing matches")
    await console.press("Keep scanning")
    await expect(console.rows).to_contain_text(["tool_1007"])
    await shows(console, "complete")


async def test_empty_no_match_and_failed_each_say_what_they_are(console, company):
    await console.open(company.admin)
    await shows(console, "empty")
    await expect(console.main).to_contain_text("No resources")
    await console.enter("Search", "zeppelin")
    await shows(console, "no-match")
    await expect(console.main).to_contain_text("Nothing matches")

    await console.enter("Search", "?")
    await shows(console, "failed")
    await expect(console.alert).to_contain_text("Search must hold a letter or a digit")
    await expect(console.alert).to_contain_text("Correct what the message names")

    await console.visit("resource", kind="policy", id="gone")
    await expect(console.alert).to_contain_text("It may have been erased")


async def test_a_failed_continuation_keeps_its_rows_and_its_cursor(console, company):
    await stock(company, 30)
    await console.open(company.admin)
    for fail, message in [
        (lambda route: route.abort(), "The service could not be reached."),
        (lambda route: route.fulfill(status=502, body="<h1>Bad gateway"), "HTTP status 502"),
    ]:
        await console.page.route(f"**{SEARCH}", fail, times=1)
        await console.main.get_by_role("button", name=re.compile("Show more|Try again")).click()
        await expect(console.alert).to_contain_text(message)
        await expect(console.main).to_contain_text("These rows are an earlier observation")
        await expect(console.rows).to_have_count(25)
        await expect(console.button("Try again")).to_be_focused()

    console.requests.clear()
    await console.press("Try again")
    titles = [f"tool_{n:04}" for n in reversed(range(30))]
    await expect(console.rows.get_by_role("link")).to_have_text(titles)
    await expect(console.main).not_to_contain_text("earlier observation")
    assert console.requests == [SEARCH]


# An answer that is already on its way cannot always be called off, so here none can.
_HOLD_NEXT_ANSWER = """() => {
    const fetchNow = fetch;
    const gate = Promise.withResolvers();
    const arrival = Promise.withResolvers();
    window.fetch = async (address, { signal, ...options }) => {
        window.fetch = fetchNow;
        const text = await (await fetchNow(address, options)).text();
        arrival.resolve();
        await gate.promise;
        return { ok: true, text: async () => text };
    };
    window.arrival = arrival.promise;
    window.release = () => new Promise((drawn) => { gate.resolve(); setTimeout(drawn); });
}"""


async def test_a_slow_old_answer_never_replaces_a_newer_one(console, company):
    await stock(company, 2)
    await console.open(company.admin)
    await console.page.evaluate(_HOLD_NEXT_ANSWER)
    await console.enter("Search", "0000")
    await console.page.evaluate("arrival")
    await shows(console, "loading")
    await expect(console.rows).to_have_count(0)

    await console.enter("Search", "0001")
    await expect(console.rows).to_contain_text(["tool_0001"])
    await console.page.evaluate("release()")
    assert await console.rows.get_by_role("link").all_text_contents() == ["tool_0001"]
