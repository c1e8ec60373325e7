"""The demo's procedures and strategies, each brought to its state by its own evaluations."""

import random
from dataclasses import dataclass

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
    author = await admin.key("reflection-job", "procedure_propose", "experience_read")
    judge = await admin.key("judge", "procedure_evaluate")

    active = Candidate("negate-credit-notes", scope("billing", "clerk"), "invoice-matching")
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
    cited = []
    for attempt_id in ("credit-note-77", "credit-note-77-retry", "credit-note-77-repaired"):
        reference = {"attempt_id": attempt_id, "event_id": "finished"}
        found = await author.post("/experiences/events/read", scope=candidate.scope, **reference)
        cited.append(reference | {"event_digest": found["event"]["event_digest"]})
    strategy = {
        "id": candidate.id,
        **candidate.contract,
        "instructions": "Read a credit note's amounts as negative, and match it to its invoice.",
        "preconditions": ["The document is a credit note.", "It names the invoice it corrects."],
        "counterexamples": ["A discount line on an ordinary invoice."],
        "extractor": {
            "provider": "self-hosted",
            "model": "assistant-8b",
            "model_revision": "r3",
            "prompt_revision": "reflect-2",
            "evidence_ref": "reflections/credit-notes.md",
        },
        "selection": {
            "context_digest": found["event"]["command"]["context_digest"],
            "accounting_unit": "tokens",
            "events": cited,
        },
    }
    await author.post("/learning/strategies", scope=candidate.scope, strategy=strategy)
