"""Ranking by meaning, with a real model."""

import asyncio

import pytest

from app.search.meaning import nearest
from app.search.meaning.encoder import onnxruntime
from app.search.vector_tables import PROGRESS, VECTORS
from app.values.expiring import erase_expired
from tests.erasure.support import bytes_of, forget, redact
from tests.images.support import dump, restore
from tests.support import snapshots
from tests.support.api import SHARED
from tests.support.conversations import Conversation, user
from tests.support.deployment import Deployment
from tests.support.learners import Learning
from tests.support.meaning import MODEL, embedded, held_model, model_folder
from tests.support.notes import Shelf
from tests.support.processes import eventually
from tests.support.recall import Recall
from tests.support.values import Values

NOTES = {
    "n1": ("Dana is allergic to peanuts.", "Which foods make her ill?"),
    "n2": ("Reset the password monthly.", "How often do we change login credentials?"),
    "n3": ("She drives a blue Volvo.", "What car does the customer own?"),
    "n4": ("Invoices are due within thirty days.", "When is the deadline for paying bills?"),
    "n5": ("The office closes at six.", "Until what time is the workplace open?"),
    "n6": ("Her puppy is called Biscuit.", "name of the dog"),
}
CHAT = {"project_id": "billing", "agent_id": "clerk", "thread": "chat"}
SAID, ASKED = NOTES["n3"]


@pytest.fixture
async def running(fresh):
    """On a database of its own, or it would embed what every other test has stored."""
    async with fresh.configured(embedding_model=MODEL).running() as running:
        yield running


async def say(engine, *texts, thread="chat", person="alice"):
    return await Conversation(engine, thread).append(*map(user, texts), started_by=person)


async def test_a_paraphrase_finds_its_note_first_and_another_subject_finds_nothing(
    company, engine, recall
):
    shelf = Shelf(engine, "user", user_id="alice")
    for name, (content, _) in NOTES.items():
        await shelf.save(name, content)
    await embedded(company.store, MODEL)

    for name, (content, question) in NOTES.items():
        answer = await recall.answer(question)
        assert (answer["items"][0]["text"], answer["ranked_by"]) == (content, "words_and_meaning")
        assert (await shelf.search(question))[0] == name
    assert await recall.texts("photosynthesis in algae") == []


async def test_every_source_is_found_by_meaning_and_a_filter_still_holds(company, engine, recall):
    values = Values(engine, "alice")
    await values.put("a", {"text": SAID, "kind": 1}, ["own"], index=["text"])
    await values.put(
        "b", {"text": "He rides a red motorbike.", "kind": 2}, ["seen"], index=["text"]
    )
    await values.put("c", {"text": SAID, "kind": 2}, ["seen"], index=[])
    await Learning(engine, SHARED, "alice").kept(after=SAID)
    await say(engine, SAID)
    await embedded(company.store, MODEL)

    found = await recall.items("automobile")
    assert {each["source"] for each in found} == {"values", "lessons", "messages"}
    assert await values.keys(query="automobile") == ["a", "b"]
    assert await values.keys(query="automobile", prefix=["seen"]) == ["b"]
    assert await values.keys(query="automobile", filter={"kind": 2}) == ["b"]
    assert await recall.items("automobile", until_millis=1) == []


async def test_an_exact_word_leads_among_texts_that_mean_the_same(company, engine, recall):
    for number in range(4469, 4474):
        await say(engine, f"Invoice {number} was paid.", thread=str(number))
    await embedded(company.store, MODEL)

    assert (await recall.texts("Was invoice 4471 paid?"))[0] == "Invoice 4471 was paid."


