"""Plants a marker in every place that a person can own. A new place is one more function here."""

import uuid
from dataclasses import dataclass

from tests.erasure.support import learn, say, summarise
from tests.identity.logins import create_account
from tests.support import development, experiences, procedures, samples, snapshots
from tests.support.api import PRIVATE, SHARED, Client, Tenant
from tests.support.conversations import Conversation, item
from tests.support.learners import learner_target
from tests.support.notes import Shelf
from tests.support.values import HOUR, Values

PLACES = []


def place(plant):
    PLACES.append(plant)
    return plant


@dataclass(frozen=True)
class Owner:
    """A person, and the marker that stands for all their words."""

    company: Tenant
    marker: str
    name: str
    key: Client
    host: Client
    """The engine, which acts for people."""
    policy_id: str

    @classmethod
    async def arrive(cls, company, host):
        marker = f"mark{uuid.uuid4().hex[:12]}"
        name = f"name{uuid.uuid4().hex[:12]}"
        # Only a policy's evaluator may submit evaluations, so this shared record has to name them.
        policy_id = f"policy-{uuid.uuid4().hex}"
        policy = samples.policy(evaluator_id=name)
        await host.ok("/learning/policies", id=policy_id, definition=policy)
        return cls(company, marker, name, await company.key(name), host, policy_id)


async def open_company(company):
    """Registers what private resources rest on, and gives the engine's key."""
    host = await company.key("engine")
    await host.ok("/learning/contexts", id="invoices", context=samples.context())
    await host.ok("/tools/executors", profile=samples.profile())
    return host


async def plant_everywhere(*owners):
    """The owners take turns, so that their rows lie side by side."""
    for plant in PLACES:
        for owner in owners:
            await plant(owner)


@place
async def account(owner):
    await create_account(owner.company, owner.key, f"login-{owner.marker}")


@place
async def documents_and_their_old_versions(owner):
    marker = owner.marker
    for kind in ("trait", "lesson", "skill", "outcome"):
        subject = "traits" if kind == "trait" else f"about-{marker}"
        for version in (1, 2):
            await learn(
                owner.host,
                owner.name,
                subject,
                {marker: f"{marker} {version}"},
                kind=kind,
                request_id=f"{marker}-{kind}-{version}",
                evidence={"quote": marker},
                reason=marker,
            )


@place
async def changes_of_every_verdict(owner):
    for verdict in (None, "rejected", "reverted"):
        kept = verdict == "reverted"
        change = await learn(owner.host, owner.name, f"{verdict}", owner.marker, keep=kept)
        if verdict:
            await owner.company.admin.ok(
                "/company/changes/decide",
                change_id=change["id"],
                verdict=verdict,
                reason=owner.marker,
            )


@place
async def notes_and_their_index(owner):
    marker, shelf = owner.marker, Shelf(owner.key, "user")
    for name in (marker, "greeting"):
        await shelf.save(name, f"{marker} at first", meta={marker: marker})
        await shelf.patch(name, "at first", f"then {marker}", request_id=f"{marker}-{name}")
    await shelf.save(f"{marker}-gone", marker)
    await shelf.forget(f"{marker}-gone")


@place
async def values_and_their_listings(owner):
    marker, values = owner.marker, Values(owner.host, owner.name)
    for version in (1, 2):
        await values.put(marker, {marker: version}, ["facts", marker], index=[marker])
    await values.put("brief", {"said": marker}, ttl_millis=24 * 365 * HOUR)


@place
async def changes_that_rollbacks_made(owner):
    await learn(owner.host, owner.name, "rolled-back", f"{owner.marker} before")
    snapshot = await snapshots.take(owner.company)
    await learn(owner.host, owner.name, "rolled-back", f"{owner.marker} after")
    await Shelf(owner.key, "user").save(f"{owner.marker}-rolled-back", owner.marker)
    done = await snapshots.roll_back(owner.company, snapshot, user_id=owner.name)
    assert (done["restored"], done["removed"]) == (1, 1)


