"""Every kind of fault, in every declared table where it can occur."""

import orjson
import pytest
import sqlalchemy as sa

from app.core.digest import sha256_hex
from app.identity.tables import CREDENTIALS
from app.memory.documents import DOCUMENTS
from app.records.tables import RECORD_TERMS, RECORDS
from app.store.ledger.rows import GENESIS, HEADS, LEDGER
from app.store.tables.own import ERASED_ROWS, LEAVES, SEAL_QUEUE
from app.store.tree.tables import CHECKPOINTS, TREE_NODES
from app.store.verify.verification import verified_tables
from app.wiring import SCHEMA
from tests.audit import damage
from tests.audit.damage import problems_after, update, wipe
from tests.audit.filling import fill
from tests.audit.support import ALICE
from tests.support.api import SHARED
from tests.support.learners import Learning
from tests.support.samples import artifact

TABLES = verified_tables(SCHEMA)
KEYED = [table for table in TABLES if table.key]
# A fault in any other table is named by the table's name.
WORDS = {
    LEDGER: ("ledger row", "sequence", "head"),
    HEADS: ("head",),
    SEAL_QUEUE: ("queued",),
    LEAVES: ("sealed", "leaves"),
    ERASED_ROWS: ("forget",),
    TREE_NODES: ("`tree_nodes`",),
    CHECKPOINTS: ("checkpoint",),
}


def each(tables):
    return pytest.mark.parametrize("table", tables, ids=lambda table: table.name)


@pytest.fixture(scope="module")
async def filled(running):
    async with running.company() as company:
        await fill(company)
        yield company


def names(problems, table):
    words = WORDS.get(table, [f"`{table.name}`"])
    return any(word in problem.reason for problem in problems for word in words)


async def chain_of(company, chain):
    rows = [row for row in await company.rows(LEDGER) if row.chain == chain.id]
    return sorted(rows, key=lambda row: row.seq)


def rehashed(row, **members):
    """The row with other members in its body and columns, and a hash to match."""
    body = orjson.dumps(orjson.loads(row.body) | members)
    columns = {name: value for name, value in members.items() if name in LEDGER.columns}
    return update(LEDGER, row, body=body, hash=sha256_hex(body), **columns)


@each(KEYED)
async def test_the_company_fills_the_table(filled, table):
    assert len(await filled.rows(table)) >= 2, "add writes for this table to filling.py"


@each(TABLES)
async def test_a_change_to_any_column_is_named(filled, table):
    rows = await filled.rows(table)
    for column in table.columns:
        problems = await problems_after(filled, damage.changes(table, rows, column))
        assert names(problems, table), (column, problems)


@each(TABLES)
async def test_a_deleted_row_is_named(filled, table):
    attempts = ([table.deletes([row])] for row in await filled.rows(table))
    assert names(await problems_after(filled, attempts), table)


@each(KEYED)
async def test_an_inserted_row_is_named(filled, table):
    attempts = ([table.inserts([damage.copy_of(table, row)])] for row in await filled.rows(table))
    assert names(await problems_after(filled, attempts), table)


@each(KEYED)
async def test_two_swapped_rows_are_named(filled, table):
    assert names(await problems_after(filled, damage.swaps(table, await filled.rows(table))), table)


@each(SCHEMA.chained)
async def test_a_row_forged_with_a_fitting_digest_is_named_with_its_chain(filled, table):
    row = (await filled.rows(table))[0]
    forged = table.anchored(filled.id, row, row.anchor.chain, row.anchor.seq)
    (writer,) = (each for each in await filled.rows(LEDGER) if row.anchor.digest in str(each.body))

    problems = await problems_after(filled, [table.steps([table.replace(row, forged)])])
    assert {problem[:3] for problem in problems if f"`{table.name}`" in problem.reason} == {
        (f"a row of `{table.name}` is unaccounted for", writer.chain_key, None),
        (
            f"a row of `{table.name}` that this ledger row wrote is missing",
            writer.chain_key,
            writer.id,
        ),
    }


@pytest.mark.sqlite
@each(TABLES)
async def test_a_value_of_the_wrong_type_is_named(filled, table):
    rows = await filled.rows(table)
    for column in table.columns:
        # Values that a digest or Python's own hash could mistake for the right ones.
        right = table.c[column]
        if right.type.python_type is bytes:
            wrong = sa.func.lower(sa.func.hex(right))
        else:
            wrong = sa.cast(sa.func.coalesce(right, ""), sa.LargeBinary)
        if table.name == "messages" and column in ("who", "thread_id"):
            continue  # Constraints keep these from it.
        attempts = ([update(table, row, **{column: wrong})] for row in rows)
        reasons = [problem.reason for problem in await problems_after(filled, attempts)]
        assert f"a row of `{table.name}` holds a value of the wrong type in `{column}`" in reasons


