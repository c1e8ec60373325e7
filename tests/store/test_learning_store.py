"""One suite for the store's named operations, on memory, SQLite and PostgreSQL."""

import uuid

import pytest

from app.core.errors import StorageInconsistency, StorageUnavailable
from app.identity.credentials import create_company
from app.learners.freezing import FreezeTarget, delete_freeze, insert_freeze
from app.main import create_app
from app.memory.documents import (
    DocumentKey,
    document,
    insert_document,
    learner_docs,
    update_document,
)
from app.memory.joining import Seat
from app.memory.sessions import put_session_row, session_row, session_rows_in, session_rows_of
from app.store import Chain, Learner, Store
from app.store.erasure.forget import insert_forgotten
from app.store.erasure.user_rows import delete_user_rows, mark_heads_forgotten
from app.store.freezes import freeze_rows
from app.store.guards import is_forgotten
from app.store.ledger.reads import candidate_rows, chain_rows, head
from app.store.ledger.rows import HEADS, advance_head, insert_head, insert_ledger_row
from app.wiring import SCHEMA
from tests.support.deployment import Deployment

ANA = Learner("p", "a", "ana")
CHAIN = Chain.of_learner(ANA)
LESSON = DocumentKey(ANA, "lessons", "x")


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


async def new_company(store):
    company_id = f"acme-{uuid.uuid4().hex}"
    await create_company(store, company_id, "admin")
    return await store.company(company_id)


@pytest.fixture
async def acme(store):
    return await new_company(store)


async def read(company, operation, *arguments, **options):
    async with company.read() as reader:
        return await operation(reader, *arguments, **options)


async def run(company, operation, *arguments, **options):
    async with company.write_alone(None) as write:
        return await operation(write, *arguments, **options)


async def append(company, chain, *edits, **options):
    async with company.write_alone(None) as write:
        return await write.append(chain, "test", *edits, **options)


async def changes(company, step):
    """Whether the step, run past the guards, changed a row."""
    async with company.transaction() as transaction:
        return await transaction.apply(step) == [1]


async def add_document(company, key, *, at=1):
    chain = Chain.of_learner(key.owner)
    return (await append(company, chain, insert_document(key, {}, "change", at))).rows[0]


async def test_the_kind_says_whether_it_outlives_the_process(acme, backend):
    assert acme.kind == ("memory" if backend == "memory" else "sql")


async def test_a_miss_is_none_or_empty(acme):
    async with acme.read() as reader:
        assert await head(reader, CHAIN.id) is None
        assert await document(reader, LESSON) is None
        assert await session_row(reader, ANA, "s", "learner") is None
        assert await chain_rows(reader, CHAIN.id) == []
        assert await candidate_rows(reader, "x") == []
        assert await freeze_rows(reader) == []
        assert not await is_forgotten(reader, "x")


async def test_a_ledger_row_comes_back_exactly_and_its_id_and_seq_are_taken(acme):
    await append(acme, CHAIN)
    (first,) = await read(acme, chain_rows, CHAIN.id)
    row = first._replace(id="second", seq=2, body=b'{"b":1e16,\x00"a":-0.0}\xff')
    assert await changes(acme, insert_ledger_row(row))

    for rival in (row._replace(seq=3), row._replace(id="another")):
        with pytest.raises(StorageInconsistency):
            await changes(acme, insert_ledger_row(rival))
    assert await read(acme, chain_rows, CHAIN.id) == [first, row]


async def test_rows_come_in_seq_order_and_a_candidate_with_its_verdicts(acme):
    for id, candidate_id in ["zz", "yy", "xz", "wz"]:
        await append(acme, CHAIN, row_id=id, candidate_id=candidate_id)

    async def ids(*arguments, **options):
        return "".join(row.id for row in await read(acme, *arguments, **options))

    assert await ids(chain_rows, CHAIN.id) == "zyxw"
    assert await ids(chain_rows, CHAIN.id, after=1, limit=2) == "yx"
    assert await ids(candidate_rows, "z") == "zxw"


async def test_a_head_is_inserted_once_and_advances_only_from_where_it_stands(acme):
    await append(acme, CHAIN)
    first = await read(acme, head, CHAIN.id)
    second = first._replace(seq=2, last_id="second")

    assert not await changes(acme, insert_head(second))
    assert not await changes(acme, advance_head(CHAIN.id, 2, second))
    assert not await changes(acme, advance_head(b"absent", 1, second))
    assert await read(acme, head, CHAIN.id) == first

    meddling = second._replace(user_id="ben", namespace="other", forgotten=True)
    assert await changes(acme, advance_head(CHAIN.id, 1, meddling))
    assert await read(acme, head, CHAIN.id) == second


async def test_marked_heads_do_not_advance(acme):
    marked = [CHAIN, Chain.of_visitor(ANA._replace(agent_id="other"))]
    spared = [Chain.of_learner(ANA._replace(**{part: "x"})) for part in ("project_id", "user_id")]
    for chain in marked + spared:
        await append(acme, chain)

    assert await run(acme, mark_heads_forgotten, "p", "ana") == 2
    for chain in marked + spared:
        found = await read(acme, head, chain.id)
        advanced = await changes(acme, advance_head(chain.id, 1, found._replace(seq=2)))
        assert advanced == (not found.forgotten) == (chain in spared)


async def test_a_document_is_inserted_once_and_updated_only_from_its_version(acme):
    first = await add_document(acme, LESSON)
    (second,) = (await append(acme, CHAIN, update_document(first, LESSON, [], "next", 2))).rows

    for stale in (insert_document(LESSON, {}, "c", 3), update_document(first, LESSON, 3, "c", 3)):
        with pytest.raises(StorageInconsistency):
            await append(acme, CHAIN, stale)
    assert await read(acme, document, LESSON) == second
    assert (second.version, second.created_at, second.updated_at) == (2, 1, 2)


