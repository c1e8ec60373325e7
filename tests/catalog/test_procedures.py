"""Finding a procedure by its instructions, and finding out which one is served."""

import pytest

from tests.catalog.support import ids, search_all
from tests.support.api import PRIVATE, refused, succeeded
from tests.support.learners import AGENT_TARGET

SERVED = "/company/learning/served"


async def found(company, text, **query):
    return ids(await search_all(company, filter={"text": text}, **query))


async def test_each_word_may_lie_in_the_title_the_id_or_the_instructions(company, lab):
    await lab.propose("first", instructions="Round the totals.\nNever guess a currency.")
    await lab.propose("second", instructions="Round down. " + "x" * 5000)

    assert await found(company, "ROUND") == ["second", "first"]
    assert await found(company, "never curr invoice fir") == ["first"]
    assert await found(company, "down guess") == []
    assert await found(company, "x" * 256) == ["second"]
    assert await found(company, "x" * 5000 + " round" * 532) == ["second"]
    too_long = {"filter": {"text": "x" * 8193}}
    refused(
        await company.admin.post("/company/learning/search", query=too_long), 400, naming="8192"
    )
    await lab.drive("first", "Active")
    assert await found(company, "round", status="active") == ["first"]
    assert (await company.verify()).ok


async def test_a_prefix_of_many_words_finds_them_in_instructions(company, lab):
    await lab.propose("many", instructions=" ".join(f"step{n}" for n in range(30)))
    await lab.propose("stepless", instructions="Wait.")
    await lab.propose("other", instructions="Wait.")

    assert await found(company, "step", limit=1) == ["stepless", "many"]


async def test_a_strategy_is_found_by_all_its_guidance_and_not_by_its_json(company, lab):
    guidance = {"instructions": "Wait. " * 40 + "\nEscalate.", "preconditions": ["It is overdue."]}
    succeeded(await lab.try_strategy(await lab.event(), id="late", **guidance))

    for kind in ("strategy", "procedure"):
        assert await found(company, "escalate overdue", kind=kind) == ["late"]
    assert await found(company, "preconditions") == []


@pytest.mark.parametrize(
    ("instructions", "text"),
    [
        ("Grüße an die ÉCOLE", "grüsse e\u0301co"),
        ("社内部署", "内部"),
        ("🚀launch", "launch"),
        ("അവൻ വന്നു", "അവൻ"),
        ("ⵜⴰⵎⴰⵣⵉⵖⵜ", "ⵜⴰⵎ"),
    ],
)
async def test_instructions_in_any_script(company, lab, instructions, text):
    await lab.propose("this", instructions=instructions)
    await lab.propose("other", instructions="അവ ⵜ 内")

    assert await found(company, text) == ["this"]


async def test_the_served_procedure_is_the_one_that_agents_are_given(company, lab):
    async def served(*resources):
        return (await company.admin.ok(SERVED, resources=list(resources)))["served_ids"]

    own = lab.within(PRIVATE)
    await lab.procedure("b", "Active")
    await lab.strategy("a", "Active")
    await own.procedure("b")
    asked = [lab.resource("b"), lab.resource("a", "strategy"), own.resource("b")]
    assert await served(*asked) == ["a", "a", None]
    assert await lab.selected() == "a"

    await company.admin.ok("/company/learning/suspend", resource=asked[1], reason="Wrong.")
    assert await served(*asked) == ["b", "b", None]
    await company.admin.ok("/company/freezes", target=AGENT_TARGET, mode="off")
    assert await served(*asked) == [None, None, None]
    refused(await company.admin.post(SERVED, resources=[lab.resource("c")]), 404)
