"""One suite for the unguarded operations, on memory, SQLite and PostgreSQL."""

import asyncio
import uuid

import pytest

from app.core.errors import StorageInconsistency, StorageUnavailable
from app.main import create_app
from app.store import Chain, Learner, Store
from app.store import learning_store as operations
from app.store import ledger_reads as reads
from app.store.documents import DocumentKey, document, learner_docs
from app.store.freezes import freeze_rows
from app.store.ledger import empty_head, head_after
from app.store.sessions import session_row, session_rows_in, session_rows_of
from app.store.tables import FREEZES, TOMBSTONES, FreezeRow, Tombstone
from app.store.user_rows import delete_user_rows, mark_heads_forgotten
from app.wiring import SCHEMA
from tests.store.rows import ANA, Bench, following
from tests.support.deployment import Deployment


@pytest.fixture(scope="module", params=["memory", "sqlite", "postgresql"])
def backend(request):
    return request.param


@pytest.fixture(scope="module")
def settings(backend, request, tmp_path_factory):
    url = request.getfixturevalue("postgresql_url") if backend == "postgresql" else None
    deployment = Deployment.of(tmp_path_factory.mktemp("store") / "data", url)
    if backend == "memory":
        deployment = deployment.configured(database_url="memory://")
    return deployment.settings()


@pytest.fixture(scope="module")
async def store(anyio_backend, settings):
    async with Store(settings, SCHEMA) as store:
        yield store


@pytest.fixture
def bench(store):
    return Bench(store._part(f"acme-{uuid.uuid4().hex}"))


async def test_the_kind_says_whether_it_outlives_the_process(bench, backend):
    assert bench.store.kind == ("memory" if backend == "memory" else "sql")


async def test_a_miss_is_none_or_empty(bench):
    chain = Chain.of_learner(ANA).id
    async with bench.store.snapshot() as reader:
        assert await reads.ledger_row(reader, "x") is None
        assert await reads.head(reader, chain) is None
        assert await document(reader, DocumentKey(ANA, "lessons", "x")) is None
        assert await session_row(reader, ANA, "s", "learner") is None
        assert await reads.chain_with_head(reader, chain) == (None, [])
        assert await reads.chain_rows(reader, chain) == []
        assert await reads.candidate_rows(reader, "x") == []
        assert await freeze_rows(reader) == []
        assert not await operations.is_forgotten(reader, "x")


async def test_a_ledger_row_comes_back_exactly_and_its_id_and_seq_are_taken(bench):
    chain = Chain.of_learner(ANA)
    row = following(empty_head(chain))._replace(body=b'{"b":1e16,\x00"a":-0.0}\xff')
    assert await bench.changes(operations.insert_ledger_row(row))

    for rival in (row._replace(seq=2), row._replace(id="another")):
        with pytest.raises(StorageInconsistency):
            await bench.changes(operations.insert_ledger_row(rival))

    assert await bench.read(reads.ledger_row, row.id) == row
    assert await bench.read(reads.chain_with_head, chain.id) == (None, [row])


async def test_rows_come_in_seq_order_and_a_candidate_with_its_verdicts(bench):
    chain = Chain.of_learner(ANA)
    first = await bench.append(chain, "candidate", id="z")
    other = await bench.append(chain, "candidate", id="y")
    verdicts = [await bench.append(chain, "verdict", id=id, on=first) for id in ("x", "w")]

    assert await bench.read(reads.chain_rows, chain.id) == [first, other, *verdicts]
    assert await bench.read(reads.chain_rows, chain.id, after=1, limit=2) == [other, verdicts[0]]
    assert await bench.read(reads.candidate_rows, "z") == [first, *verdicts]


async def test_a_concurrent_append_is_in_both_head_and_rows_or_in_neither(bench):
    chain = Chain.of_learner(ANA)
    await bench.append(chain)

    async def keep_appending():
        for _ in range(40):
            await bench.append(chain)

    appending = asyncio.create_task(keep_appending())
    seen = set()
    while not appending.done():
        async with bench.store.transaction() as transaction:
            head, rows = await reads.chain_with_head(transaction, chain.id)
        assert (head.seq, head.last_hash) == (len(rows), rows[-1].hash)
        seen.add(head.seq)
    await appending
    assert len(seen) > 1


async def test_a_learners_rows_leave_out_their_visits_and_other_people(bench):
    own = [await bench.append(Chain.of_learner(ANA)) for _ in range(2)]
    await bench.append(Chain.of_visitor(ANA))
    for other in (ANA._replace(user_id="ben"), ANA._replace(agent_id="other")):
        await bench.append(Chain.of_learner(other))

    assert await bench.read(reads.learner_ledger_rows, ANA) == own


