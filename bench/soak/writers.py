"""A writer's task. Each step notes in the journal what its acknowledgement promises."""

import itertools
import random
from typing import Any

from bench.soak.caller import Caller
from bench.soak.journal import Account, Fact, Journal, Person, change_fact, message_fact
from bench.soak.projects import BRIEF, PASTED
from tests.support import conversations, experiences, learners, procedures, samples
from tests.support.api import PRIVATE, SHARED

PLACE = {"project_id": SHARED["project_id"], "agent_id": SHARED["agent_id"]}
ENGINE = "engine"
TRIALS = 8

# Few, so that writers meet on the same rows.
_THREADS = 16
_SUBJECTS = 3
_numbers = itertools.count(1)


class Refused(Exception):
    """The rest of the task depends on a request that was not accepted, or met a forget."""


class Task:
    """A few writes about one person: with their own key, or by the engine in the shared scope."""

    def __init__(
        self, caller: Caller, journal: Journal, account: Account, person: Person, seed: float
    ) -> None:
        self.caller = caller
        self.journal = journal
        self.account = account
        self.person = person
        self.random = random.Random(seed)
        self.id = f"w{next(_numbers)}"
        private = self.random.random() < 0.7
        self.scope = PRIVATE if private else SHARED
        self.secret = person.secret if private else account.engine_secret
        self.owner = person.name if private else None
        self.user_id = None if private else person.name

    @property
    def as_host(self) -> dict[str, object]:
        """How the engine names the person."""
        return {"scope": SHARED, "user_id": self.person.name}

    async def experience(self) -> None:
        request = experiences.request(id=self.id, reporter_subject_id=self.owner or ENGINE)
        answer = await self._record("experience", "/experiences", request=request)
        self.note(self.owner, "experience", self.id)
        for revision, outcome in enumerate(("unknown", "succeeded"), 1):
            command = experiences.command(
                answer["receipt"], event_id=outcome, expected_revision=revision, outcome=outcome
            )
            await self._record("event", "/experiences/events", attempt_id=self.id, command=command)
            self.note(self.owner, "event", self.id)

    async def artifact(self) -> None:
        await self._record("artifact", "/tools/artifacts", artifact=samples.artifact(id=self.id))
        self.note(self.owner, "tool_artifact", self.id)

    async def procedure(self) -> None:
        proposal = procedures.proposal(id=self.id, policy_id=self.owner or ENGINE)
        await self._record("proposal", "/learning/proposals", proposal=proposal)
        self.note(self.owner, "procedure", self.id)
        for case in range(TRIALS):
            submission = procedures.submission(f"case-{case}", policy_id=proposal["policy_id"])
            await self._record(
                "evaluation", "/learning/evaluations", procedure_id=self.id, submission=submission
            )
            self.note(self.owner, "evaluation", f"{self.id} case-{case}")
        resource = {"kind": "procedure", "id": self.id, "scope": self.scope}
        resources = [resource | {"private_subject_id": self.owner}]
        served = await self.read(
            self.account.admin_secret, "/company/learning/served", resources=resources
        )
        self.expect(served["served_ids"] != [None], "a procedure qualified and none is served")

    async def kept_change(self) -> None:
        subject = f"topic-{self.random.randrange(_SUBJECTS)}"
        await self._propose(subject, keep=True)
        self.note_kept("lessons", subject)

    async def reviewed_change(self) -> None:
        change = await self._propose(self.id, keep=False)
        await self.learn(
            "verdict", "/learners/changes/decide", change_id=change["id"], verdict="kept"
        )
        self.note_kept("lessons", self.id)

    async def user_note(self, name: str | None = None) -> None:
        name = name or f"note-{self.random.randrange(_SUBJECTS)}"
        note = {"shelf": "user", "name": name, "content": self.id, "request_id": self.id}
        answer = await self.write(
            "note", self.secret, "/notes/save", **PLACE, **note, user_id=self.user_id
        )
        self.note_change(answer["change"])
        self.note_kept("notes", name)

    async def messages(self, threads: str = "thread") -> str:
        answer = await self.write(
            "append",
            self.account.engine_secret,
            "/conversations/append",
            scope=SHARED,
            thread=f"{threads}-{self.random.randrange(_THREADS)}",
            request_id=self.id,
            started_by=self.person.name,
            messages=[conversations.user(self.id), conversations.assistant(self.id)],
        )
        self.account.facts.update(map(message_fact, answer["messages"]))
        self.note(self.person.name, "ledger row")
        return answer["messages"][0]["thread"]

    async def paste(self) -> None:
        secret = self.account.secret
        await self._append_ownerless("paste", PASTED, f"{self.id} {secret}")
        self.account.pastes[self.id] = secret

    async def brief_message(self) -> None:
        await self._append_ownerless("brief message", BRIEF, self.id)
        self.account.brief_messages += 1

    async def _append_ownerless(self, kind: str, scope: dict[str, str], text: str) -> None:
        await self.write(
            kind,
            self.account.engine_secret,
            "/conversations/append",
            personal=False,
            erasable=True,
            scope=scope,
            thread=f"thread-{self.random.randrange(_THREADS)}",
            request_id=self.id,
            started_by=None,
            messages=[conversations.user(text)],
        )

    async def _propose(self, subject: str, *, keep: bool) -> dict[str, Any]:
        proposed = learners.proposed(request_id=self.id, subject=subject, after=self.id)
        answer = await self.learn("change", "/learners/changes", change=proposed, keep=keep)
        self.note_change(answer["change"])
        return answer["change"]

    async def learn(self, kind: str, path: str, **members: object) -> dict[str, Any]:
        members |= {"scope": self.scope, "user_id": self.user_id}
        return await self.write(kind, self.secret, path, **members)

    async def _record(self, kind: str, path: str, **members: object) -> dict[str, Any]:
        members["scope"] = self.scope
        personal = self.owner is not None
        answer = await self.write(kind, self.secret, path, personal=personal, **members)
        self.note(self.owner, "ledger row")
        return answer

    async def write(
        self,
        kind: str,
        secret: str,
        path: str,
        *,
        personal: bool = True,
        erasable: bool = False,
        **members: object,
    ) -> dict[str, Any]:
        banned = personal and self.person.forgotten
        status, body = await self.caller.post(secret, path, **members)
        # A retry is refused if the first try was stored, and has been erased since.
        is_spent = erasable and status == 409 and body["error"]["code"] == "idempotency_conflict"
        if (status == 200 or is_spent) and not banned:
            self.journal.writes[kind] += 1
            return body
        # A forget also revokes the person's key.
        if status in (401, 410) and personal and self.person.leaving:
            self.journal.refused += 1
        else:
            answer = body.get("error", "200 about someone forgotten")
            self.journal.problems[f"{path} answered {answer}"] += 1
        raise Refused

    async def read(self, secret: str, path: str, /, **members: object) -> dict[str, Any]:
        """Gives only an answer that no forget of the person can have touched."""
        status, body = await self.caller.post(secret, path, **members)
        if self.person.leaving:
            raise Refused
        if status != 200:
            self.journal.problems[f"{path} answered {body['error']}"] += 1
            raise Refused
        self.journal.reads += 1
        return body

    def expect(self, holds: bool, otherwise: str) -> None:
        if not holds:
            self.journal.problems[otherwise] += 1

    def note_change(self, change: dict[str, Any]) -> None:
        self.account.facts[change_fact(change)] += 1
        self.note(self.person.name, "ledger row")

    def note_kept(self, table: str, subject: str, *, stays: bool = True) -> None:
        self.note(self.person.name, "ledger row")
        self.note(self.person.name, "kept")
        if stays:
            self.note(self.person.name, "version", f"{table} {subject}")

    def note(self, owner: str | None, what: str, detail: str = "") -> None:
        self.account.facts[Fact(owner, what, detail)] += 1
