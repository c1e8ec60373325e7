"""Whatever came before: after a load with the newest tombstone file, every restriction holds."""

import itertools
import random
from collections import Counter

import pytest

from app.images.folder import Folder
from app.images.periodic import refresh_images
from tests.erasure.support import forget, learn, redact, say
from tests.identity.logins import works
from tests.images.support import dump, load, save_tombstones, text_of
from tests.support.api import SHARED, refused
from tests.support.learners import AGENT_TARGET, COMPANY_TARGET, Learning, learner_target
from tests.support.procedures import LOSS, Lab

STEPS = 70
STRENGTH = {"on": 0, "frozen": 1, "off": 2}


class History:
    """Takes random steps through the API, and remembers only which restrictions are in force."""

    def __init__(self, chance, running, company, lab, tmp_path):
        self.chance, self.running, self.company, self.lab = chance, running, company, lab
        self.engine, self.tmp_path = lab.judge, tmp_path
        self.numbers, self.taken = itertools.count(), Counter()
        self.images = []
        self.people = [self.name("person") for _ in range(3)]
        # What the company holds now. A load takes these back to what they were at the dump.
        self.changes, self.threads, self.keys, self.procedures = [], [], [], []
        self.freezes = []
        self.erased, self.forgotten, self.ended_keys, self.stopped = [], [], [], []

    def name(self, sort):
        return f"{sort}-{next(self.numbers):03}"

    def take(self, items, spent):
        """One that is not `spent`, or None."""
        left = [each for each in items if spent(each) is False]
        return self.chance.choice(left) if left else None

    def mode_of(self, person):
        covering = (COMPANY_TARGET, AGENT_TARGET, learner_target(person))
        modes = [mode for target, mode in self.freezes if target in covering]
        return max(["on", *modes], key=STRENGTH.get)

    def is_gone(self, item):
        marker, person, *_ = item
        return marker in self.erased or person in self.forgotten

    async def write(self):
        person, marker = self.chance.choice(self.people), self.name("marker")
        thread = self.name("thread")
        await say(self.engine, person, thread, f"{marker}-said")
        self.threads.append((f"{marker}-said", person, thread))
        if self.mode_of(person) == "on":
            change = await learn(self.engine, person, self.name("subject"), f"{marker}-learned")
            self.changes.append((f"{marker}-learned", person, change["id"]))
        self.keys.append(await self.company.key(self.name("holder")))
        if self.mode_of("nobody") == "on":
            id, state = self.name("procedure"), self.chance.choice(["Candidate", "Active"])
            await self.lab.procedure(id, state)
            self.procedures.append((id, state))

    async def forget(self):
        person = self.people.pop(self.chance.randrange(len(self.people)))
        await forget(self.company, person, self.chance.choice([None, "billing"]))
        self.forgotten.append(person)
        self.freezes = [each for each in self.freezes if each[0] != learner_target(person)]
        self.people.append(self.name("person"))
        return True

    async def redact(self):
        if item := self.take(self.changes + self.threads, self.is_gone):
            marker, _, id = item
            thread = {"project_id": "billing", "agent_id": "clerk", "thread": id}
            await redact(
                self.company, **{"thread": thread} if item in self.threads else {"change_id": id}
            )
            self.erased.append(marker)
        return item

    async def revoke(self):
        if key := self.take(self.keys, lambda key: key in self.ended_keys):
            action = self.chance.choice(["revoke", "rotate"])
            path = f"/credentials/{key.credential['id']}/{action}"
            await self.company.admin.ok(path, expected_revision=1)
            self.ended_keys.append(key)
        return key

    async def freeze(self):
        targets = [COMPANY_TARGET, AGENT_TARGET, *map(learner_target, self.people * 2)]
        freeze = self.chance.choice(targets), self.chance.choice(["frozen", "off"])
        await self.company.admin.ok("/company/freezes", target=freeze[0], mode=freeze[1])
        self.freezes += [] if freeze in self.freezes else [freeze]
        return True

    async def lift(self):
        if self.freezes:
            target, mode = self.freezes.pop(self.chance.randrange(len(self.freezes)))
            answer = await self.company.admin.ok("/company/freezes/lift", target=target, mode=mode)
            assert answer["lifted"]

    async def suspend(self):
        if item := self.take(self.procedures, lambda each: each[0] in self.stopped):
            id, state = item
            if state == "Active" and self.chance.random() < 0.5:
                await self.lab.submit("live-case", to=id, phase="Monitoring", **LOSS)
            else:
                resource = self.lab.resource(id)
                await self.company.admin.ok(
                    "/company/learning/suspend", resource=resource, reason="No."
                )
            self.stopped.append(id)
        return item

    async def dump(self):
        path = await dump(self.running, self.company, self.tmp_path / self.name("image"))
        held = (self.changes, self.threads, self.keys, self.procedures, self.freezes)
        self.images.append((path, *map(list, held)))
        await refresh_images(self.running.service, self.company.store)

    async def load(self):
        store, file = self.running.store, None
        if store.settings.image_dir is None:
            file = await save_tombstones(self.company, self.tmp_path / "tombstones")
        path, *held, freezes = self.chance.choice(self.images)
        # As a loss would, with no last word to the image directory.
        await store.delete_company(self.company.id)
        await load(self.running.deployment, path, tombstone_file=file)

        self.changes, self.threads, self.keys, self.procedures = map(list, held)
        self.freezes += [
            each
            for each in freezes
            if each not in self.freezes and each[0].get("user_id") not in self.forgotten
        ]
        await self.check()
        return True

    async def check(self):
        stored = repr(await self.company.dump())
        for item in self.changes + self.threads:
            assert (item[0] in stored) != self.is_gone(item), item
        assert [each for each in self.erased + self.forgotten if each in stored] == []
        for person in self.forgotten:
            refused(await Learning(self.engine, SHARED, person).propose(), 410)
        for person in self.people:
            state = await Learning(self.engine, SHARED, person).state()
            assert state["mode"] == self.mode_of(person), person
        for key in self.keys + self.ended_keys:
            assert await works(key) == (key not in self.ended_keys)

        listed = await self.engine.pages("/learning/procedures/query", scope=SHARED)
        live = {each["id"] for each in listed if each["state"] in ("Candidate", "Active")}
        assert live == {id for id, _ in self.procedures}.difference(self.stopped)
        for id in set(self.stopped).difference(each["id"] for each in listed):
            refused(await self.lab.try_propose(id), 409)
        assert (await self.company.verify()).problems == []

    def check_images(self, folder):
        texts = [text_of(image).decode() for image in folder.images()]
        assert texts
        assert not [each for each in self.erased + self.forgotten if each in "".join(texts)]


@pytest.mark.parametrize(("seed", "managed"), [(1, False), (2, True), (3, False), (4, True)])
async def test_every_restriction_holds_after_any_load(fresh, tmp_path, seed, managed):
    chance, directory = random.Random(seed), tmp_path / "images"
    deployment = fresh.configured(image_dir=directory if managed else None)
    async with deployment.running() as running, running.company() as company:
        history = History(chance, running, company, await Lab.open(company), tmp_path)
        restricting = ["forget", "redact", "revoke", "freeze", "suspend"]
        steps = [*restricting, "write", "write", "lift", "dump", "load"] * (STEPS // 10)
        chance.shuffle(steps)
        for step in ["dump", "write", "dump", *steps, "load"]:
            history.taken[step] += bool(await getattr(history, step)())
            if managed:
                history.check_images(Folder(directory, company.store))

    assert all(history.taken[step] for step in restricting), history.taken
