import random
import unicodedata
from collections import Counter

import pytest

from app.catalog.kinds import RESOURCE_KINDS
from tests.catalog.support import SEARCH, SUMMARY, artifact_record, ids, search_all, store, walk
from tests.support import development, experiences, samples
from tests.support.api import PRIVATE, SHARED, refused, succeeded

VOCABULARY = ["invoice", "Invite", "inventory", "refund", "ÉCOLE", "Straße", "v2", "内部", "部署"]
SCOPES = [SHARED, PRIVATE, SHARED | {"mission_id": "m"}, SHARED | {"agent_id": "clerk-2"}]
INSTRUCTIONS = "Check the inventory of the école, 内部."
GUIDANCE = {
    "instructions": INSTRUCTIONS,
    "preconditions": ["Check."],
    "counterexamples": ["Check."],
}


def words(text):
    """For the vocabulary above, in which only Chinese is written without spaces."""
    folded = unicodedata.normalize("NFC", text.casefold())
    spaced = (f" {c} " if c >= "\u4e00" else c if c.isalnum() else " " for c in folded)
    return "".join(spaced).split()


def matches(entry, query):
    resource, wanted = entry["resource"], dict(query["filter"])
    instructions = INSTRUCTIONS if resource["kind"] in ("procedure", "strategy") else ""
    own = words(f"{entry['title']} {resource['id']} {instructions}")
    asked = words(wanted.pop("text", ""))
    members = (resource["scope"] or {}) | {"private_subject_id": resource["private_subject_id"]}
    return (
        query["kind"] in (None, resource["kind"])
        and query["status"] in (None, entry["status"])
        and wanted.items() <= members.items()
        and all(any(word.startswith(start) for word in own) for start in asked)
    )


def identity(entry):
    return repr(entry["resource"])


async def assert_agrees_with_a_walk(company, chance):
    entries = [each for kind in RESOURCE_KINDS for each in await walk(company, kind, limit=50)]
    counts = (await company.admin.ok(SUMMARY))["counts"]
    assert {(each["kind"], each["status"]): each["count"] for each in counts} == Counter(
        (entry["resource"]["kind"], entry["status"]) for entry in entries
    )

    options = {
        "agent_id": ["clerk", "clerk-2", "cler"],
        "mission_id": ["m"],
        "visibility": ["private", "shared"],
        "private_subject_id": ["judge"],
    }
    starts = [*VOCABULARY, "inv", "STRASS", "部", "t", "t1", "e", "match", "voice"]
    statuses = [*sorted({entry["status"] for entry in entries}), "activ"]
    answered = 0
    for _ in range(40):
        names = chance.sample(sorted(options), chance.choice([0, 0, 1, 2]))
        wanted = {name: chance.choice(options[name]) for name in names}
        if count := chance.choice([0, 1, 1, 2]):
            wanted["text"] = " ".join(chance.sample(starts, count))
        query = {
            "kind": chance.choice([None, None, None, "tool_artifact", "procedure", "experience"]),
            "status": chance.choice(statuses) if chance.random() < 0.3 else None,
            "filter": wanted,
            "limit": chance.choice([4, 25, 100]),
        }
        found = await search_all(company, **query)
        expected = [entry for entry in entries if matches(entry, query)]
        assert sorted(found, key=identity) == sorted(expected, key=identity), query
        times = [entry["recorded_at_millis"] for entry in found]
        assert times == sorted(times, reverse=True)
        answered += bool(found)
    assert answered >= 10


@pytest.mark.parametrize("seed", [1, 2])
async def test_search_and_summary_agree_with_a_walk_also_after_statuses_change(company, lab, seed):
    chance = random.Random(seed)
    writer = lab.judge

    def phrase():
        return chance.choice([" ", "-", "_"]).join(chance.sample(VOCABULARY, chance.randint(1, 3)))

    def artifact(number):
        scope = chance.choice(SCOPES)
        owner = "judge" if scope is PRIVATE else None
        at = 1_790_000_000_000 + chance.randrange(20)
        return artifact_record(company, f"t{number}", phrase(), scope=scope, owner=owner, at=at)

    await store(company, map(artifact, range(70)))
    await writer.ok("/tools/executors", profile=samples.profile(subject_id="judge"))
    begun = []
    for number in range(6):
        scope, id = chance.choice(SCOPES), f"{phrase()}-{number}"
        attempt = await experiences.register(writer, id, scope=scope)
        request = await development.open_request(writer, id, scope=scope, objective=phrase())
        await lab.within(scope).propose(id, instructions=INSTRUCTIONS)
        begun.append((scope, id, attempt, request))
    await assert_agrees_with_a_walk(company, chance)

    for scope, id, attempt, request in begun:
        outcome = chance.choice(["succeeded", "failed"])
        event = await experiences.report(writer, attempt, scope=scope, outcome=outcome)
        await development.command(
            writer, request, development.report(request, outcome), scope=scope
        )
        succeeded(await lab.within(scope).try_strategy(event, id=f"from {id}", **GUIDANCE))
        for procedure in (id, f"from {id}"):
            await lab.within(scope).drive(
                procedure, chance.choice(["Active", "Rejected", "Suspended"])
            )
    await assert_agrees_with_a_walk(company, chance)


async def test_old_matches_of_a_broad_prefix_are_found_behind_many_newer_records(company):
    old = [artifact_record(company, f"old{n}", at=n) for n in range(200)]
    new = [artifact_record(company, f"new{n}", at=1000 + n) for n in range(200)]
    await store(company, old + new)

    page = (await company.admin.ok(SEARCH, query={"filter": {"text": "old"}, "limit": 2}))["page"]

    assert ids(page["items"]) == ["old199", "old198"]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("привіт", ["Привіт, світе"]),
        ("e\u0301co", ["ÉCOLE"]),
        ("内部", ["社内部署"]),
        ("किताब", ["नई किताबें"]),
        ("ताब", []),
        ("100%", ["1000"]),
        ("cole", []),
    ],
)
async def test_words_in_any_script(company, text, found):
    titles = ["Привіт, світе", "ÉCOLE", "社内部署", "नई किताबें", "1000"]
    await store(company, [artifact_record(company, f"t{n}", t) for n, t in enumerate(titles)])

    assert [entry["title"] for entry in await search_all(company, filter={"text": text})] == found


async def test_refusals(company, other_company):
    await store(company, [artifact_record(company, name) for name in "ab"])
    cursor = (await company.admin.ok(SEARCH, query={"limit": 1}))["page"]["next_cursor"]

    for query, naming in [
        ({"filter": {"text": "%_!"}}, "filter.text"),
        ({"kind": "policy", "filter": {"agent_id": "a"}}, "filter.agent_id"),
        ({"limit": 101}, "query.limit"),
        ({"cursor": cursor, "status": "active"}, "query.cursor"),
        ({"cursor": cursor + "="}, "query.cursor"),
        ({"cursor": "é"}, "query.cursor"),
        ({"cursor": ""}, "query.cursor"),
    ]:
        refused(
            await company.admin.post(SEARCH, query=query), 400, "invalid_request", naming=naming
        )
    refused(await other_company.admin.post(SEARCH, query={"cursor": cursor}), 400)
    assert (await other_company.admin.ok(SUMMARY))["counts"] == []
