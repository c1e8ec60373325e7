"""Whatever happens, a person recalls exactly what stands in their own memory."""

import random
import re
import uuid

import pytest

from app.search.tables import INDEX
from app.search.vector_tables import VECTORS
from app.store import derivation
from app.store.tables import declarations
from tests.erasure.support import files_holding, forget, redact, tables_holding
from tests.support import snapshots
from tests.support.api import SHARED
from tests.support.conversations import Conversation, user
from tests.support.learners import Learning
from tests.support.meaning import MODEL, embedded
from tests.support.notes import Shelf
from tests.support.recall import Recall
from tests.support.values import Values

PEOPLE = ("alice", "bob")
CHAT = {"project_id": "billing", "agent_id": "clerk", "thread": "chat"}
DOCUMENTS = ("note", "lesson", "value")


class Memory:
    """A company, and beside it the marker that each of its records should be recalled with."""

    def __init__(self, company, engine, asking, chance):
        self.company, self.engine, self.asking, self.chance = company, engine, asking, chance
        self.standing = {person: {} for person in PEOPLE}
        self.changes = {}
        self.snapshot = None

    def new_text(self):
        marker = f"x{self.chance.getrandbits(48):012x}"
        return marker, f"{self.chance.choice(['tea', 'Teas', 'teapot'])} {marker}"

    async def propose(self, key, person, place, text):
        sort, name = place
        if sort == "note":
            return await Shelf(key, "user", user_id=person).save(name, text)
        if sort == "value":
            return await Values(key, person).put(name, {"text": text})
        learning = Learning(key, SHARED, person)
        return await learning.pending(subject=name, after=text, keep=key is self.engine)

    def some_place(self):
        return self.chance.choice(DOCUMENTS), self.chance.choice("ab")

    async def write(self, person):
        place, (marker, text) = self.some_place(), self.new_text()
        change = await self.propose(self.engine, person, place, text)
        self.changes[person] = place, change, self.standing[person].get(place)
        self.standing[person][place] = marker

    async def leave_pending(self, person):
        await self.propose(self.asking, person, self.some_place(), self.new_text()[1])

    async def say(self, person):
        marker, text = self.new_text()
        (row,) = await Conversation(self.engine).append(user(text), started_by=person)
        self.standing[person]["message", row["seq"]] = marker

    async def withdraw(self, person):
        await self.say(person)
        await Conversation(self.engine).withdraw(last=1, started_by=person)
        self.standing[person].popitem()

    async def revert(self, person):
        await self.write(person)
        place, change, before = self.changes[person]
        admin = self.company.admin
        await admin.ok("/company/changes/decide", change_id=change["id"], verdict="reverted")
        self.standing[person][place] = before

    async def redact_change(self, person):
        await self.write(person)
        place, change, _ = self.changes[person]
        await redact(self.company, change_id=change["id"])
        del self.standing[person][place]

    async def redact_thread(self, person):
        await self.say(person)
        await redact(self.company, thread=CHAT)
        for places in self.standing.values():
            places.update({place: None for place in places if place[0] == "message"})

    async def roll_back(self, person):
        snapshot, before = await snapshots.take(self.company), dict(self.standing[person])
        await self.write(person)
        await snapshots.roll_back(self.company, snapshot, user_id=person)
        self.standing[person] = before

    async def recalled(self, person):
        return await Recall(self.engine, person).items("tea", limit=100)

    async def check(self):
        for person, places in self.standing.items():
            texts = " ".join(each["text"] for each in await self.recalled(person))
            markers = re.findall("x[0-9a-f]{12}", texts)
            assert sorted(markers) == sorted(filter(None, places.values()))


class MemoryWithModel(Memory):
    async def recalled(self, person):
        """By a question that shares no word with any text."""
        answer = await Recall(self.engine, person).answer("hot drink, brewed leaves", limit=100)
        assert answer["ranked_by"] == "words_and_meaning"
        return answer["items"]

    def new_text(self):
        marker, text = super().new_text()
        return marker, f"She likes a cup of green {text}"

    async def check(self):
        await embedded(self.company.store, MODEL)
        await super().check()
        standing = [marker for each in self.standing.values() for marker in each.values() if marker]
        assert len(await self.company.rows(VECTORS)) == len(standing)


