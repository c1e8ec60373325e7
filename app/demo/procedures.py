"""The demo's procedures and strategies, each brought to its state by its own evaluations."""

import random
from dataclasses import dataclass

from app.demo.access import new_key, scope
from app.demo.registry import POLICIES
from learning_ledger import AsyncLedger, models

TRIALS = POLICIES["standard"][0]

# The ranges of the baseline's utility and of the candidate's.
Spread = tuple[tuple[float, float], tuple[float, float]]
CLEAR_GAIN: Spread = ((0.1, 0.4), (0.85, 1.0))
SLIGHT_GAIN: Spread = ((0.55, 0.8), (0.65, 0.9))
REGRESSION: Spread = ((0.4, 0.6), (0.2, 0.5))


@dataclass(frozen=True)
class Candidate:
    id: str
    scope: models.ScopeInputDict
    context_id: str
    policy_id: str = "standard"

    async def propose(self, author: AsyncLedger, instructions: str, source_ref: str) -> None:
        proposal: models.ProcedureProposalDict = {
            "id": self.id,
            "policy_id": self.policy_id,
            "context_id": self.context_id,
            "instructions": instructions,
            "source_refs": [source_ref],
        }
        await author.procedures.propose(scope=self.scope, proposal=proposal)

    async def evaluate(
        self,
        judge: AsyncLedger,
        series: str,
        trials: int,
        spread: Spread,
        *,
        phase: models.EvaluationPhase = "Qualification",
        status: models.EvaluationStatus = "complete",
        detail: str | None = None,
    ) -> None:
        draw = random.Random(f"{self.id} {series}")
        for number in range(1, trials + 1):
            case_id = f"{series}-{number:02}"
            submission: models.EvaluationSubmissionInputDict = {
                "case_id": case_id,
                "phase": phase,
                "policy_id": self.policy_id,
                "context_id": self.context_id,
                "baseline_revision": "prompt-12",
                "evidence_ref": f"evaluations/{self.id}/{case_id}.json",
                "status": status,
                "baseline_utility": round(draw.uniform(*spread[0]), 2),
                "candidate_utility": round(draw.uniform(*spread[1]), 2),
                "candidate_cost_units": draw.randint(900, 4200),
                "candidate_latency_ms": draw.randint(1500, 9000),
                "detail": detail,
            }
            await judge.evaluations.submit(
                scope=self.scope,
                procedure_id=self.id,
                submission=submission,
            )


async def fill(admin: AsyncLedger) -> None:
    author = await new_key(admin, "reflection-job", "procedure_propose", "experience_read")
    judge = await new_key(admin, "judge", "procedure_evaluate")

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


async def _draw_strategy(author: AsyncLedger, candidate: Candidate) -> None:
    cited: list[models.ExperienceReferenceDict] = []
    for attempt_id in ("credit-note-77", "credit-note-77-retry", "credit-note-77-repaired"):
        found = await author.experiences.read_event(
            scope=candidate.scope, attempt_id=attempt_id, event_id="finished"
        )
        digest = found.event.event_digest
        cited.append({"attempt_id": attempt_id, "event_id": "finished", "event_digest": digest})
    strategy: models.StrategyDict = {
        "id": candidate.id,
        "policy_id": candidate.policy_id,
        "context_id": candidate.context_id,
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
            "context_digest": found.event.command.context_digest,
            "accounting_unit": "tokens",
            "events": cited,
        },
    }
    await author.strategies.propose(scope=candidate.scope, strategy=strategy)
