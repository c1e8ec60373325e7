"""`summary`, `list`, `search`, `show`, `evidence` and `suspend`."""

import shlex
from collections import Counter
from typing import get_args

import pytest

from app.catalog.schemas import ResourceKind
from app.cli.remote import resources
from tests.cli.support import lines, output, rows
from tests.support import samples
from tests.support.api import PRIVATE, SHARED
from tests.support.procedures import Lab
from tests.support.processes import failed, printed


async def register(key, id, scope=SHARED, **members):
    await key.ok("/tools/artifacts", scope=scope, artifact=samples.artifact(id=id, **members))


def ids(result):
    return [entry["resource"]["id"] for entry in lines(result)]


def test_the_command_knows_the_kinds_of_the_api():
    assert get_args(resources.Kind) == get_args(ResourceKind)


async def test_every_kind_is_listed_as_the_summary_counts_and_can_be_shown(run, demo):
    counted = {
        (each["kind"], each["status"]): each["count"]
        for each in lines(await run("summary", "--json", key=demo))
    }
    listed = Counter()
    for kind in get_args(resources.Kind):
        entries = lines(await run("list", kind, "--json", key=demo))
        listed.update((kind, entry["status"]) for entry in entries)
        resource = entries[0]["resource"]
        shown = printed(await run("show", kind, resource["id"], "--json", key=demo))
        assert shown == await demo.ok("/company/learning/read", resource=resource)
    assert listed == counted


async def test_a_listing_follows_cursors_through_empty_pages(run, dana, monkeypatch):
    monkeypatch.setitem(resources.LARGEST_SCAN, "max_scanned_records", 2)
    monkeypatch.setattr(resources, "LARGEST_PAGE", 2)
    names = [f"tool-{number}" for number in range(9)]
    for name in names:
        await register(dana, name)

    assert sorted(ids(await run("list", "tool_artifact", "--json"))) == names
    assert sorted(ids(await run("search", "--json"))) == names
    for name in names:
        assert ids(await run("list", "tool_artifact", "--text", name.upper(), "--json")) == [name]
    assert len(ids(await run("list", "tool_artifact", "--limit", 3, "--json"))) == 3


async def test_each_filter_narrows_a_listing_and_a_search(run, dana):
    await register(dana, "plain")
    await register(dana, "project", SHARED | {"project_id": "support"})
    await register(dana, "agent", SHARED | {"agent_id": "helper"})
    await register(dana, "mission", SHARED | {"mission_id": "audit"})
    await register(dana, "private", PRIVATE)
    expected = {
        "--project support": {"project"},
        "--agent helper": {"agent"},
        "--mission audit": {"mission"},
        "--mission '' --project billing --agent clerk": {"plain", "private"},
        "--visibility private": {"private"},
        "--owner dana": {"private"},
        "--status registered --agent helper": {"agent"},
        "--status active": set(),
    }
    for options, found in expected.items():
        for command in (["list", "tool_artifact"], ["search"]):
            assert set(ids(await run(*command, *shlex.split(options), "--json"))) == found, options


async def test_a_pipe_gets_whole_fields_between_tabs_and_no_heading(run, dana):
    await register(dana, "a\tb\nc", PRIVATE, entrypoint="x" * 150)
    assert rows(await run("list", "tool_artifact")) == [
        [r"a\tb\nc", "registered", "billing", "clerk", "-", "dana", "x" * 150]
    ]


async def test_finding_nothing_is_said_apart_from_the_results(run):
    result = await run("list", "procedure")
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "Nothing matches.\n")


async def test_search_matches_the_beginnings_of_words_in_any_order(run, demo):
    found = rows(await run("search", "purch", "match", "--kind", "procedure", key=demo))
    assert [row[:3] for row in found] == [["procedure", "negate-credit-notes", "active"]]


@pytest.mark.parametrize("id", ["csv", "++", "請求書", "é" * 256, "a " * 200 + "z"], ids=len)
async def test_show_finds_exactly_the_id_whatever_it_is_made_of(run, dana, id):
    await register(dana, id)
    await register(dana, id[:-1] + "+-", entrypoint="csv")
    assert printed(await run("show", "tool_artifact", id, "--json"))["resource"]["id"] == id


async def test_an_id_in_several_scopes_is_refused_with_options_that_tell_them_apart(run, dana):
    scopes = [SHARED, PRIVATE, SHARED | {"mission_id": "year's end"}]
    for scope in scopes:
        await register(dana, "csv", scope)
    message = failed(await run("show", "tool_artifact", "csv"), "several scopes")

    chosen = [
        printed(await run("show", "tool_artifact", "csv", "--json", *shlex.split(options)))
        for options in message.partition("; add ")[2].split("; or ")
    ]
    assert sorted(repr(each["resource"]["scope"]) for each in chosen) == sorted(map(repr, scopes))


async def test_show_lays_out_source_and_keeps_every_digit(run, dana):
    numbers = [2**53 + 1, 2**64 - 1, -(2**63)]
    source = "def run():\n    return 1\n"
    await register(dana, "big", source=source, input_schema={"enum": numbers})

    shown = output(await run("show", "tool_artifact", "big"))
    assert shown.startswith("tool_artifact big (registered)\nproject_id: billing\n")
    assert "  source:\n    | def run():\n    |     return 1\n" in shown
    assert "".join(f"      - {number}\n" for number in numbers) in shown
    exact = output(await run("show", "tool_artifact", "big", "--json"))
    assert "[9007199254740993,18446744073709551615,-9223372036854775808]" in exact


@pytest.mark.parametrize("kind", ["procedure", "strategy"])
async def test_show_gives_todays_state_before_the_receipts(run, demo, kind):
    shown = output(await run("show", kind, "negate-credit-notes", key=demo))
    assert shown.startswith(f"{kind} negate-credit-notes (active)\n")
    assert shown.index("state: Active") < shown.index("state: Candidate")


async def test_evidence_is_listed_for_each_kind_that_has_some(run, demo):
    for kind, status in [
        ("experience", "succeeded"),
        ("procedure", "active"),
        ("strategy", "active"),
        ("tool_development", "succeeded"),
    ]:
        id = ids(await run("list", kind, "--status", status, "--json", key=demo))[0]
        (entry,) = lines(await run("evidence", kind, id, "--limit", 1, "--json", key=demo))
        assert entry["evidence"]["resource"]["id"] == id
        (row,) = rows(await run("evidence", kind, id, "--limit", 1, key=demo))
        assert row[:2] == [entry["evidence"]["id"], entry["status"]]


async def test_suspending_takes_a_procedure_out_of_use(run, company):
    lab = await Lab.open(company)
    await lab.propose("doubtful")
    output(await run("suspend", "procedure", "doubtful", "--reason", "It misreads credit notes."))
    assert ids(await run("list", "procedure", "--status", "rejected", "--json")) == ["doubtful"]
    assert "It misreads credit notes." in output(await run("show", "procedure", "doubtful"))
