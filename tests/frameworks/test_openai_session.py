"""`LedgerSession` beside the SDK's own `SQLiteSession`."""

import asyncio
import json
import random
from contextlib import closing

import httpx
import pytest
from agents import SessionSettings, SQLiteSession
from agents.extensions.memory import EncryptedSession
from agents.memory import Session

from learning_ledger import AsyncLedger, Ledger
from learning_ledger.errors import InvalidRequest, LedgerError
from learning_ledger.openai_agents import LedgerSession
from tests.support.api import SHARED
from tests.support.conversations import Conversation, assistant, calls, summary
from tests.support.stored import unchanged

PLACE = {"project": SHARED["project_id"], "agent": SHARED["agent_id"]}
THREAD = {"project_id": PLACE["project"], "agent_id": PLACE["agent"], "thread": "chat"}
WORDS = ["", " ", "Invoice 4471", "привіт 😀", "nul \x00 \u2028\r\n", 'quotes \\ " %_', "e\u0301"]
LEAVES = [
    None,
    True,
    0,
    1,
    1.0,
    -0.0,
    1e-7,
    1e22,
    0.1 + 0.2,
    2**53 + 1,
    2**64 - 1,
    -(2**63),
    *WORDS,
]


def said(text, role="user"):
    return {"role": role, "content": text}


def any_json(rng, depth=3):
    if not depth or rng.random() < 0.4:
        return rng.choice(LEAVES)
    inner = [any_json(rng, depth - 1) for _ in range(rng.randint(0, 3))]
    keyed = {rng.choice([*WORDS, 7, "item", "upTo"]): each for each in inner}
    return rng.choice([inner, tuple(inner), keyed, keyed])


def any_item(rng):
    text, id = rng.choice(WORDS), f"call_{rng.randrange(3)}"
    picture = {"type": "input_image", "image_url": "data:image/png;base64,iVBORw0KGgo="}
    parts = [{"type": "output_text", "text": text, "annotations": []}, {"refusal": text}]
    return rng.choice(
        [
            said(text, rng.choice(["user", "assistant", "system", "developer"])),
            said([{"type": "input_text", "text": text}, picture]),
            {"type": "message", "role": "assistant", "id": "msg_1", "content": parts},
            {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": text},
            {"type": "function_call", "call_id": id, "name": "find", "arguments": "{ }"},
            {"type": "function_call_output", "call_id": id, "output": any_json(rng)},
            {"type": "mcp_approval_response", "approval_request_id": id, "approve": True},
            {"type": "compaction", "encrypted_content": text},
            {"type": any_json(rng), "role": any_json(rng), "content": any_json(rng)},
            said(any_json(rng)),
            {},
        ]
    )


def any_operation(rng):
    count = rng.choice([0, 1, 1, 2, 3, 5, 8, 13] * 3 + [101, 230])
    return rng.choices(
        [
            ("add_items", [any_item(rng) for _ in range(count)]),
            ("get_items", rng.choice([None, None, 0, 1, 2, 7, 100, 201, 2**31 - 1, 2**40])),
            ("pop_item",),
            ("clear_session",),
        ],
        weights=[6, 6, 5, 1],
    )[0]


@pytest.fixture
async def engine(company):
    return await company.key("engine", "memory_read", "memory_write", "learner_host")


@pytest.fixture
async def session_of(engine):
    ledger = engine.ledger
    return lambda user="dana", id="chat", **more: LedgerSession(
        id, ledger, **PLACE, user=user, **more
    )


@pytest.mark.parametrize("seed", range(4))
async def test_random_operations_give_what_the_sdks_session_gives(session_of, tmp_path, seed):
    rng = random.Random(seed)
    settings = [None, SessionSettings(limit=4), {"limit": 150}, SessionSettings()][seed]
    histories = [("dana", "chat"), ("dana", "чат / 2"), ("erin", "chat"), (None, "chat")]
    for step in range(90):
        user, id = rng.choice(histories[: seed + 1])
        name, *arguments = any_operation(rng)
        ours = session_of(user, id, session_settings=settings)
        with closing(SQLiteSession(id, tmp_path / str(user), session_settings=settings)) as theirs:
            for call in (lambda it: getattr(it, name)(*arguments), lambda it: it.get_items(2**20)):  # noqa: B023
                # As text, in which 1, 1.0 and true differ, and so does the order of keys.
                assert json.dumps(await call(ours)) == json.dumps(await call(theirs)), (step, name)


async def test_it_is_a_session_that_the_sdks_wrappers_take(company, session_of):
    assert isinstance(session_of(), Session)
    sealed = EncryptedSession("chat", session_of(), encryption_key="a key for this test")
    await sealed.add_items([said("Plain words"), said("More")])
    assert await sealed.pop_item() == said("More")
    assert await sealed.get_items() == [said("Plain words")]
    assert "Plain words" not in str(await company.dump())


async def test_the_user_must_be_named_and_the_client_asynchronous(running):
    with pytest.raises(TypeError, match="user"):
        LedgerSession("chat", AsyncLedger(http_client=running.http), **PLACE)
    with Ledger() as blocking, pytest.raises(TypeError, match="AsyncLedger"):
        LedgerSession("chat", blocking, **PLACE, user="dana")


async def test_a_guessed_id_reaches_nothing_of_anothers(engine, session_of):
    await session_of("dana").add_items([said("My secret")])
    await Conversation(engine).append(summary(1, "Dana has a secret"))
    for stranger in (session_of("mallory"), session_of(None)):
        assert (await stranger.get_items(), await stranger.pop_item()) == ([], None)
        await stranger.clear_session()
    assert await session_of("dana").get_items() == [said("My secret")]


async def test_administrators_read_the_words_and_what_was_taken_back(company, session_of):
    session = session_of()
    answer = [{"type": "output_text", "text": "Yes."}, {"type": "refusal", "refusal": "No more."}]
    output = {"type": "function_call_output", "call_id": "1", "output": "paid"}
    await session.add_items([said("Paid?"), said("Be brief.", "system"), output])
    await session.add_items([said(answer, "assistant")])
    await session.pop_item()

    rows = (await company.admin.ok("/company/conversations/read", **THREAD))["messages"]
    assert [(row["who"], row["text"], "withdrawn_at_millis" in row) for row in rows] == [
        ("user", "Paid?", False),
        ("user", None, False),
        ("tool", None, False),
        ("assistant", "Yes.\nNo more.", True),
    ]
    assert {row["owner"] for row in rows} == {"dana"}


async def test_another_programs_text_is_a_message_and_its_calls_an_error(engine, session_of):
    await Conversation(engine).append(assistant("A colleague here."), started_by="dana")
    assert await session_of().get_items() == [said("A colleague here.", "assistant")]
    await Conversation(engine).append(calls("a"))
    with pytest.raises(LedgerError, match="row 2"):
        await session_of().get_items()


async def test_large_items_are_split_over_requests_and_pages(session_of):
    items = [said("é" * 2**20), said("b" * (8 * 2**20 - 8300)), said("c" * 3 * 2**20), said("d")]
    session = session_of()
    await session.add_items(items)
    assert await session.get_items() == items
    assert await session.get_items(3) == items[1:]


def nested(levels):
    return {"in": nested(levels - 1)} if levels else 0


@pytest.mark.sqlite
@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: said("x" * 8 * 2**20), "bytes"),
        (lambda: said(float("nan")), "float"),
        (lambda: said(2**64), "integer"),
        (lambda: said("\ud800"), "Unicode"),
        (lambda: said(b"bytes"), "bytes"),
        (lambda: nested(61), "60 levels"),
    ],
)
async def test_a_refused_batch_adds_nothing_however_long(company, session_of, make, cause):
    session = session_of()
    async with unchanged(company):
        with pytest.raises(InvalidRequest, match=rf"items\[150\].*{cause}"):
            await session.add_items([said("Fine")] * 150 + [make()])


