"""The demo's procedures and strategies, each brought to its state by its own evaluations."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from app.core.digest import sha256_hex
from app.demo.client import Client, scope
from app.demo.registry import POLICIES

TRIALS = POLICIES["standard"][0]

# The ranges of the baseline's utility and of the candidate's.
Spread = tuple[tuple[float, float], tuple[float, float]]
CLEAR_GAIN: Spread = ((0.1, 0.4), (0.85, 1.0))
SLIGHT_GAIN: Spread = ((0.55, 0.8), (0.65, 0.9))
REGRESSION: Spread = ((0.4, 0.6), (0.2, 0.5))


@dataclass(frozen=True)
class Candidate:
    id: str
    scope: dict[str, str]
    context_id: str
    policy_id: str = "standard"

    @property
    def contract(self) -> dict[str, str]:
        return {"policy_id": self.policy_id, "context_id": self.context_id}

    async def propose(self, author: Client, instructions: str, source_ref: str) -> None:
        content = {"instructions": instructions, "source_refs": [source_ref]}
        proposal = {"id": self.id, **self.contract, **content}
        await author.post("/learning/proposals", scope=self.scope, proposal=proposal)

    async def evaluate(
        self, judge: Client, series: str, trials: int, spread: Spread, **members: object
    ) -> None:
        draw = random.Random(f"{self.id} {series}")
        for number in range(1, trials + 1):
            case_id = f"{series}-{number:02}"
            submission = {
                "case_id": case_id,
                "phase": "Qualification",
                **self.contract,
                "baseline_revision": "prompt-12",
                "evidence_ref": f"evaluations/{self.id}/{case_id}.json",
                "status": "complete",
                "baseline_utility": round(draw.uniform(*spread[0]), 2),
                "candidate_utility": round(draw.uniform(*spread[1]), 2),
                "candidate_cost_units": draw.randint(900, 4200),
                "candidate_latency_ms": draw.randint(1500, 9000),
                **members,
            }
            await judge.post(
                "/learning/evaluations",
                scope=self.scope,
                procedure_id=self.id,
                submission=submission,
            )


async def fill(admin: Client) -> None:
    author = await admin.key(
        "reflection-job",
        "procedure_propose",
        "experience_write",
        "experience_report",
        "experience_read",
    )
    judge = await admin.key("judge", "procedure_evaluate")

    active = Candidate("sum-split-deliveries", scope("billing", "clerk"), "invoice-matching")
    await _draw_strategy(author, active)
    await active.evaluate(judge, "holdout", TRIALS, CLEAR_GAIN)
    await active.evaluate(judge, "live", 4, CLEAR_GAIN, phase="Monitoring")

    suspended = Candidate("route-by-product-name", scope("support", "helper"), "ticket-routing")
    await suspended.propose(
        author, "Send a ticket to the queue of the first product that it names.", "ticket:1207"
    )
    await suspended.evaluate(judge, "holdout", TRIALS, CLEAR_GAIN)
    await suspended.evaluate(judge, "live", 2, CLEAR_GAIN, phase="Monitoring")
    await suspended.evaluate(
        judge, "renamed", 3, REGRESSION, phase="Monitoring", detail="The product has a new name."
    )

    rejected = Candidate("approve-small-refunds", scope("support", "helper"), "refund-triage")
    await rejected.propose(
        author, "Approve a first refund of under 20 euros without asking anyone.", "ticket:1311"
    )
    await rejected.evaluate(judge, "holdout", TRIALS, SLIGHT_GAIN)

    waiting = Candidate("group-by-label", scope("platform", "scribe"), "release-notes", "cautious")
    await waiting.propose(
        author, "Group changes by label, and put breaking changes first.", "review:release-4.2"
    )
    await waiting.evaluate(judge, "holdout", 6, CLEAR_GAIN)
    await waiting.evaluate(
        judge, "slow", 1, CLEAR_GAIN, status="incomplete", detail="The grader timed out."
    )


async def _draw_strategy(author: Client, candidate: Candidate) -> None:
    cohort = {"split-1041": "failed", "split-1058": "failed", "split-1063": "succeeded"}
    events = [await _experience(author, candidate, *attempt) for attempt in cohort.items()]
    strategy = {
        "id": candidate.id,
        **candidate.contract,
        "instructions": "Add up the invoice lines of one order before comparing amounts.",
        "preconditions": ["The invoice names an order number.", "The order came in several parts."],
        "counterexamples": ["A credit note, whose lines are matched one by one."],
        "extractor": {
            "provider": "self-hosted",
            "model": "assistant-8b",
            "model_revision": "r3",
            "prompt_revision": "reflect-2",
            "evidence_ref": "reflections/split-deliveries.md",
        },
        "selection": _selection(events),
    }
    await author.post("/learning/strategies", scope=candidate.scope, strategy=strategy)


async def _experience(author: Client, candidate: Candidate, id: str, outcome: str) -> Any:
    request = {
        "id": id,
        "context_id": candidate.context_id,
        "reporter_subject_id": "reflection-job",
        "accounting_unit": "tokens",
        "input": _evidence(f"invoices/{id}.pdf"),
    }
    registered = await author.post("/experiences", scope=candidate.scope, request=request)
    command = {
        "event_id": "finished",
        "expected_revision": 1,
        "context_digest": registered["receipt"]["context_digest"],
        "outcome": outcome,
        "evidence": _evidence(f"traces/{id}.json"),
        "cost_units": 2300,
        "latency_ms": 5200,
    }
    reported = await author.post(
        "/experiences/events", scope=candidate.scope, attempt_id=id, command=command
    )
    return reported["event"]


def _selection(events: Sequence[Any]) -> dict[str, object]:
    return {
        "context_digest": events[0]["command"]["context_digest"],
        "accounting_unit": "tokens",
        "events": [
            {
                "attempt_id": event["record"]["receipt"]["request"]["id"],
                "event_id": event["command"]["event_id"],
                "event_digest": event["event_digest"],
            }
            for event in events
        ],
    }


def _evidence(reference: str) -> dict[str, str]:
    return {"reference": reference, "sha256": sha256_hex(reference.encode())}