STEPS = [
    *[Memory.write, Memory.say] * 3,
    Memory.leave_pending,
    Memory.withdraw,
    Memory.revert,
    Memory.redact_change,
    Memory.redact_thread,
    Memory.roll_back,
]


async def open_memory(company, chance, sort=Memory):
    asking = await company.key("asking", "memory_write", "learner_host")
    return sort(company, await company.key("engine"), asking, chance)


@pytest.mark.parametrize("seed", range(2))
async def test_no_result_or_score_comes_from_anyone_else_or_from_what_is_gone(
    company, other_company, seed
):
    chance = random.Random(seed)
    await live_through(
        chance, [await open_memory(each, chance) for each in (company, other_company)], STEPS * 3
    )


async def test_nor_does_any_with_a_model(fresh):
    chance = random.Random(2)
    async with (
        fresh.configured(embedding_model=MODEL).running() as running,
        running.company() as one,
        running.company() as other,
    ):
        memories = [await open_memory(each, chance, MemoryWithModel) for each in (one, other)]
        await live_through(chance, memories, STEPS * 3)


async def live_through(chance, memories, steps):
    for step in chance.sample(steps, len(steps)):
        (memory, other), (person, bystander) = chance.sample(memories, 2), chance.sample(PEOPLE, 2)
        before = await memory.recalled(bystander), await other.recalled(person)
        await step(memory, person)
        await memory.check()
        assert await other.recalled(person) == before[1]
        assert step is Memory.redact_thread or await memory.recalled(bystander) == before[0]

    for memory in memories:
        assert await memory.recalled("alice")
        await forget(memory.company, "alice")
        memory.standing["alice"].clear()
        await memory.check()


@pytest.mark.parametrize("erasure", ["forget", "redaction"])
async def test_an_erasure_leaves_no_word_and_no_part_of_one_in_any_stored_byte(
    running, company, engine, erasure
):
    head, tail = (
        uuid.uuid4().hex[:14].translate(str.maketrans("0123456789", "ghijklmnop")) for _ in "12"
    )
    text = f"Ré{head}{tail} {head}{tail.title()}"
    shelf = Shelf(engine, "user", user_id="alice")
    await shelf.save("old", text)
    changes = [
        await shelf.save("old", "Since replaced."),
        await Learning(engine, SHARED, "alice").kept(after=text),
        await Values(engine, "alice").put("key", {"text": text}),
    ]
    await Conversation(engine).append(user(text), user(text), started_by="alice")
    await Conversation(engine).withdraw(last=1, started_by="alice")
    assert await tables_holding(running, company, tail) >= {"search_postings", "search_vocabulary"}

    if erasure == "forget":
        await forget(company, "alice")
    else:
        await redact(company, thread=CHAT)
        for change in changes:
            await redact(company, change_id=change["id"])

    for word in (head, tail):
        assert await tables_holding(running, company, word) == set()
        assert files_holding(running.deployment, word) == set()
    assert [row for table in INDEX for row in await company.rows(table)] == []


async def test_texts_of_more_words_than_a_write_holds_at_once_come_and_go_whole(
    monkeypatch, company, engine, recall
):
    monkeypatch.setattr(derivation, "MOST_DERIVED_AT_ONCE", 50)
    monkeypatch.setattr(declarations, "MOST_DERIVED_AT_ONCE", 50)
    texts = [" ".join(f"w{at}x" for at in range(start, start + 20)) for start in range(0, 70, 10)]

    await Conversation(engine).append(*map(user, texts), started_by="alice")

    assert (await company.verify()).problems == []
    assert (await recall.texts("w79x"))[0] == texts[-1]
    await redact(company, thread=CHAT)
    assert [row for table in INDEX for row in await company.rows(table)] == []
