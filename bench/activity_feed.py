"""Whether a page of the activity feed costs the same however long the ledger is."""

import random
import time
from dataclasses import dataclass
from functools import partial

from app.activity.indexing import catch_up
from app.identity.credentials import create_company
from app.records.reading import find
from app.registry.kinds import POLICY
from app.store import COMPANY_CHAIN, Chain, Company, Learner, Write
from bench.support.dataset import fill
from bench.support.harness import Bench, main
from bench.support.ratios import Result
from tests.support.api import Client

PAGE = 25
START = 4_000_000_000_000
"""After the real time, at which the company's first rows are written."""

_PER_TRANSACTION = 5000
_KINDS = ("session", "messages_appended", "messages_withdrawn", "value_expired")
_RARE = Learner("rare-project", "rare-agent", "rare-person")


@dataclass(frozen=True)
class Feed:
    secret: str
    events: int
    """One a millisecond, from `START` on."""

    def filters(self) -> dict[str, dict[str, object]]:
        """Each fills a page. The rare values are all at the far end."""
        middle = START + self.events // 2
        return {
            "no filter": {},
            "oldest first": {"order": "oldest"},
            "a common action": {"actions": ["session.join"]},
            "three actions": {"actions": ["session.join", "value.expire", "freeze.set"]},
            "a rare action": {"actions": ["freeze.set"]},
            "a common key": {"credential_id": "key-1"},
            "a rare key": {"credential_id": "rare-key"},
            "a common project": {"project_id": "project-1"},
            "a rare project": {"project_id": _RARE.project_id},
            "a common agent": {"agent_id": "agent-1"},
            "a rare agent": {"agent_id": _RARE.agent_id},
            "a common person": {"user_id": "person-1"},
            "a rare person": {"user_id": _RARE.user_id},
            "a target": {"target_id": "rare-freeze"},
            "a resource": {"resource": {"kind": "policy", "id": "standard"}},
            "since the middle": {"since_millis": middle, "order": "oldest"},
            "until the middle": {"until_millis": middle},
            "a project and an agent": {"project_id": "project-1", "agent_id": "agent-1"},
            "a common and a rare filter": {"actions": ["session.join"], "user_id": _RARE.user_id},
        }

    async def page(self, client: Client, name: str) -> None:
        page = await client.ok("/company/activity", **self.filters()[name], limit=PAGE)
        assert len(page["items"]) == PAGE, name


async def _write_rare(write: Write) -> None:
    (policy,) = await find(write, POLICY.at(None, "standard"))
    resource = {"resource": policy.record.stamp.hex()}
    write.credential_id = "rare-key"
    for _ in range(PAGE):
        await write.append(Chain.of_learner(_RARE), "session")
        await write.append(Chain.of_learner(_RARE), "freeze", facts={"freeze_id": "rare-freeze"})
        await write.append(COMPANY_CHAIN, "policy", facts=resource)


async def _fill(company: Company, events: int) -> None:
    """Ledger rows without the rows that they would commit to, which the feed does not read."""
    chance = random.Random(events)
    async with company.write_alone(None) as write:
        await _write_rare(write)
    for start in range(0, events, _PER_TRANSACTION):
        async with company.write_alone(None) as write:
            for nth in range(start, min(start + _PER_TRANSACTION, events)):
                write.credential_id, write.now = f"key-{chance.randrange(8)}", START + nth
                names = (f"{name}-{chance.randrange(4)}" for name in ("project", "agent", "person"))
                await write.append(Chain.of_learner(Learner(*names)), chance.choice(_KINDS))


async def _feed(bench: Bench, events: int) -> tuple[Feed, float]:
    """With the seconds that sealing and indexing it took."""
    name = f"feed-{events}-{time.time_ns()}"
    first = await create_company(bench.store, name, "bench")
    company = await bench.store.company(name)
    await fill(company, first.credential.id, 0)  # The policy, for a resource to ask about.
    await _fill(company, events)
    began = time.perf_counter()
    await catch_up(company)
    return Feed(first.secret, events), time.perf_counter() - began


async def measure(bench: Bench) -> list[Result]:
    short, _ = await _feed(bench, bench.scaled(10_000, least=1000))
    long, seconds = await _feed(bench, max(bench.records, short.events))
    if not bench.is_toy:
        await bench.store.administer(lambda connection: connection.exec_driver_sql("ANALYZE"))
    results = [Result("Sealing and indexing the feed", [long.events / seconds], unit="events/s")]
    async with bench.serving() as served:
        for name in long.filters():
            pages = (partial(each.page, served.client(each.secret), name) for each in (long, short))
            title = f"A page of {long.events:,} events against {short.events:,}: {name}"
            results.append(await bench.time_ratio(title, *pages, at_most=1.3, repeats=20))
    return results


if __name__ == "__main__":
    main(measure)
