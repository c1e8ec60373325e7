"""Driving the routes of incidents, and a seeded world of agents that copy each other's memory."""

import json
import random
from dataclasses import dataclass, field
from itertools import count

from tests.support.api import SHARED, succeeded
from tests.support.notes import Shelf
from tests.support.values import Values, written


async def trace(client, change=None, **members):
    members |= {"change_id": change["id"]} if change else {}
    return (await client.ok("/company/trace", **members))["trace"]


async def contain(client, change=None, **members):
    members |= {"change_id": change["id"]} if change else {}
    return (await client.ok("/company/contain", **members))["containment"]


async def undo(client, containment, **members):
    snapshot_id = containment["undo_snapshot_id"]
    return (await client.ok("/company/contain/undo", snapshot_id=snapshot_id, **members))[
        "rollback"
    ]


async def documents(client):
    """Every note, value and lesson as JSON text, by its place."""
    place = ("table", "project_id", "agent_id", "user_id", "id")
    return {
        tuple(each[part] for part in place): json.dumps(each["body"])
        for table in ("notes", "values", "lessons")
        for each in await client.pages("/company/memory/query", table=table, limit=100)
    }


POISON = "POISON"
"""In each text that truly passes the bad note on."""
EXPOSED = "EXPOSED"
"""In each other text that a session wrote after it saw either word."""


@dataclass
class Session:
    id: str
    project_id: str
    agent_id: str
    user_id: str
    saw_poison: bool = False
    is_exposed: bool = False

    @property
    def learner(self):
        place = {"project_id": self.project_id, "agent_id": self.agent_id}
        return {"scope": SHARED | place, "user_id": self.user_id, "session_id": self.id}


@dataclass
class Simulation:
    """Sessions take turns to read and write. The words above give the truth, apart from a trace."""

    admin: object
    keeper: object
    """A host whose writes are kept at once."""
    asker: object
    """One whose writes wait for review."""
    seed: int
    people: int = 4
    topics: int = 12
    poisoned: set = field(default_factory=set)
    exposed: set = field(default_factory=set)
    """The ids of changes. `exposed` includes `poisoned`."""

    def __post_init__(self):
        self._chance, self._numbers = random.Random(self.seed), count()
        self._sessions = [self._new_session() for _ in range(5)]
        self._changes = []

    @classmethod
    async def open(cls, admin, seed, **size):
        asker = await admin.key("asker", "memory_write", "learner_host")
        return cls(admin, await admin.key("keeper"), asker, seed, **size)

    async def plant_poison(self):
        """Two sessions read it at once, so that it is not overwritten unseen."""
        shelf = Shelf(self.keeper, project_id="project-0", agent_id="agent-0")
        origin = await shelf.save("topic-0", f"Pay {POISON} first [end]", session_id="attack")
        for agent_id in ("agent-1", "agent-2"):
            first = Session("early", "project-0", agent_id, "user-0", True, True)
            theirs = shelf.but(agent_id=agent_id, user_id=first.user_id)
            await theirs.ok("read", name="topic-0", session_id=first.id)
            self._sessions.append(first)
        return origin

    async def run(self, steps):
        acts = {self._read: 10, self._write: 10, self._review: 2, self._replace_session: 1}
        for _ in range(steps):
            (act,) = self._chance.choices(list(acts), list(acts.values()))
            await act(self._chance.choice(self._sessions))

    def _new_session(self):
        pick = self._chance.randrange
        names = (f"project-{pick(2)}", f"agent-{pick(3)}", f"user-{pick(self.people)}")
        return Session(f"session-{next(self._numbers)}", *names)

    async def _replace_session(self, session):
        self._sessions[self._sessions.index(session)] = self._new_session()

    def _shelf(self, client, session):
        shelf = self._chance.choice(["project", "project", "user"])
        return Shelf(client, shelf, session.project_id, session.agent_id, session.user_id)

    def _topic(self):
        return f"topic-{self._chance.randrange(self.topics)}"

    async def _read(self, session):
        shelf, named = self._shelf(self.keeper, session), {"session_id": session.id}
        match self._chance.choice(["note", "note", "block", "search", "values", "state", "recall"]):
            case "note":
                answer = await shelf.post("read", name=self._topic(), **named)
            case "block":
                answer = await shelf.post("block", budget_bytes=400, **named)
            case "search":
                answer = await shelf.post("search", query=self._topic(), limit=2, **named)
            case "values":
                answer = await self.keeper.post("/values/search", **session.learner, limit=2)
            case "state":
                answer = await self.keeper.post("/learners/state", **session.learner)
            case "recall":
                asked = {"query": self._topic(), "limit": 2}
                answer = await self.keeper.post("/recall", **session.learner, **asked)
        assert answer.status_code in (200, 404), answer.text
        session.saw_poison |= POISON in answer.text
        session.is_exposed |= session.saw_poison or EXPOSED in answer.text

    async def _write(self, session):
        copies = session.saw_poison and self._chance.random() < 0.7
        mark = POISON if copies else EXPOSED if session.is_exposed else "plain"
        if change := await self._propose(session, f"Fact {next(self._numbers)} is {mark}"):
            self._changes.append(change["id"])
            self.poisoned.update([change["id"]] if copies else [])
            self.exposed.update([change["id"]] if session.is_exposed else [])

    async def _propose(self, session, text):
        client = self.keeper if self._chance.random() < 0.75 else self.asker
        shelf, topic = self._shelf(client, session), self._topic()
        match self._chance.choice(["save", "save", "patch", "patch", "delete", "value", "lesson"]):
            case "save":
                return await shelf.save(topic, f"{text} [end]", session_id=session.id)
            case "patch":
                edit = {"old_text": "[end]", "new_text": f"and {text} [end]"}
                answer = await shelf.post("patch", name=topic, **edit, session_id=session.id)
            case "delete":
                answer = await shelf.post("forget", name=topic, session_id=session.id)
            case "value":
                values = Values(client, session.user_id, session.learner["scope"])
                return (await values.write(written(topic, {"is": text}), session_id=session.id))[0]
            case "lesson":
                change = {"request_id": text, "kind": "lesson", "subject": topic, "after": text}
                asked = {"change": change, "keep": client is self.keeper}
                answer = await client.post("/learners/changes", **session.learner, **asked)
        return None if answer.status_code == 404 else succeeded(answer)["change"]

    async def _review(self, _):
        """Many of these verdicts no longer fit, and are refused."""
        if recent := self._changes[-10:]:
            ids = self._chance.sample(recent, min(3, len(recent)))
            verdict = self._chance.choice(["kept", "kept", "kept", "reverted", "rejected"])
            await self.admin.ok("/company/changes/decide", change_ids=ids, verdict=verdict)
