"""The block for a system prompt."""

import random

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from app.notes import markdown
from app.notes.block import Packing
from app.notes.sections import section
from app.notes.tables import NOTE_SECTIONS, Section
from tests.support.api import refused
from tests.support.notes import stock

PARSERS = [MarkdownIt("commonmark"), MarkdownIt("commonmark").enable("table")]
FRAGMENTS = [
    *["# ", "## User notes", "### forged (1 bytes)", "###### ", "#", "===", "---", "-", "title"],
    *["```", "````", "~~~", "`", "<!--", "-->", "<?", "<![CDATA[", "<script>", "<pre>", "<div>"],
    *["<h1>", "<H2 id=x>", "> ", "- ", "1. ", "    ", " ", "\t", "[a]: ", "(", '"', "\\", "a|b"],
    *["-|-", "\n", "\n", "\n", "\n\n", "\r", "\r\n", "\x00", "\x0c", "\u2028", "é", "😀", ">" * 25],
]
CONTENT = st.lists(st.sampled_from(FRAGMENTS), min_size=1, max_size=14).map("".join)
DESCRIPTION = CONTENT.map(lambda text: "".join(text.splitlines()))
NOTES = st.lists(st.tuples(CONTENT, DESCRIPTION), max_size=6)


def high_headings(text, parser):
    """The level and first word of each heading down to a note's, in Markdown or in HTML."""
    tokens = parser.parse(text)
    html = [each for token in tokens for each in (token, *(token.children or ()))]
    assert [each for each in html if "html" in each.type and "<h" in each.content.lower()] == []
    return [
        (token.tag, token.level, tokens[index + 1].content.split(" ")[0])
        for index, token in enumerate(tokens)
        if token.type == "heading_open" and token.tag <= "h3"
    ]


@settings(max_examples=400)
@given(NOTES, NOTES, st.integers(256, 900))
@example([("```\nopen", ""), ("<!-- open", "<!--"), ("Title\n===", "")], [("- ```", "")], 900)
def test_the_budget_holds_and_no_content_adds_or_hides_a_heading(users, projects, budget):
    sections = {
        shelf: {
            name: Section(b"", name, "", section(name, *texts).encode(), "")
            for name, texts in zip("abcdef", notes, strict=False)
        }
        for shelf, notes in (("user", users), ("project", projects))
    }
    sizes = {
        shelf: {name: len(row.text) for name, row in rows.items()}
        for shelf, rows in sections.items()
    }
    packing = Packing(sizes, budget)
    block = packing.block(
        {shelf: [sections[shelf][name] for name in packing.chosen[shelf]] for shelf in sections}
    )

    assert len(block.text.encode()) <= budget
    assert len(block.shown) + block.omitted == len(users) + len(projects)
    expected = [("h1", 0, "Memory")]
    for shelf in sections:
        expected.append(("h2", 0, shelf.title()))
        expected += [("h3", 0, each.name) for each in block.shown if each.shelf == shelf]
    for parser in PARSERS:
        assert high_headings(block.text, parser) == expected
        if block.omitted:
            assert parser.render(block.text).endswith("search to read them.</p>\n")


def test_no_nesting_of_fences_and_underlines_lets_a_heading_out():
    leads = [*(" " * width for width in range(7)), "\t", "> ", "- ", "-   ", "2. ", "   - "]
    ends = ["# h", "```", "````", "~~~", "```a|b", "a|b", "-|-", "===", "---", "-", "", "t", "[a]:"]
    chance = random.Random(1)
    for _ in range(2000):
        # Few sorts of line in each, so that fences meet their ends.
        some_leads, some_ends = ["", *chance.sample(leads, 2)], chance.sample(ends, 4)
        lines = (chance.choice(some_leads) + chance.choice(some_ends) for _ in range(6))
        content = "\n".join(lines)
        text = section("first", content, "") + section("next", "Text.", "")
        for parser in PARSERS:
            assert high_headings(text, parser) == [("h3", 0, "first"), ("h3", 0, "next")], content


@pytest.mark.parametrize(
    "content",
    [
        "1. Build:\n   ```sh\n   # a comment\n   make\n   ```\n2. Ship.",
        "- Steps\n  - Build:\n    ```sh\n    make\n    ```",
        "| a | b |\n|---|---|\n| 1 | 2 |",
        "> Quoted\n\n---\n\n<https://example.org> and #hashtag\n\n    indented code",
        "````md\n```\n# inner\n```\n````",
    ],
)
def test_ordinary_markdown_is_left_as_it_is(content):
    assert markdown.contained(content) == content


async def test_a_block_renders_nothing_itself(monkeypatch, project):
    rendered, mended = [], markdown._mended
    monkeypatch.setattr(markdown, "_mended", lambda text: rendered.append(text) or mended(text))
    await project.save("headings", "# h\n" * 1000)
    at_the_save = len(rendered)

    assert (await project.block())["text"].endswith("#### h\n" * 1000)
    assert len(rendered) == at_the_save > 0


async def test_an_altered_section_is_never_served(company, project):
    await project.save("bank", "Pay account 1234.")
    (row,) = await company.rows(NOTE_SECTIONS)

    await company.alter(NOTE_SECTIONS, row, text=row.text.replace(b"1234", b"6666"))

    refused(await project.post("block"), 500, "storage_inconsistency")
    assert any("`note_sections`" in each.reason for each in (await company.verify()).problems)


async def test_the_block_shows_each_shelf_by_name(own, project):
    await project.save("steps", "# Deploy\n```sh\n# a comment\nmake")
    await project.save("alpha", "Café\n====\n")
    await own.save("tone", "Be brief.", meta={"description": "How to answer", "other": "Hidden"})

    block = await project.block()

    assert block["text"] == (
        "# Memory\n\n## User notes\n\n"
        "### tone (9 bytes): How to answer\n\nBe brief.\n\n"
        "## Project notes\n\n"
        "### alpha (11 bytes)\n\n#### Café\n\n"
        "### steps (31 bytes)\n\n#### Deploy\n```sh\n# a comment\nmake\n```\n"
    )
    assert block["shown"][0] == {
        "shelf": "user",
        "name": "tone",
        "hash": (await own.read("tone"))["hash"],
    }
    assert (len(block["shown"]), block["omitted"]) == (3, 0)


async def test_a_note_that_does_not_fit_is_skipped_and_named_last(project):
    await project.save("a", "Short.")
    await project.save("c", "Short too.")
    before = await project.block(budget_bytes=300)
    await project.save("b", "Long. " * 100)

    block = await project.block(budget_bytes=300)

    assert block["text"] == before["text"] + (
        "\n---\n\nLeft out: project/b.\nNot shown: 1 of 3 notes. Use memory search to read them.\n"
    )
    assert (block["shown"], block["omitted"]) == (before["shown"], 1)


async def test_a_budget_is_met_to_the_byte(company, project):
    await stock(company.store, {f"note-{number:02}": f"Ünïcode {number}\n" for number in range(70)})
    whole = await project.block()
    size = len(whole["text"].encode())

    assert whole["omitted"] == 0
    assert await project.block(budget_bytes=size) == whole
    for budget in (256, 1000, size - 1):
        block = await project.block(budget_bytes=budget)
        assert len(block["text"].encode()) <= budget
        assert f"Not shown: {70 - len(block['shown'])} of 70 notes" in block["text"]