async def test_an_agents_pending_rows_are_its_own_and_its_visitors_undecided_candidates(bench):
    agent = Chain.of_learner(ANA._replace(user_id=None))
    lower = await bench.append(Chain.of_visitor(ANA), "candidate", at=5)
    upper = await bench.append(Chain.of_visitor(ANA._replace(user_id="Zoe")), "candidate", at=5)
    own = [await bench.append(agent, "candidate", id=id, at=5) for id in ("b", "a")]
    await bench.append(agent, "verdict", on=await bench.append(agent, "candidate"))
    await bench.append(agent, "candidate", at=6)
    await bench.append(agent, "fact")
    await bench.append(Chain.of_learner(ANA), "candidate")
    await bench.append(Chain.of_learner(Learner("p", "other", None)), "candidate")

    assert await bench.read(reads.agent_pending_rows, "p", "a", 5) == [*own, upper, lower]


async def test_a_head_is_inserted_once_and_advances_only_from_where_it_stands(bench):
    chain = Chain.of_learner(ANA)
    first = head_after(empty_head(chain), following(empty_head(chain)))
    second = head_after(first, following(first))
    assert not await bench.changes(operations.advance_head(chain.id, 1, second))

    assert await bench.changes(operations.insert_head(first))
    assert not await bench.changes(operations.insert_head(second))
    assert not await bench.changes(operations.advance_head(chain.id, 2, second))
    assert await bench.read(reads.chain_with_head, chain.id) == (first, [])

    meddling = second._replace(user_id="ben", namespace="other", forgotten=True)
    assert await bench.changes(operations.advance_head(chain.id, 1, meddling))
    assert await bench.read(reads.head, chain.id) == second


async def test_marked_heads_do_not_advance(bench):
    marked = [Chain.of_learner(ANA), Chain.of_visitor(ANA._replace(agent_id="other"))]
    spared = [Chain.of_learner(ANA._replace(**{part: "x"})) for part in ("project_id", "user_id")]
    for chain in marked + spared:
        await bench.append(chain)

    assert await bench.write(mark_heads_forgotten, "p", "ana") == 2

    for chain in marked + spared:
        head = await bench.read(reads.head, chain.id)
        advanced = await bench.changes(operations.advance_head(chain.id, 1, head._replace(seq=2)))
        assert advanced == (not head.forgotten) == (chain in spared)


async def test_a_document_is_inserted_once_and_updated_only_from_its_version(bench):
    first, second, third = (bench.document("x", version=version) for version in (1, 2, 3))
    assert not await bench.changes(operations.update_document(second, first))

    assert await bench.changes(operations.insert_document(first))
    assert not await bench.changes(operations.insert_document(second))
    assert await bench.changes(operations.update_document(second, first))
    assert not await bench.changes(operations.update_document(third, first))

    assert await bench.read(document, DocumentKey(ANA, "lessons", "x")) == second


async def test_documents_sort_by_creation_and_then_bytewise(bench):
    rows = [bench.document("z", at=1), *(bench.document(id, at=2) for id in ("B", "a", "é"))]
    others = [bench.document("a", table="skills"), bench.document("a", ANA._replace(user_id="b"))]
    for row in reversed(rows + others):
        await bench.changes(operations.insert_document(row))

    assert await bench.read(learner_docs, "lessons", ANA) == rows
    assert await bench.read(learner_docs, "lessons", ANA, after=(2, "B"), limit=1) == [rows[2]]


async def test_the_first_freeze_stays_until_it_is_deleted(bench):
    def freeze(scope_key, mode, set_by="first"):
        row = FreezeRow(scope_key, mode, None, None, None, set_by, None, 1)
        return bench.sealed(FREEZES, row)

    rows = [freeze("Z", "off"), freeze("a", "frozen"), freeze("a", "off")]
    for row in reversed(rows):
        assert await bench.changes(operations.insert_freeze(row))
    assert not await bench.changes(operations.insert_freeze(freeze("a", "off", "second")))
    assert await bench.read(freeze_rows) == rows

    assert await bench.changes(operations.delete_freeze(rows[1]))
    assert not await bench.changes(operations.delete_freeze(rows[1]))
    assert await bench.read(freeze_rows) == [rows[0], rows[2]]


async def test_the_first_tombstone_stays(bench):
    first, second = (bench.sealed(TOMBSTONES, Tombstone("hash", at)) for at in (1, 2))

    assert await bench.changes(operations.insert_forgotten(first))
    assert not await bench.changes(operations.insert_forgotten(second))

    assert await bench.read(operations.is_forgotten, "hash")
    async with bench.store.snapshot() as reader:
        assert await reader.row(TOMBSTONES, "hash") == first