@pytest.mark.sqlite
async def test_text_that_is_not_utf8_is_named(filled):
    row = (await filled.rows(RECORDS))[0]
    broken = sa.cast(sa.literal(b"secret\xff"), sa.Text)
    (problem,) = await problems_after(filled, [[update(RECORDS, row, title=broken)]])
    assert "`records` is unreadable" in problem.reason
    assert "secret" not in problem.reason


@pytest.mark.parametrize(
    ("members", "reason"),
    [
        ({"prev_hash": GENESIS}, "the link is broken"),
        ({"id": "0"}, "the id does not sort after"),
        ({"company_id": "another"}, "`company_id` disagrees"),
        ({"format": "ledger.v9"}, "`format` disagrees"),
        ({"wrote": [7]}, "unreadable"),
        ({"deleted": [["records"]]}, "unreadable"),
        ({"facts": None}, "unreadable"),
    ],
)
async def test_a_chain_has_one_fault_named_though_its_hash_fits(filled, members, reason):
    row = (await chain_of(filled, ALICE))[1]
    first, *others = await problems_after(filled, [[rehashed(row, **members)]])

    assert (first.chain_key, first.row_id) == (ALICE.key, members.get("id", row.id))
    assert reason in first.reason
    assert not [each for each in others if "link" in each.reason or "head" in each.reason]


@pytest.mark.parametrize("body", [b"", b"\xff", b"[]", b"{}", b"null", b"[" * 5000])
async def test_an_unreadable_body_is_named(filled, body):
    row = (await chain_of(filled, ALICE))[0]
    problems = await problems_after(filled, [[update(LEDGER, row, body=body)]])
    assert problems[0][:3] == ("the ledger row's body is unreadable", ALICE.key, row.id)


async def test_a_commitment_of_any_shape_is_only_a_missing_row(filled):
    row = (await chain_of(filled, ALICE))[-1]
    problems = await problems_after(filled, [[rehashed(row, wrote=[[{"a": []}, [1.5]]])]])
    assert any("that this ledger row wrote is missing" in each.reason for each in problems)


async def test_a_stale_head_and_a_head_without_rows_are_named(filled):
    *_, earlier, last = await chain_of(filled, ALICE)
    (head,) = (head for head in await filled.rows(HEADS) if head.chain == ALICE.id)
    stale = update(HEADS, head, last_id=earlier.id, last_hash=earlier.hash, seq=earlier.seq)

    (problem,) = await problems_after(filled, [[stale]])
    assert (problem.chain_key, problem.row_id) == (ALICE.key, last.id)
    assert "the head is stale" in problem.reason
    problems = await problems_after(filled, [[wipe(LEDGER, LEDGER.c.chain == ALICE.id)]])
    assert problems[0][:3] == ("the head has no ledger rows", ALICE.key, last.id)


async def test_an_older_version_of_a_row_put_back_is_named(company):
    table = CREDENTIALS
    key = (await company.key("dana")).credential["id"]
    (active,) = (row for row in await company.rows(table) if row.id == key)
    await company.admin.ok(f"/credentials/{key}/revoke", expected_revision=1)
    (revoked,) = (row for row in await company.rows(table) if row.id == key)

    assert names(
        await problems_after(company, [table.steps([table.replace(revoked, active)])]), table
    )


async def test_a_company_emptied_of_everything_is_not_sound(company):
    steps = [wipe(table) for table in TABLES if await company.rows(table)]
    (problem,) = await problems_after(company, [steps])
    assert problem[:3] == ("the company's own chain is missing", "c", None)


async def test_a_finding_names_the_item_and_what_to_do(company, dana):
    change = await Learning(dana, SHARED, "ana").kept()
    await dana.ok("/tools/artifacts", scope=SHARED, artifact=artifact(id="csv-export"))
    (lesson,) = await company.rows(DOCUMENTS)
    owner = 'project "billing", agent "clerk", user "ana"'

    edited, *_ = await problems_after(company, [[update(DOCUMENTS, lesson, body=b"{}")]])
    lost, *_ = await problems_after(company, [[wipe(DOCUMENTS)]])
    unindexed, *_ = await problems_after(company, [[wipe(RECORD_TERMS)]])

    assert edited.item == f'document (table "lessons", {owner}, id "currency")'
    assert lost.item.startswith('document written by ledger row (kind "lesson", time "20')
    assert lost.item.endswith(f'{owner}, change "{change["id"]}")')
    assert unindexed.item == 'record (kind "tool_artifact", id "csv-export")'
    assert "restore the company" in edited.advice
    assert "no data is lost" in unindexed.advice


async def test_the_report_stops_at_a_hundred_problems(filled):
    extra = [RECORD_TERMS.load((f"word{number}", b"stamp")) for number in range(500)]
    assert len(await problems_after(filled, [[RECORD_TERMS.inserts(extra)]])) == 100
