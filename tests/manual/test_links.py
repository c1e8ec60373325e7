import re

import pytest

from tests.manual.examples import PAGES
from tests.support.documented import DOCS


def prose_of(page):
    return re.sub(r"(?ms)^ *```.*?^ *```$", "", page.read_text())


def links_in(page):
    return [each for each in re.findall(r"\]\(([^)\s]+)\)", prose_of(page)) if "://" not in each]


def anchors_in(page):
    headings = re.findall(r"(?m)^#+ (.*)$", prose_of(page))
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors_in(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    assert [link for link in links_in(page) if not leads_somewhere(page, link)] == []


def test_the_first_page_lists_every_other():
    listed = {link.partition("#")[0] for link in links_in(DOCS / "README.md")}
    assert {page.name for page in DOCS.glob("*.md")} - listed == {"README.md"}