async def test_a_session_row_is_put_only_over_the_version_expected(bench):
    async def put(version, expected):
        row = bench.session("s", version=version, at=version)
        return await bench.write(operations.put_session_row, row, expected)

    assert not await put(1, 1)
    assert await put(1, 0)
    assert not await put(2, 0)
    assert not await put(2, 2)
    assert await put(2, 1)
    assert await put(7, None)

    stored = await bench.read(session_row, ANA, "s", "learner")
    assert (stored.version, stored.started_at) == (7, 1)


@pytest.mark.parametrize(("expected", "writers"), [(0, 1), (None, 4)])
async def test_session_rows_put_at_once(bench, expected, writers):
    rows = [bench.session("s", at=at) for at in range(4)]

    wrote = await asyncio.gather(
        *(bench.write(operations.put_session_row, row, expected) for row in rows)
    )

    assert sum(wrote) == writers


async def test_session_rows_of_a_user_and_in_a_session(bench):
    other_agent = bench.session("S", ANA._replace(agent_id="other"))
    learner, visitor = bench.session("s"), bench.session("s", kind="visitor")
    zoe = bench.session("s", ANA._replace(user_id="Zoe"), kind="visitor")
    other_project = bench.session("t", ANA._replace(project_id="other"))
    for row in (other_project, visitor, learner, zoe, other_agent):
        await bench.write(operations.put_session_row, row)

    assert await bench.read(session_rows_of, "p", "ana") == [other_agent, learner, visitor]
    assert (await bench.read(session_rows_of, None, "ana"))[3:] == [other_project]
    assert await bench.read(session_rows_in, "p", "a", "s") == [zoe, learner, visitor]


async def test_deleting_a_users_rows_counts_them_and_spares_all_else(bench):
    spared = [ANA._replace(user_id="an_"), ANA._replace(project_id="other")]
    for learner in (ANA, *spared):
        for chain in (Chain.of_learner(learner), Chain.of_visitor(learner)):
            await bench.append(chain)
        await bench.changes(operations.insert_document(bench.document("x", learner)))
        await bench.write(operations.put_session_row, bench.session("s", learner, kind="visitor"))
    await bench.changes(operations.insert_forgotten(bench.sealed(TOMBSTONES, Tombstone("h", 1))))

    deleted = await bench.write(delete_user_rows, "p", "ana")

    none = [
        "changes",
        "traits",
        "outcomes",
        "skills",
        "freezes",
        "resources",
        "evidence",
        "notes",
        "messages",
    ]
    expected = {"ledger": 2, "heads": 2, "lessons": 1, "sessions": 1} | dict.fromkeys(none, 0)
    assert dict(deleted) == expected
    assert await bench.read(reads.chain_with_head, Chain.of_visitor(ANA).id) == (None, [])
    assert await bench.read(learner_docs, "lessons", ANA) == []
    assert await bench.read(operations.is_forgotten, "h")
    for learner in spared:
        assert len(await bench.read(reads.learner_ledger_rows, learner)) == 1
        assert len(await bench.read(learner_docs, "lessons", learner)) == 1


async def test_a_transaction_commits_whole_or_not_at_all_and_its_handle_ends_with_it(bench):
    async def insert(id, *, failing):
        async with bench.store.transaction() as transaction:
            await transaction.apply(operations.insert_document(bench.document(id)))
            assert await document(transaction, DocumentKey(ANA, "lessons", id))
            if failing:
                raise LookupError
        return transaction

    with pytest.raises(LookupError):
        await insert("lost", failing=True)
    ended = await insert("stored", failing=False)

    assert [row.id for row in await bench.read(learner_docs, "lessons", ANA)] == ["stored"]
    with pytest.raises(RuntimeError, match="has ended"):
        await freeze_rows(ended)
    with pytest.raises(RuntimeError, match="has ended"):
        await ended.apply(operations.insert_document(bench.document("late")))


async def test_a_store_is_bound_to_one_company(bench, store):
    other = Bench(store._part(bench.store.company_id + "-corp"))
    chain = Chain.of_learner(ANA)
    own = await bench.append(chain, id="same")

    assert await other.read(reads.ledger_row, "same") is None
    await other.append(chain, id="same")
    await other.write(delete_user_rows, "p", "ana")

    assert await bench.read(reads.chain_rows, chain.id) == [own]


async def test_closing_releases_what_was_opened_and_nothing_borrowed(settings):
    async with Store(settings, SCHEMA) as store:
        bench = Bench(store._part(f"acme-{uuid.uuid4().hex}"))
        borrower = create_app(settings, store)
        async with borrower.router.lifespan_context(borrower):
            row = await bench.append(Chain.of_learner(ANA))
        assert await bench.read(reads.ledger_row, row.id) == row

    with pytest.raises(StorageUnavailable):
        await bench.read(reads.ledger_row, row.id)