async def test_documents_sort_by_creation_and_then_bytewise(acme):
    for id, at in [("é", 2), ("a", 2), ("B", 2), ("z", 1)]:
        await add_document(acme, LESSON._replace(id=id), at=at)
    await add_document(acme, LESSON._replace(table="skills"))
    await add_document(acme, LESSON._replace(owner=ANA._replace(user_id="b")))

    rows = await read(acme, learner_docs, "lessons", ANA)
    assert [row.id for row in rows] == ["z", "B", "a", "é"]
    assert await read(acme, learner_docs, "lessons", ANA, after=(2, "B"), limit=1) == [rows[2]]


async def test_freezes_sort_bytewise_and_stay_until_they_are_deleted(acme):
    async def listed():
        return [(row.agent_key, row.mode) for row in await read(acme, freeze_rows)]

    freezes = [("Z", "off"), ("a", "frozen"), ("a", "off")]
    for agent_id, mode in [*reversed(freezes), freezes[0]]:
        await run(acme, insert_freeze, FreezeTarget(agent_id=agent_id), mode, None, set_by="key")
    assert await listed() == freezes

    assert await run(acme, delete_freeze, FreezeTarget(agent_id="a"), "frozen")
    assert not await run(acme, delete_freeze, FreezeTarget(agent_id="a"), "frozen")
    assert await listed() == [freezes[0], freezes[2]]


async def test_the_first_tombstone_stays(acme):
    first = await run(acme, insert_forgotten, "hash")
    async with acme.write_alone(None) as write:
        write.now = first + 1000
        assert await insert_forgotten(write, "hash") == first
    assert await read(acme, is_forgotten, "hash")


async def test_a_session_row_is_put_only_over_the_version_expected(acme):
    first = await run(acme, Seat(ANA, "s").join)
    second = await run(acme, put_session_row, first, first)

    for stale in (None, first):
        with pytest.raises(StorageInconsistency):
            await run(acme, put_session_row, second, stale)
    assert await read(acme, session_row, ANA, "s", "learner") == second
    assert (second.version, second.started_at) == (2, first.started_at)


async def test_session_rows_of_a_user_and_in_a_session(acme):
    seats = [
        Seat(ANA._replace(project_id="other"), "t"),
        Seat(ANA, "s"),
        Seat(ANA._replace(user_id="Zoe"), "s"),
        Seat(ANA._replace(agent_id="other"), "S"),
    ]
    other_project, learner, zoe, other_agent = [await run(acme, seat.join) for seat in seats]

    assert await read(acme, session_rows_of, "p", "ana") == [other_agent, learner]
    assert await read(acme, session_rows_of, None, "ana") == [other_agent, learner, other_project]
    assert await read(acme, session_rows_in, "p", "a", "s") == [zoe, learner]


async def test_deleting_a_users_rows_counts_them_and_spares_all_else(acme):
    spared = [ANA._replace(user_id="an_"), ANA._replace(project_id="other")]
    for learner in (ANA, *spared):
        await add_document(acme, LESSON._replace(owner=learner))
        await run(acme, Seat(learner, learner.user_id).join)
        await append(acme, Chain.of_visitor(learner))
    await run(acme, insert_forgotten, "hash")

    deleted = await run(acme, delete_user_rows, "p", "ana")

    assert +deleted == {"ledger": 3, "heads": 2, "lessons": 1, "sessions": 1}
    assert deleted.keys() - (+deleted).keys() >= {
        *("changes", "traits", "outcomes", "skills", "freezes"),
        *("resources", "evidence", "notes", "messages"),
    }
    assert await read(acme, chain_rows, Chain.of_visitor(ANA).id) == []
    assert await read(acme, learner_docs, "lessons", ANA) == []
    assert await read(acme, is_forgotten, "hash")
    for learner in spared:
        assert len(await read(acme, chain_rows, Chain.of_learner(learner).id)) == 2
        assert len(await read(acme, learner_docs, "lessons", learner)) == 1


async def test_a_write_commits_whole_or_not_at_all_and_its_handle_ends_with_it(acme):
    async def insert(id, *, failing):
        key = LESSON._replace(id=id)
        async with acme.write(None, CHAIN) as write:
            await write.append(CHAIN, "test", insert_document(key, {}, "change", 1))
            assert await document(write, key)
            if failing:
                raise LookupError
        return write

    with pytest.raises(LookupError):
        await insert("lost", failing=True)
    ended = await insert("stored", failing=False)

    assert [row.id for row in await read(acme, learner_docs, "lessons", ANA)] == ["stored"]
    with pytest.raises(RuntimeError, match="has ended"):
        await freeze_rows(ended)
    with pytest.raises(RuntimeError, match="has ended"):
        await ended.apply(HEADS.deletes([await read(acme, head, CHAIN.id)]))


async def test_a_store_is_bound_to_one_company(acme, store):
    other = await new_company(store)
    await append(acme, CHAIN, row_id="same")
    assert await read(other, chain_rows, CHAIN.id) == []

    await append(other, CHAIN, row_id="same")
    await run(other, delete_user_rows, "p", "ana")
    assert [row.id for row in await read(acme, chain_rows, CHAIN.id)] == ["same"]


async def test_closing_releases_what_was_opened_and_nothing_borrowed(settings):
    async with Store(settings, SCHEMA) as store:
        acme = await new_company(store)
        borrower = create_app(settings, store)
        async with borrower.router.lifespan_context(borrower):
            await append(acme, CHAIN)
        assert await read(acme, head, CHAIN.id)
    with pytest.raises(StorageUnavailable):
        await read(acme, head, CHAIN.id)
