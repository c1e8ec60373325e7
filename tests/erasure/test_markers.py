"""A forget takes all that a person owns, and nothing else."""

import json
import logging
from collections import Counter

import pytest

from app.core.logs import JsonFormatter
from app.memory.tables import CHANGES
from app.records.kind import kinds_of
from app.records.tables import RECORDS
from app.store.ledger.rows import HEADS
from app.wiring import SCHEMA
from tests.erasure.planting import Owner, open_company, plant_everywhere
from tests.erasure.support import (
    export,
    files_holding,
    forget,
    holds,
    retained,
    say,
    stable_dump,
    tables_holding,
    write_artifacts,
)

RESOURCE_KINDS = [name for name, kind in kinds_of(SCHEMA).items() if not kind.parents]


@pytest.fixture
async def owners(company):
    host = await open_company(company)
    owners = [await Owner.arrive(company, host) for _ in range(2)]
    await plant_everywhere(*owners)
    return owners


async def crowd(company, owners):
    """Thousands of rows that share pages, whose splits leave copies behind in SQLite's file."""
    await write_artifacts(company.store, [(each.name, each.marker) for each in owners], 1001)
    for _ in range(10):
        for each in owners:
            await say(each.host, each.name, "crowded", *[f"I am {each.marker}"] * 50)


async def listings(company):
    """All that an administrator can list, as text."""
    admin = company.admin
    items = [
        (await admin.get(path, limit=100)).json()
        for path in ("/credentials", "/login-accounts", "/company/freezes")
    ]
    for path in ("changes", "learners", "agents", "conversations"):
        items += await admin.pages(f"/company/{path}/query")
    for table in ("traits", "lessons", "skills", "outcomes", "notes", "values"):
        items += await admin.pages("/company/memory/query", table=table)
    for thread in await admin.pages("/company/conversations/query"):
        named = {name: thread[name] for name in ("project_id", "agent_id", "thread")}
        items.append(await admin.ok("/company/conversations/read", **named))
    for kind in RESOURCE_KINDS:
        items.append(await admin.ok("/company/learning/query", query={"kind": kind}))
    items += await admin.pages("/company/ledger/chains")
    items += await admin.pages("/company/ledger/rows", chain_key="c")
    return json.dumps(items)


async def test_the_planting_reaches_every_table_and_kind_that_a_person_can_own(
    running, company, owners
):
    marker = owners[0].marker

    personal = {table.name for table in SCHEMA.chained if table.personal}
    worded = (personal | {"search_postings"}) - {"withdrawals"}
    assert await tables_holding(running, company, marker) >= worded
    assert "withdrawals" in await tables_holding(running, company, owners[0].name)
    planted = {row.kind for row in await company.rows(RECORDS) if holds(row, marker)}
    assert planted == {name for name, kind in kinds_of(SCHEMA).items() if kind.scoped}


async def test_a_marker_is_nowhere_after_a_forget(running, company, owners, caplog):
    caplog.set_level(logging.DEBUG, "app")
    caplog.handler.setFormatter(JsonFormatter())
    gone, staying = owners
    await crowd(company, owners)
    assert gone.marker in await listings(company)
    on_sqlite = running.deployment.dialect == "sqlite"
    assert bool(files_holding(running.deployment, gone.marker)) == on_sqlite

    receipt = await forget(company, gone.name)

    assert files_holding(running.deployment, gone.marker) == set()
    assert await tables_holding(running, company, gone.marker) == set()
    shown = await listings(company) + json.dumps([receipt, await export(company, gone.name)])
    assert staying.marker in shown
    assert gone.marker not in shown
    assert "/learners/forget" in caplog.text
    assert gone.marker not in caplog.text
    assert gone.name not in caplog.text

    # The name stays in the one shared record that the receipt owns up to, and nowhere else.
    assert retained(receipt, "shared_records")["ids"] == [gone.policy_id]
    assert await tables_holding(running, company, gone.name) == {"records", "record_terms"}
    naming = [row.id for row in await company.rows(RECORDS) if holds(row, gone.name)]
    assert naming == [gone.policy_id]


async def test_everyone_elses_rows_stay_byte_for_byte(company, owners):
    gone, staying = owners
    before, exported = await stable_dump(company), await export(company, staying.name)
    stamps = {row.stamp for row in await company.rows(RECORDS) if holds(row, gone.marker)}
    chains = {head.chain for head in await company.rows(HEADS) if head.user_id == gone.name}
    changes = {row.id for row in await company.rows(CHANGES) if row.user_id == gone.name}

    await forget(company, gone.name)

    after = await stable_dump(company)
    # A chain's id is a plain hash of its owner's name, which could be tried against it.
    assert [table for table, rows in after.items() if any(map(chains.intersection, rows))] == []

    def was_theirs(row):
        named = holds(row, gone.name) or holds(row, gone.marker)
        return named or row[-1] in stamps | changes or row[0] in chains

    missing = {
        table: [row for row in set(rows) - set(after[table]) if not was_theirs(row)]
        for table, rows in before.items()
    }
    # What is left to differ: two heads that moved on, totals, and the notes of erasure on threads.
    assert sorted(head[1] for head in missing.pop("heads")) == ["a|billing|clerk", "c"]
    del missing["record_counts"], missing["stored_bytes"]
    assert len(missing.pop("threads")) == 3
    # And the mark of a withdrawn summary about them, which goes with that summary.
    marks = [missing.pop(name) for name in ("withdrawals", "search_withdrawn", "search_sizes")]
    assert list(map(len, marks)) == [1, 1, 1]
    assert {table: rows for table, rows in missing.items() if rows} == {}
    assert await export(company, staying.name) == exported


@pytest.mark.parametrize("project_id", [None, "billing"])
async def test_the_export_the_dry_run_and_the_forget_count_the_same(company, owners, project_id):
    gone, other = owners
    lines, counts = await export(company, gone.name, project_id)
    before = await stable_dump(company)

    dry_run = await forget(company, gone.name, project_id, dry_run=True)
    assert await stable_dump(company) == before
    receipt = await forget(company, gone.name, project_id)

    assert counts == dry_run["deleted"] == receipt["deleted"]
    assert dry_run["retained"] == receipt["retained"]
    none = {label for label, count in counts.items() if not count}
    assert none == ({"notes"} if project_id else set())
    after = await stable_dump(company)
    for dump in (before, after):
        dump["freezes"] += dump["earlier_freezes"]
    for table in ("ledger", "heads", "changes", "sessions", "messages", "freezes"):
        kept = {row[: 1 if table == "heads" else None] for row in after[table]}
        went = [row for row in before[table] if row[: 1 if table == "heads" else None] not in kept]
        assert len(went) == counts[table], table
    shown = Counter(line["table"] for line in lines)
    assert shown == Counter(counts) + Counter(credentials=1, accounts=1)
    text = json.dumps(lines)
    assert other.marker not in text
    assert gone.key.secret[-43:] not in text
    assert "argon2" not in text