@pytest.mark.parametrize("source", ["notes", "values"])
async def test_a_long_text_is_found_by_a_late_passage_and_comes_as_that(
    company, engine, recall, source
):
    padding = "".join(f'Row {number} of the "ledger" was checked.\n' for number in range(40))
    text = f"{padding}{'She drives a blue Volvo, and parks it in the garage. ' * 12}{padding}"
    if source == "notes":
        await Shelf(engine).save("long", text)
    else:
        await Values(engine, "alice").put("long", {"text": text})
    await embedded(company.store, MODEL)

    (passage,) = await recall.texts("automobile")
    assert "Volvo" in passage
    assert len(passage) <= 1000


async def test_the_oldest_of_many_is_found_from_its_sketch(company, engine, recall, monkeypatch):
    monkeypatch.setattr(nearest, "_CANDIDATES", 4)
    monkeypatch.setattr(nearest, "_MOST_CANDIDATES", 16)
    await say(engine, SAID, thread="first")
    await say(engine, *(f"Row {number} was checked." for number in range(70)))
    await embedded(company.store, MODEL)

    assert len(await company.rows(VECTORS)) == 71
    assert await recall.texts("automobile", limit=1) == [SAID]


async def _forgotten(company, engine):
    await say(engine, SAID)
    yield
    await forget(company, "alice")


async def _thread_redacted(company, engine):
    await say(engine, SAID)
    yield
    await redact(company, thread=CHAT)


async def _withdrawn(company, engine):
    await say(engine, SAID)
    yield
    await Conversation(engine).withdraw(last=1, started_by="alice")


async def _change_redacted(company, engine):
    change = await Shelf(engine).save("n3", SAID)
    yield
    await redact(company, change_id=change["id"])


async def _deleted(company, engine):
    await Shelf(engine).save("n3", SAID)
    yield
    await Shelf(engine).forget("n3")


async def _rolled_back(company, engine):
    snapshot = await snapshots.take(company)
    await Learning(engine, SHARED, "alice").kept(after=SAID)
    yield
    await snapshots.roll_back(company, snapshot)


async def _expired(company, engine):
    await Values(engine, "alice").put("n3", {"text": SAID}, ttl_millis=2000)
    yield
    await eventually(lambda: erase_expired(company.store))


ERASURES = [
    *(_forgotten, _thread_redacted, _withdrawn, _change_redacted),
    *(_deleted, _rolled_back, _expired),
]


@pytest.mark.parametrize("erasure", ERASURES)
async def test_a_vector_goes_with_its_source_and_is_not_stored_after_it(
    company, other_company, engine, recall, erasure
):
    steps = erasure(company, engine)
    await anext(steps)
    await embedded(company.store, MODEL)
    assert await company.rows(VECTORS)
    await anext(steps, None)
    assert await company.rows(VECTORS) == []
    assert await recall.texts(ASKED) == []

    steps = erasure(other_company, await other_company.key("engine"))
    with held_model() as held:
        await anext(steps)
        await held.reached()
        await anext(steps, None)
    # One batch follows another, so this one's vector comes after the end of the held one.
    await say(engine, "Later.", thread="later", person="bob")
    await embedded(company.store, MODEL)
    assert await other_company.rows(VECTORS) == []


@pytest.mark.sqlite
async def test_after_a_forget_no_file_holds_a_vector(running, company, engine):
    await say(engine, *(content for content, _ in NOTES.values()))
    await embedded(company.store, MODEL)
    stored = [part for row in await company.rows(VECTORS) for part in (row.sketch, row.vector[:32])]

    def left():
        files = running.deployment.settings().data_dir.iterdir()
        everything = b"".join(bytes_of(file) for file in files if file.is_file())
        return [part for part in stored if part in everything]

    assert len(left()) == 2 * len(NOTES)
    await forget(company, "alice")
    assert left() == await company.rows(PROGRESS) == []