@place
async def session(owner):
    await owner.key.ok(
        "/learners/sessions",
        scope=PRIVATE,
        session_id=f"session-{owner.marker}",
        persona_id=owner.marker,
        conversation_ids=[f"outside-{owner.marker}"],
    )


@place
async def exposures(owner):
    await Values(owner.host, owner.name).get("brief", session_id=f"read-{owner.marker}")


@place
async def visit(owner):
    visited = {"session_id": f"visited-{uuid.uuid4().hex}"}
    await owner.host.ok("/learners/sessions", scope=SHARED, user_id="someone-else", **visited)
    await owner.host.ok(
        "/learners/sessions", scope=SHARED, user_id=owner.name, persona_id=owner.marker, **visited
    )
    await learn(owner.host, owner.name, owner.marker, owner.marker, kind="external", **visited)


@place
async def messages_and_summaries(owner):
    marker, thread = owner.marker, f"thread-{uuid.uuid4().hex}"
    call = {"id": f"call-{marker}", "tool": marker}
    rows = [
        {"who": "user", "text": marker, "data": {"files": [marker]}},
        {"who": "assistant", "text": marker, "data": {"calls": [call | {"input": marker}]}},
        {"who": "tool", "data": call | {"result": marker}},
        {"who": "assistant", "data": {"calls": [call | {"input": "left open"}]}},
    ]
    await Conversation(owner.host, thread).append(
        *rows, started_by=owner.name, run=marker, request_id=marker
    )
    await summarise(owner.host, thread, f"They said {marker}", 3)

    taken_back = Conversation(owner.host, f"thread-{uuid.uuid4().hex}")
    await taken_back.append(item({marker: marker}, "summary", marker), started_by=owner.name)
    await summarise(owner.host, taken_back.thread, f"They took back {marker}", 1)
    await taken_back.withdraw(all=True, started_by=owner.name, request_id=marker)

    # A thread in which they have no message, and which only their session names.
    named = f"thread-{uuid.uuid4().hex}"
    await say(owner.host, None, named, "Hello")
    await summarise(owner.host, named, f"It was about {marker}", 1)
    await owner.key.ok(
        "/learners/sessions", scope=PRIVATE, session_id=named, conversation_ids=[named]
    )


@place
async def tools_and_experiences(owner):
    marker, key = owner.marker, owner.key
    proposal = samples.artifact(id=marker, entrypoint=marker, source=marker)
    artifact = (await key.ok("/tools/artifacts", scope=PRIVATE, artifact=proposal))["artifact"]

    asked = await development.open_request(key, marker, scope=PRIVATE, objective=marker)
    await development.command(key, asked, development.cancellation(marker), scope=PRIVATE)

    event = await experiences.reported(key, marker, scope=PRIVATE, event_id=marker)
    link = experiences.link(artifact, id=marker, event_id=marker)
    await key.ok("/experiences/artifacts", scope=PRIVATE, attempt_id=marker, binding=link)

    extractor = ("provider", "model", "model_revision", "prompt_revision", "evidence_ref")
    strategy = {
        "id": f"strategy-{marker}",
        "policy_id": owner.policy_id,
        "context_id": "invoices",
        "instructions": marker,
        "preconditions": [marker],
        "counterexamples": [],
        "extractor": dict.fromkeys(extractor, marker),
        "selection": experiences.selection(event),
    }
    await key.ok("/learning/strategies", scope=PRIVATE, strategy=strategy)


@place
async def procedure_with_an_evaluation(owner):
    lab = procedures.Lab(owner.key, PRIVATE)
    await lab.propose(owner.marker, policy_id=owner.policy_id, instructions=owner.marker)
    await lab.submit(owner.marker, to=owner.marker, policy_id=owner.policy_id, detail=owner.marker)


@place
async def freeze(owner):
    target = learner_target(owner.name, SHARED | {"agent_id": "another"})
    for reason in (owner.marker, f"{owner.marker}, again"):
        await owner.company.admin.ok("/company/freezes", target=target, mode="off", reason=reason)
