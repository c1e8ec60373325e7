"""For any records, filter, limits and budgets, pages are those of the loop, plainly written."""

import random
import unicodedata
from dataclasses import dataclass

import pytest

from tests.catalog.support import artifact_record, padded, page_of, store, with_columns

BUDGET = 4_194_304
TITLES = [
    "Match invoice",
    "ÉCOLE d'été",
    "e\u0301cole",
    "Straße",
    "100%",
    "1000",
    "a_b",
    "内部 文書",
]
TEXTS = ["INVOICE", "école", "SS", "100%", "_", "内部", "r1", "nowhere"]
MEMBERS = {
    "project_id": ["p", "P"],
    "agent_id": ["a", "a%"],
    "mission_id": ["m", "null", None],
    "visibility": ["shared", "private"],
    "private_subject_id": ["john_doe", "john-doe"],
}


@dataclass
class Planted:
    key: bytes
    size: int
    id: str
    title: str
    members: dict | None
    """None outside the platform's namespaces."""


def fold(text):
    return unicodedata.normalize("NFC", text.casefold())


def matches(record, wanted):
    if any(record.members[name] != wanted[name] for name in wanted.keys() - {"text"}):
        return False
    text = fold(wanted.get("text", ""))
    return text in fold(record.title) or text in fold(record.id)


def expected_page(remaining, wanted, limit, max_scanned):
    listed, scanned, size, skipped, stop = [], 0, 0, 0, "exhausted"
    for record in remaining:
        if len(listed) == limit:
            stop = "entry_limit"
        elif scanned == max_scanned:
            stop = "scan_limit"
        elif size + record.size > BUDGET:
            stop = "byte_limit"
        if stop != "exhausted":
            break
        scanned, size = scanned + 1, size + record.size
        if record.members is None:
            skipped += 1
        elif matches(record, wanted):
            listed.append(record.id)
    return listed, scanned, size, skipped, stop


async def plant(company, chance, count):
    placed, facts = [], []
    for number in range(count):
        members = {name: chance.choice(values) for name, values in MEMBERS.items()}
        if members["visibility"] == "shared":
            members["private_subject_id"] = None
        scope = {name: value for name, value in members.items() if name != "private_subject_id"}
        title = chance.choice(TITLES)
        record = artifact_record(
            company, f"r{number}", title, scope=scope, owner=members["private_subject_id"]
        )
        if chance.random() < 0.1:
            record, members = with_columns(record, namespace="legacy"), None
        if chance.random() < 0.06:
            record = padded(record, chance.choice([BUDGET // 4, BUDGET // 2, BUDGET]))
        placed.append(record)
        facts.append((f"r{number}", title, members))
    stored = await store(company, placed)
    planted = [
        Planted(row.key, len(row.key) + len(row.body), *fact)
        for row, fact in zip(stored, facts, strict=True)
    ]
    return sorted(planted, key=lambda record: record.key)


@pytest.mark.parametrize(("seed", "count"), [(1, 0), (2, 1), (3, 9), (4, 40), (5, 70)])
async def test_following_cursors_yields_each_match_once_with_the_loops_counters(
    company, seed, count
):
    chance = random.Random(seed)
    records = await plant(company, chance, count)
    stops = set()

    for _ in range(16):
        options = {name: list(filter(None, values)) for name, values in MEMBERS.items()}
        options["text"] = TEXTS
        names = chance.sample(sorted(options), chance.choice([0, 1, 1, 2, 3]))
        wanted = {name: chance.choice(options[name]) for name in names}
        remaining, cursor, seen = records, None, []
        while True:
            limit, max_scanned = chance.choice([1, 2, 3, 7, 50]), chance.choice([1, 3, 7, 30, 1000])
            page = await page_of(
                company,
                "tool_artifact",
                filter=wanted,
                limit=limit,
                max_scanned_records=max_scanned,
                cursor=cursor,
            )
            listed = [entry["resource"]["id"] for entry in page["entries"]]
            assert (
                listed,
                page["scanned_records"],
                page["scanned_record_bytes"],
                page["skipped_non_platform_records"],
                page["stop_reason"],
            ) == expected_page(remaining, wanted, limit, max_scanned)
            seen += listed
            stops.add(page["stop_reason"])
            remaining, cursor = remaining[page["scanned_records"] :], page["next_cursor"]
            assert (cursor is None) == (page["stop_reason"] == "exhausted")
            if cursor is None:
                break
        assert seen == [each.id for each in records if each.members and matches(each, wanted)]

    if count >= 40:
        assert stops == {"exhausted", "entry_limit", "scan_limit", "byte_limit"}
