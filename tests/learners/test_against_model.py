"""Seeded walks of propose, keep, reject, revert, freeze and forget, held against the model."""

import random

import pytest

from tests.learners.model import Change, Model
from tests.support.learners import AGENT_TARGET, COMPANY_TARGET, learner_target

STEPS = 200
OUTCOMES = {None, "user_forgotten", "learning_frozen", "revision_conflict", "invalid_state"}


class Walk:
    """Each step does one thing to both sides, and gives the response and the code expected."""

    def __init__(self, company, agent, seed):
        self.admin, self.agent = company.admin, agent
        self.chance = random.Random(seed)
        self.model = Model()
        self.users = ["user-0", "user-1"]
        self.proposed = []

    def someone(self):
        """Mostly one of the two who were not forgotten."""
        return self.chance.choice(self.users[-2:] * 4 + self.users[-3:])

    async def propose(self):
        pick, user = self.chance.choice, self.someone()
        members = {
            "request_id": str(self.chance.getrandbits(64)),
            "kind": pick(["lesson"] * 5 + ["external"]),
            "subject": pick("ab"),
            "after": pick([None, "x", "y", {"z": []}]),
            "expected_version": pick([None] * 6 + [0, 1]),
            "keep": pick([True, False]),
        }
        response = await self.agent.about(user).propose(**members)
        if response.is_success:
            self.proposed.append(response.json()["change"])
        return response, self.model.propose(user=user, **members)

    async def decide(self):
        if not self.proposed:
            return await self.propose()
        change = self.chance.choice(self.proposed[-6:])
        verdict = self.chance.choice(["kept", "kept", "rejected", "reverted", "reverted"])
        response = await self.agent.about(change["user_id"]).decide(change, verdict)
        return response, self.model.decide(self.model.changes[change["request_id"]], verdict)

    async def freeze(self):
        level = self.chance.choice(["company", "agent", self.someone(), self.someone()])
        return await self._set(level, self.chance.choice(["frozen", "off"]), lifting=False)

    async def lift(self):
        level, mode = self.chance.choice(sorted(self.model.freezes) or [("agent", "off")])
        return await self._set(level, mode, lifting=True)

    async def forget(self):
        user, project = self.users[-2], self.chance.choice(["billing", None])
        self.users.append(f"user-{len(self.users)}")
        self.model.forget(user)
        path = "/company/learners/forget"
        return await self.admin.post(path, user_id=user, project_id=project), None

    async def _set(self, level, mode, *, lifting):
        wide = {"company": COMPANY_TARGET, "agent": AGENT_TARGET}
        path = "/company/freezes/lift" if lifting else "/company/freezes"
        response = await self.admin.post(
            path, target=wide.get(level, learner_target(level)), mode=mode
        )
        return response, self.model.set_freeze(level, mode, lifting=lifting)

    async def compare_memory(self, user):
        state = await self.agent.about(user).state()
        served = {doc["id"]: (doc["body"], doc["version"]) for doc in state["lessons"]["items"]}
        assert (state["mode"], served) == (self.model.mode(user), self.model.served(user))

    async def compare_changes(self):
        fields = ("user_id", "kind", "subject", "before", "after", "base_version")
        listed = [
            Change(*(each[name] for name in fields), [step["verdict"] for step in each["history"]])
            for each in await self.admin.pages("/company/changes/query", limit=100)
        ]
        known = reversed(self.model.changes.values())
        assert listed == [change for change in known if change.user not in self.model.forgotten]


@pytest.mark.parametrize("seed", range(2))
async def test_the_service_agrees_with_a_plain_model(company, agent, seed):
    walk = Walk(company, agent, seed)
    weights = {walk.propose: 14, walk.decide: 20, walk.freeze: 2, walk.lift: 5, walk.forget: 1}
    outcomes = set()

    for number, step in enumerate(walk.chance.choices([*weights], weights.values(), k=STEPS), 1):
        response, expected = await step()

        assert response.json().get("error", {}).get("code") == expected, (number, response.text)
        outcomes.add(expected)
        await walk.compare_memory(walk.someone())
        if number % 20 == 0:
            await walk.compare_changes()

    assert outcomes == OUTCOMES
