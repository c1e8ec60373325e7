"""What a company's administrator does beside the writers."""

import random
from typing import Any

from app.core.capabilities import CAPABILITIES, COMPANY_WIDE
from bench.soak.caller import Caller
from bench.soak.erasing import RULES
from bench.soak.exposing import post_bulletin
from bench.soak.journal import Account, Journal, Person
from bench.soak.mix import STEPS, perform
from bench.soak.writers import ENGINE, TRIALS, Task
from tests.support import samples
from tests.support.api import EVERY_SCOPE

_PEOPLE = 12


class Administrator:
    def __init__(
        self, caller: Caller, journal: Journal, account: Account, chance: random.Random
    ) -> None:
        self._caller = caller
        self._journal = journal
        self._account = account
        self._random = chance

    async def prepare(self) -> None:
        receiver = self._account.receiver
        receiver.secret = (await self._post("/company/webhooks", url=receiver.url))["secret"]
        await self._post("/company/retention", rules=RULES)
        await self._post("/learning/contexts", id="invoices", context=samples.context())
        self._account.engine_secret = await self._enrol(ENGINE)
        for _ in range(_PEOPLE):
            await self._hire()
        await post_bulletin(self._task(self._account.people[0]))
        # So that even the shortest run takes each step.
        for step in STEPS:
            await step(self._task(self._account.people[0]))

    async def take_snapshot(self) -> None:
        """It has no id to repeat, so a retry may take a second one."""
        taken = await self._post("/company/snapshots")
        self._account.snapshot_ids.append(taken["snapshot"]["id"])

    async def keep_checkpoint(self) -> None:
        taken = await self._post("/company/ledger/checkpoint")
        self._account.checkpoints.append(taken["checkpoint"])

    async def redact_the_secret(self) -> None:
        """Pastes of it that are on their way go on, and later ones have another."""
        account, secret = self._account, self._account.secret
        account.redactions += 1
        earlier = [id for id, pasted in account.pastes.items() if pasted == secret]
        await self._post("/company/redact", text=secret)
        account.redacted_pastes.update(earlier)

    async def forget_someone(self) -> None:
        """The writers go on choosing them until the forget is acknowledged."""
        account = self._account
        # The first half stays, so that early writes are still there to be checked at the end.
        person = self._random.choice(account.people[_PEOPLE // 2 :])
        person.leaving = True
        await self._post("/company/learners/forget", user_id=person.name, project_id=None)
        person.forgotten = True
        account.people.remove(person)
        account.forgotten.append(person)
        await self._hire()
        await perform(self._task(self._random.choice(account.forgotten)))

    def _task(self, person: Person) -> Task:
        return Task(self._caller, self._journal, self._account, person, self._random.random())

    async def _hire(self) -> None:
        name = f"person-{len(self._account.people) + len(self._account.forgotten)}"
        self._account.people.append(Person(name, await self._enrol(name)))

    async def _enrol(self, subject_id: str) -> str:
        """A key, and a policy of the same name under which it evaluates."""
        qualifying = {"qualification_trials": TRIALS, "confidence_delta": 0.49}
        policy = samples.policy(evaluator_id=subject_id, **qualifying)
        await self._post("/learning/policies", id=subject_id, definition=policy)
        spec = {
            "subject_id": subject_id,
            "capabilities": [each for each in CAPABILITIES if each not in COMPANY_WIDE],
            "grants": [],
            "scope_policy": EVERY_SCOPE,
        }
        return (await self._post("/credentials", spec=spec))["secret"]

    async def _post(self, path: str, **members: object) -> dict[str, Any]:
        status, body = await self._caller.post(self._account.admin_secret, path, **members)
        if status >= 300:
            raise RuntimeError(f"{path} answered {body['error']}")
        return body