async def test_a_model_that_fails_fails_no_write_and_catches_up_later(
    company, engine, recall, monkeypatch, caplog
):
    def fail(*_):
        raise MemoryError

    await say(engine, "Her puppy is called Biscuit.", thread="earlier")
    await embedded(company.store, MODEL)
    with monkeypatch.context() as patch:
        patch.setattr(onnxruntime.InferenceSession, "run", fail)
        await say(engine, SAID)
        answer = await recall.answer("Volvo")
        assert (answer["items"][0]["text"], answer["ranked_by"]) == (SAID, "words")
        await eventually(lambda: asyncio.sleep(0, "wait for the next heartbeat" in caplog.text))

    async def is_found():
        return SAID in await recall.texts("automobile")

    await eventually(is_found)


async def test_a_text_that_the_model_fails_on_holds_up_no_other(fresh, tmp_path):
    folder = model_folder(tmp_path, unknown_token="xyzzy")
    deployment = fresh.configured(embedding_model=folder)
    async with deployment.running() as running, running.company() as company:
        engine = await company.key("engine")
        await say(engine, "Say xyzzy.", SAID)
        await embedded(company.store, folder)

        assert len(await company.rows(VECTORS)) == 1
        assert (await Recall(engine, "alice").texts("automobile"))[0] == SAID
        answer = await Recall(engine, "alice").answer("xyzzy")
        assert (answer["items"][0]["text"], answer["ranked_by"]) == ("Say xyzzy.", "words")


async def test_what_was_stored_without_a_model_or_comes_in_an_image_gets_vectors(fresh, tmp_path):
    async with fresh.running() as plain, plain.company() as company:
        engine = await company.key("engine")
        await say(engine, SAID)
        assert await Recall(engine, "alice").texts("automobile") == []
        async with fresh.configured(embedding_model=MODEL).running() as running:
            await embedded(company.store, MODEL)
            assert await Recall(engine.through(running.http), "alice").texts("automobile") == [SAID]
        image = await dump(plain, company, tmp_path / "image")

    other = Deployment.of(tmp_path / "other").configured(embedding_model=MODEL, heartbeat_seconds=1)
    async with other.running() as target:
        await embedded((await restore(target, company, image)).store, MODEL)
        assert await Recall(engine.through(target.http), "alice").texts("automobile") == [SAID]


async def test_another_model_makes_all_vectors_again_and_never_meets_the_old_ones(
    fresh, company, engine, recall, tmp_path
):
    await say(engine, SAID)
    await embedded(company.store, MODEL)
    (old,) = await company.rows(VECTORS)
    folder = model_folder(tmp_path, {"1_Pooling/config.json": {"pooling_mode_cls_token": True}})

    with held_model(folder) as held:
        async with fresh.configured(embedding_model=folder).running() as later:
            anew = Recall(engine.through(later.http), "alice")
            await held.reached()
            answer = await anew.answer("automobile")
            assert (answer["items"], answer["ranked_by"]) == ([], "words")
            held.release()
            await embedded(company.store, folder)
            assert (await anew.answer("automobile"))["ranked_by"] == "words_and_meaning"

    # The earlier process still runs, and must not take the chain back.
    assert (await recall.answer("automobile"))["ranked_by"] == "words"
    await say(engine, "Later.", thread="later", person="bob")

    async def has_gone_on():
        return len(await company.rows(VECTORS)) == 2

    await eventually(has_gone_on)
    (new,) = [row for row in await company.rows(VECTORS) if row.digest == old.digest]
    assert new.model != old.model
    assert new.vector != old.vector


async def test_companies_take_turns_and_replicas_embed_nothing_twice(fresh):
    texts = [f"Row {number}." for number in range(100)]
    async with fresh.running() as plain, plain.company("a") as busy, plain.company("b") as quiet:
        await say(await busy.key("engine"), *texts)
        await say(await quiet.key("engine"), SAID)
        replica = fresh.configured(embedding_model=MODEL)
        with held_model() as held:
            held.release()
            async with replica.running(), replica.running():
                await embedded(busy.store, MODEL)
                await embedded(quiet.store, MODEL)

    assert sorted(held.texts) == sorted([*texts, SAID])
    assert held.texts.index(SAID) <= 64
