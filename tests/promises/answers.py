"""What a release answered about a company, to ask again of every later one."""

import json

from app.catalog.kinds import EVIDENCE_KINDS, RESOURCE_KINDS
from tests.support import conversations, samples
from tests.support.api import SHARED, Client
from tests.support.learners import proposed

CATALOG = "/company/learning"

# These tell of the moment or the method of reading, and not of what is stored.
_PASSING = {"observed_at_millis", "scanned_record_bytes", "next_cursor"}


async def ask(http, keys, question):
    client, path, members = Client(http, keys[question["key"]]), question["path"], question["body"]
    response = await (client.get(path) if members is None else client.post(path, **members))
    if response.is_error:
        return {"refused": response.json()["error"]["code"]}
    return json.loads(response.content, object_hook=_lasting)


def _lasting(members):
    return {name: value for name, value in members.items() if name not in _PASSING}


def losses(was, now, place=""):
    """How an answer differs from an earlier one, other than by new members."""
    if isinstance(was, dict) and isinstance(now, dict):
        for name, member in was.items():
            if name in now:
                yield from losses(member, now[name], f"{place}.{name}")
            else:
                yield f"{place}.{name}: is gone"
    elif isinstance(was, list) and isinstance(now, list):
        if len(was) != len(now):
            yield f"{place}: had {len(was)} items, and has {len(now)}"
        for index, (old, new) in enumerate(zip(was, now, strict=False)):
            yield from losses(old, new, f"{place}[{index}]")
    elif (type(was), was) != (type(now), now):
        yield f"{place}: was {was!r}, and is {now!r}"


class Interview:
    """Asks about all that a company holds, and keeps each question with its answer."""

    def __init__(self, http, keys):
        self._http, self._keys = http, keys
        self.answers = []

    async def conduct(self):
        await self._about_resources()
        await self._about_memory()
        await self._about_the_company()
        await self._about_writes()
        return self.answers

    async def _ask(self, path, body=None, *, key="admin", refused=None):
        question = {"key": key, "path": path, "body": body}
        answer = await ask(self._http, self._keys, question)
        assert answer.get("refused") == refused, (question, answer)
        self.answers.append(question | {"answer": answer})
        return answer

    async def _about_resources(self):
        await self._ask(f"{CATALOG}/summary", {})
        await self._ask(f"{CATALOG}/search", {"query": {"filter": {"text": "invoice"}}})
        unseen = {*RESOURCE_KINDS, *EVIDENCE_KINDS}
        for kind in RESOURCE_KINDS:
            listed = await self._ask(f"{CATALOG}/query", {"query": {"kind": kind}})
            for entry in listed["page"]["entries"]:
                await self._ask(f"{CATALOG}/read", {"resource": entry["resource"]})
                unseen -= {kind, *await self._about_evidence(entry["resource"])}
        assert not unseen, f"the company lacks {unseen}"

    async def _about_evidence(self, resource):
        """Gives the kinds that it found."""
        found = []
        for name, kind in EVIDENCE_KINDS.items():
            if resource["kind"] in kind.parents:
                query = {"resource": resource, "kind": name}
                listed = await self._ask(f"{CATALOG}/evidence/query", {"query": query})
                for entry in listed["page"]["entries"][:1]:
                    await self._ask(f"{CATALOG}/evidence/read", {"evidence": entry["evidence"]})
                    found.append(name)
        return found

    async def _about_memory(self):
        await self._ask("/company/changes/query", {"limit": 100})
        for table in ("traits", "lessons", "skills", "outcomes", "notes"):
            await self._ask("/company/memory/query", {"table": table, "limit": 100})
        shelf = {"project_id": "billing", "agent_id": "clerk"}
        await self._ask("/notes/search", shelf | {"query": "привіт"}, key="engine")
        threads = await self._ask("/company/conversations/query", {"limit": 100})
        for thread in threads["page"]["items"]:
            place = {name: thread[name] for name in ("project_id", "agent_id", "thread")}
            await self._ask("/company/conversations/read", place)

    async def _about_the_company(self):
        for path in ("/credentials", "/login-accounts", "/company/freezes", "/company/snapshots"):
            await self._ask(path)
        await self._ask("/company/learners/query", {"limit": 100})
        await self._ask("/company/ledger/rows", {"chain_key": "c", "limit": 10})

    async def _about_writes(self):
        """Repeats must get the first result, and what was stopped must stay stopped."""
        repeats = {
            "/learning/contexts": {"id": "invoices", "context": samples.context()},
            "/tools/executors": {"profile": samples.profile()},
        }
        for path, body in repeats.items():
            await self._ask(path, body, key="engine")
        other = {"id": "invoices", "context": samples.context(task="Another")}
        await self._ask("/learning/contexts", other, key="engine", refused="idempotency_conflict")

        change = {"scope": SHARED, "user_id": "alice", "change": proposed(request_id="later")}
        await self._ask("/learners/changes", change, key="engine", refused="learning_frozen")
        for user in ("carol", "dave"):
            turn = {"thread": "later", "request_id": "later", "messages": [conversations.user()]}
            body = {"scope": SHARED, "started_by": user, **turn}
            await self._ask("/conversations/append", body, key="engine", refused="user_forgotten")
        await self._ask("/identity", key="revoked", refused="unauthorized")
