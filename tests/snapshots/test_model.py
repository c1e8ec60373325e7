"""Random histories, against a model in which a snapshot is a plain copy of memory."""

import random

import pytest

from tests.support.api import SHARED, refused
from tests.support.snapshots import memory, roll_back, take

PROJECTS, AGENTS = ("billing", "support"), ("clerk", "auditor")
STEPS = 90


class History:
    def __init__(self, company, engine, seed):
        self.company, self.engine, self.random = company, engine, random.Random(seed)
        self.users = ["ana", "ben"]
        self.memory, self.copies, self.changes = {}, {}, {}
        self.applied, self.moved = set(), 0

    async def propose(self):
        pick = self.random.choice
        project, agent, user = pick(PROJECTS), pick(AGENTS), pick(self.users)
        place = {"project_id": project, "agent_id": agent}
        if pick([True, False]):
            key = ("lessons", project, agent, user, "one")
            change = {"request_id": str(self.random.random()), "kind": "lesson", "subject": "one"}
            response = await self.engine.post(
                "/learners/changes",
                scope=SHARED | place,
                user_id=user,
                change=change | {"after": pick([None, 1, 2, 3])},
            )
        else:
            shelf = pick(["user", "project"])
            key = ("notes", *(("", "", user) if shelf == "user" else (project, "", "")), "one")
            path, members = pick(
                [
                    ("save", {"content": "a b"}),
                    ("save", {"content": "b a c"}),
                    ("patch", {"old_text": "a", "new_text": "a+"}),
                    ("patch", {"old_text": "b", "new_text": "b-"}),
                    ("forget", {}),
                ]
            )
            members |= {"shelf": shelf, "name": "one", "user_id": user if key[3] else None}
            response = await self.engine.post(f"/notes/{path}", **place, **members)
        if response.status_code == 404 and key not in self.memory:
            refused(response, 404, "record_not_found")
            return
        change_id = response.json()["change"]["id"]
        self.changes[change_id] = key
        if self.random.random() < 0.8:
            await self._decide(change_id, "kept")

    async def decide(self):
        if self.changes:
            change_id = self.random.choice(list(self.changes)[-8:])
            await self._decide(change_id, self.random.choice(["kept", "reverted", "reverted"]))

    async def redact(self):
        if self.changes:
            change_id, key = self.random.choice(list(self.changes.items()))
            await self.company.admin.ok("/company/redact", change_id=change_id)
            self._erase(lambda each: each == key)

    async def forget(self):
        user = self.users.pop(0)
        self.users.append(f"after-{user}")
        await self.company.admin.ok("/company/learners/forget", user_id=user, project_id=None)
        self._erase(lambda key: key[3] == user)

    async def snapshot(self):
        self.copies[(await take(self.company))["id"]] = dict(self.memory)

    async def rollback(self):
        snapshot_id, copy = self.random.choice(list(self.copies.items()))
        user = self.random.choice([None, None, *self.users])
        done = await roll_back(self.company, snapshot_id=snapshot_id, user_id=user)
        before = self.copies[done["undo_snapshot_id"]] = dict(self.memory)
        keys = [key for key in copy | before if user in (None, key[3])]
        for key in keys:
            self._set(key, copy.get(key))
        differing = [key for key in keys if copy.get(key) != before.get(key)]
        removed = sum(key not in copy for key in differing)
        assert (done["restored"], done["removed"]) == (len(differing) - removed, removed)
        self.moved += len(differing)

    async def _decide(self, change_id, verdict):
        response = await self.company.admin.post(
            "/company/changes/decide", change_id=change_id, verdict=verdict
        )
        assert response.status_code in (200, 409), response.text
        if response.status_code == 200:
            change = response.json()["change"]
            key = self.changes[change_id]
            if (change_id, verdict) not in self.applied:
                self.applied.add((change_id, verdict))
                self._set(key, change["after" if verdict == "kept" else "before"])

    def _set(self, key, body):
        self.memory.pop(key, None)
        if body is not None:
            self.memory[key] = body

    def _erase(self, is_erased):
        for copy in (self.memory, *self.copies.values()):
            for key in list(filter(is_erased, copy)):
                del copy[key]
        self.changes = {id: key for id, key in self.changes.items() if not is_erased(key)}


@pytest.mark.parametrize("seed", range(3))
async def test_a_rollback_gives_the_copy_that_a_snapshot_would_have_made(company, seed):
    history = History(company, await company.key("engine", "memory_write", "learner_host"), seed)
    weights = {"propose": 24, "decide": 8, "snapshot": 4, "rollback": 6, "redact": 2, "forget": 1}
    await history.snapshot()
    for step in history.random.choices(list(weights), list(weights.values()), k=STEPS):
        await getattr(history, step)()
        assert await memory(company) == history.memory, step
    assert history.moved > 5
