"""The mixed load. Each step notes in the journal what its acknowledgement promises."""

import itertools
import random
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from bench.soak.caller import Caller
from bench.soak.erasing import BRIEF, PASTED
from bench.soak.journal import Account, Fact, Journal, Person, change_fact, message_fact
from tests.support import conversations, experiences, learners, procedures, samples
from tests.support.api import PRIVATE, SHARED

PLACE = {"project_id": SHARED["project_id"], "agent_id": SHARED["agent_id"]}
ENGINE = "engine"

# Few, so that writers meet on the same rows.
_THREADS = 16
_SUBJECTS = 3
_numbers = itertools.count(1)


class Refused(Exception):
    """The rest of the task depends on a write that was not accepted."""


class Task:
    """A few writes about one person: with their own key, or by the engine in the shared scope."""

    def __init__(
        self, caller: Caller, journal: Journal, account: Account, person: Person, seed: float
    ) -> None:
        self._caller = caller
        self._journal = journal
        self._account = account
        self._person = person
        self._random = random.Random(seed)
        self._id = f"w{next(_numbers)}"
        private = self._random.random() < 0.7
        self._scope = PRIVATE if private else SHARED
        self._secret = person.secret if private else account.engine_secret
        self._owner = person.name if private else None
        self._user_id = None if private else person.name

    async def run(self) -> None:
        (steps,) = self._random.choices(list(_WEIGHTS), list(_WEIGHTS.values()))
        with suppress(Refused):
            await steps(self)

    async def experience(self) -> None:
        request = experiences.request(id=self._id, reporter_subject_id=self._owner or ENGINE)
        answer = await self._record("experience", "/experiences", request=request)
        self._note(self._owner, "experience", self._id)
        for revision, outcome in enumerate(("unknown", "succeeded"), 1):
            command = experiences.command(
                answer["receipt"], event_id=outcome, expected_revision=revision, outcome=outcome
            )
            await self._record("event", "/experiences/events", attempt_id=self._id, command=command)
            self._note(self._owner, "event", self._id)

    async def artifact(self) -> None:
        await self._record("artifact", "/tools/artifacts", artifact=samples.artifact(id=self._id))
        self._note(self._owner, "tool_artifact", self._id)

    async def procedure(self) -> None:
        proposal = procedures.proposal(id=self._id, policy_id=self._owner or ENGINE)
        await self._record("proposal", "/learning/proposals", proposal=proposal)
        self._note(self._owner, "procedure", self._id)
        for case in range(8):
            submission = procedures.submission(f"case-{case}", policy_id=proposal["policy_id"])
            await self._record(
                "evaluation", "/learning/evaluations", procedure_id=self._id, submission=submission
            )
            self._note(self._owner, "evaluation", f"{self._id} case-{case}")

    async def kept_change(self) -> None:
        subject = f"topic-{self._random.randrange(_SUBJECTS)}"
        await self._propose(subject, keep=True)
        self._note_kept("lessons", subject)

    async def reviewed_change(self) -> None:
        change = await self._propose(self._id, keep=False)
        await self._learn(
            "verdict", "/learners/changes/decide", change_id=change["id"], verdict="kept"
        )
        self._note_kept("lessons", self._id)

    async def note(self) -> None:
        name = f"note-{self._random.randrange(_SUBJECTS)}"
        note = {"shelf": "user", "name": name, "content": self._id, "request_id": self._id}
        answer = await self._write(
            "note", self._secret, "/notes/save", **PLACE, **note, user_id=self._user_id
        )
        self._account.facts[change_fact(answer["change"])] += 1
        self._note(self._person.name, "ledger row")
        self._note_kept("notes", name)

    async def messages(self) -> None:
        answer = await self._write(
            "append",
            self._account.engine_secret,
            "/conversations/append",
            scope=SHARED,
            thread=f"thread-{self._random.randrange(_THREADS)}",
            request_id=self._id,
            started_by=self._person.name,
            messages=[conversations.user(self._id), conversations.assistant(self._id)],
        )
        self._account.facts.update(map(message_fact, answer["messages"]))
        self._note(self._person.name, "ledger row")

    async def paste(self) -> None:
        secret = self._account.secret
        members = self._ownerless(PASTED, f"{self._id} {secret}")
        if await self._append_erasable("paste", members):
            self._account.pastes[self._id] = secret

    async def brief_message(self) -> None:
        if await self._append_erasable("brief message", self._ownerless(BRIEF, self._id)):
            self._account.brief_messages += 1

    def _ownerless(self, scope: dict[str, str], text: str) -> dict[str, object]:
        thread = f"thread-{self._random.randrange(_THREADS)}"
        turn = {"request_id": self._id, "started_by": None, "messages": [conversations.user(text)]}
        return {"scope": scope, "thread": thread, **turn}

    async def _append_erasable(self, kind: str, members: dict[str, object]) -> bool:
        secret, path = self._account.engine_secret, "/conversations/append"
        status, body = await self._caller.post(secret, path, **members)
        # A retry is refused if the first try was stored, and has been erased since.
        if status == 200 or body["error"]["code"] == "idempotency_conflict":
            self._journal.writes[kind] += 1
            return True
        self._journal.problems[f"{path} answered {body['error']}"] += 1
        return False

    async def _propose(self, subject: str, *, keep: bool) -> dict[str, Any]:
        proposed = learners.proposed(request_id=self._id, subject=subject, after=self._id)
        answer = await self._learn("change", "/learners/changes", change=proposed, keep=keep)
        self._account.facts[change_fact(answer["change"])] += 1
        self._note(self._person.name, "ledger row")
        return answer["change"]

    async def _learn(self, kind: str, path: str, **members: object) -> dict[str, Any]:
        members |= {"scope": self._scope, "user_id": self._user_id}
        return await self._write(kind, self._secret, path, **members)

    async def _record(self, kind: str, path: str, **members: object) -> dict[str, Any]:
        members["scope"] = self._scope
        personal = self._owner is not None
        answer = await self._write(kind, self._secret, path, personal=personal, **members)
        self._note(self._owner, "ledger row")
        return answer

    async def _write(
        self, kind: str, secret: str, path: str, *, personal: bool = True, **members: object
    ) -> dict[str, Any]:
        banned = personal and self._person.forgotten
        status, body = await self._caller.post(secret, path, **members)
        if status == 200 and not banned:
            self._journal.writes[kind] += 1
            return body
        # A forget also revokes the person's key.
        if status in (401, 410) and personal and self._person.leaving:
            self._journal.refused += 1
        else:
            answer = body.get("error", "200 about someone forgotten")
            self._journal.problems[f"{path} answered {answer}"] += 1
        raise Refused

    def _note_kept(self, table: str, subject: str) -> None:
        self._note(self._person.name, "ledger row")
        self._note(self._person.name, "kept")
        self._note(self._person.name, "version", f"{table} {subject}")

    def _note(self, owner: str | None, what: str, detail: str = "") -> None:
        self._account.facts[Fact(owner, what, detail)] += 1


_WEIGHTS: dict[Callable[[Task], Awaitable[None]], int] = {
    Task.experience: 4,
    Task.artifact: 4,
    Task.procedure: 1,
    Task.kept_change: 4,
    Task.reviewed_change: 2,
    Task.note: 4,
    Task.messages: 8,
    Task.paste: 2,
    Task.brief_message: 2,
}
