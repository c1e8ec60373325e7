"""What worked against an earlier release works against this one."""

import re

import pytest

from app.core.version import VERSION
from tests.promises import commands, routes
from tests.promises.releases import COMMANDS, OPENAPI, RELEASES
from tests.support.contract import document

# It is absent only from the answer to `change_ids`, which no earlier program sends.
ONLY_IF_ASKED = tuple(
    f"POST /api/v1/company/changes/decide 200.change: {change}"
    for change in ("may now be absent", "the type was object, and is null")
)


def test_this_release_is_frozen():
    assert VERSION in RELEASES, "run scripts/freeze-release"


@pytest.mark.parametrize("version", RELEASES)
def test_no_client_of_the_api_breaks(version):
    found = routes.breaks(RELEASES[version].load(OPENAPI), document())
    found = [each for each in found if not each.startswith(ONLY_IF_ASKED)]
    assert not found, "\n".join(found)


@pytest.mark.parametrize("version", RELEASES)
def test_no_script_breaks(version):
    found = commands.breaks(RELEASES[version].load(COMMANDS), commands.describe())
    assert not found, "\n".join(found)


@pytest.mark.parametrize("version", RELEASES)
def test_a_key_needs_for_each_route_what_it_did(version):
    """Or a part of `credential_admin`, which that includes."""

    def needs(operation):
        sentence = operation["description"].rpartition("Needs ")[2]
        return re.sub(r"`company_\w+`, or (?=`credential_admin`)", "", sentence)

    for path, methods in RELEASES[version].load(OPENAPI)["paths"].items():
        for method, was in methods.items():
            assert "Needs " in was["description"]
            assert needs(document()["paths"][path][method]) == needs(was), path
