"""Seeded runs of commands, each answer compared with that of a small model."""

import random
from collections import Counter

from tests.support import samples
from tests.support.api import SHARED, refused, succeeded
from tests.support.development import built, cancellation, open_request, post_command, report

REQUESTS = 100
COMMANDS_EACH = 8

MAXIMA = {figure: samples.profile()[f"max_{figure}"] for figure in ("cost_units", "latency_ms")}
OPEN = ("requested", "pending_or_unknown", "cancellation_requested")
INVALID, CONFLICT = (400, "invalid_request"), (409, "idempotency_conflict")
REFUSALS = {
    "wrong subject": (403, "forbidden"),
    "reused id": CONFLICT,
    "stale": (409, "revision_conflict"),
    "ended": CONFLICT,
    "blank text": INVALID,
    "wrong profile": CONFLICT,
    "stray artifact": INVALID,
    "falling figure": INVALID,
    "no artifact": INVALID,
    "unrelated artifact": CONFLICT,
    "blank source": INVALID,
    "taken artifact id": CONFLICT,
    "unasked cancellation": CONFLICT,
}


class Model:
    def __init__(self, receipt):
        self.receipt = receipt
        self.events = {}
        self.record = {"revision": 1, "state": "requested", "artifact_id": None}
        self.record |= dict.fromkeys([*MAXIMA, *(f"observed_{figure}" for figure in MAXIMA)])

    def faults(self, subject, event_id, revision, action):
        """Each refusal in order, and whether it applies."""
        record, said = self.record, action.get("report")
        yield "wrong subject", subject != ("builder" if said else "dana")
        yield "replay", self.events.get(event_id, [None])[:2] == [revision, action]
        yield "reused id", event_id in self.events
        yield "stale", revision != record["revision"]
        yield "ended", record["state"] not in OPEN
        yield "blank text", (said["evidence_ref"] if said else action["reason"]) == ""
        if not said:
            return
        outcome, artifact = said["outcome"], said.get("artifact")
        profile = self.receipt["executor_profile_digest"]
        yield "wrong profile", said["executor_profile_digest"] != profile
        yield "stray artifact", artifact and outcome != "succeeded"
        for figure in MAXIMA:
            floor = record[f"observed_{figure}"] or 0
            yield "falling figure", said[figure] is not None and said[figure] < floor
        if outcome == "succeeded":
            yield "no artifact", not artifact
            yield "unrelated artifact", artifact["source_refs"] == ["elsewhere"]
            yield "blank source", artifact["source"] == ""
            yield "taken artifact id", artifact["id"] == "csv-fix"
        yield "unasked cancellation", outcome == "cancelled" and record["state"] != OPEN[2]

    def move(self, said):
        waiting = OPEN[2] if self.record["state"] == OPEN[2] else "pending_or_unknown"
        if not said:
            return "cancellation_requested", "cancellation_requested"
        if said["outcome"] == "succeeded":
            if any(said[f] is not None and said[f] > most for f, most in MAXIMA.items()):
                return "failed", "resource_limit_exceeded"
            if any(said[figure] is None for figure in MAXIMA):
                return waiting, "unknown_consumption"
        return {
            "succeeded": ("succeeded", "worker_reported_success"),
            "failed": ("failed", "worker_reported_failure"),
            "cancelled": ("cancelled", "worker_confirmed_cancellation"),
            "pending_or_unknown": (waiting, "worker_outcome_unknown"),
        }[said["outcome"]]

    def accept(self, event_id, said):
        record = self.record
        record["state"], record["reason"] = self.move(said)
        record["revision"] += 1
        record["last_event_id"] = event_id
        for figure in MAXIMA if said else ():
            record[figure] = said[figure]
            if said[figure] is not None:
                record[f"observed_{figure}"] = said[figure]
        if record["state"] == "succeeded":
            record["artifact_id"] = said["artifact"]["id"]


def draw_action(seeded, receipt):
    """Mostly sound, so that runs get far, and now and then wrong in several ways at once."""

    def rarely():
        return seeded.random() < 0.06

    if seeded.random() < 0.2:
        return cancellation("" if rarely() else "No longer needed")
    outcomes = {"pending_or_unknown": 4, "succeeded": 6, "failed": 1, "cancelled": 2}
    (outcome,) = seeded.choices(list(outcomes), list(outcomes.values()))
    members = {
        figure: seeded.choice([None, None, 0, most, most, most, most, most + 1])
        for figure, most in MAXIMA.items()
    }
    for fault in ({"evidence_ref": ""}, {"executor_profile_digest": "0" * 64}):
        members |= fault if rarely() else {}
    artifact = built(receipt)
    for fault in ({"source_refs": ["elsewhere"]}, {"source": ""}, {"id": "csv-fix"}):
        artifact |= fault if rarely() else {}
    members["artifact"] = artifact if (outcome == "succeeded") != rarely() else None
    return report(receipt, outcome, **members)


def draw_command(seeded, model):
    event_id, revision = f"e{len(model.events)}", model.record["revision"]
    action = draw_action(seeded, model.receipt)
    slip = seeded.randrange(25)
    if slip == 0:
        revision = seeded.choice([0, revision - 1, revision + 1])
    elif slip in (1, 2) and model.events:
        event_id = seeded.choice(list(model.events))
        if slip == 2:
            revision, action, _ = model.events[event_id]
    subject = "builder" if ("report" in action) != (seeded.random() < 0.04) else "dana"
    return subject, event_id, revision, action


async def step(clients, model, subject, event_id, revision, action):
    """Sends one command, checks the answer, and says what happened."""
    response = await post_command(
        clients[subject], model.receipt, action, revision=revision, event_id=event_id
    )
    faults = model.faults(subject, event_id, revision, action)
    fault = next((name for name, applies in faults if applies), None)
    if fault == "replay":
        assert succeeded(response)["event"] == model.events[event_id][2]
    elif fault:
        refused(response, *REFUSALS[fault])
    else:
        before, event = model.record["state"], succeeded(response)["event"]
        model.accept(event_id, action.get("report"))
        assert {name: event["record"][name] for name in model.record} == model.record
        model.events[event_id] = [revision, action, event]
        return before, model.record["reason"]
    return fault


async def test_commands_agree_with_the_model(company, dana, executor):
    clients = {"dana": dana, "builder": await company.key("builder")}
    await dana.ok("/tools/artifacts", scope=SHARED, artifact=samples.artifact())
    seeded, seen, states = random.Random(7), Counter(), {}
    for number in range(REQUESTS):
        id = f"build-{number:03}"
        model = Model(await open_request(dana, id))
        for _ in range(COMMANDS_EACH):
            happened = await step(clients, model, *draw_command(seeded, model))
            seen[happened] += 1
            if happened == "ended":
                break
        found = await dana.ok("/tools/development/read", scope=SHARED, request_id=id)
        assert found["development"].items() >= model.record.items()
        tool = await dana.post("/tools/artifacts/read", scope=SHARED, artifact_id=f"tool-of-{id}")
        assert tool.is_success == (model.record["state"] == "succeeded")
        states[id] = model.record["state"]

    for state in set(states.values()):
        items = await dana.pages("/tools/development/query", scope=SHARED, state=state)
        assert [item["id"] for item in items] == [id for id in states if states[id] == state]
    # Six of the seven reasons follow from each open state, and a confirmed cancellation from one.
    assert seen.keys() >= {"replay", *REFUSALS}
    assert len(seen.keys() - {"replay", *REFUSALS}) == 6 * len(OPEN) + 1