async def test_the_edges_that_the_manual_names(session_of):
    session = session_of()
    await session.add_items([nested(60), None])
    assert await session.get_items() == [nested(60), None]
    assert await session.get_items(-1) == []


async def test_batches_added_at_once_stay_whole(session_of):
    session, batches = session_of(), [[said(name)] * 150 for name in "ab"]
    await asyncio.gather(*map(session.add_items, batches))
    assert await session.get_items() == batches[0] + batches[1]


async def test_sessions_that_pop_at_once_each_get_another_item(session_of):
    await session_of().add_items([said(text) for text in "abcd"])
    popped = await asyncio.gather(*(session_of().pop_item() for _ in range(5)))
    assert sorted(each["content"] for each in popped if each) == list("abcd")


class Watched(httpx.AsyncBaseTransport):
    """Passes requests to the service, and calls `after` before each answer returns."""

    def __init__(self, http, after):
        self._http, self._after = http, after

    async def handle_async_request(self, request):
        response = await self._http.send(request)
        self._after()
        return response


def watched_session(running, engine, after):
    http = httpx.AsyncClient(transport=Watched(running.http, after))
    ledger = AsyncLedger(str(running.http.base_url), engine.secret, http_client=http)
    return LedgerSession("chat", ledger, **PLACE, user="dana")


async def test_a_pop_whose_answer_was_lost_takes_one_item(running, engine, session_of):
    losses = [httpx.ReadError("reset")]

    def lose_one():
        if losses:
            raise losses.pop()

    await session_of().add_items([said("a"), said("b")])
    assert await watched_session(running, engine, lose_one).pop_item() == said("b")
    assert (losses, await session_of().get_items()) == ([], [said("a")])


async def test_a_cancelled_add_is_not_left_half_done(running, engine, session_of):
    session = watched_session(running, engine, lambda: adding.cancel())
    adding = asyncio.ensure_future(session.add_items([said("a")] * 150))
    with pytest.raises(asyncio.CancelledError):
        await adding
    assert len(await session_of().get_items()) == 150


async def test_a_key_that_cannot_read_does_not_take_a_pop_for_an_empty_session(company, session_of):
    await session_of().add_items([said("a")])
    blind = await company.key("scribe", "memory_write", "learner_host")
    with pytest.raises(LedgerError, match="memory_read"):
        await LedgerSession("chat", blind.ledger, **PLACE, user="dana").pop_item()
