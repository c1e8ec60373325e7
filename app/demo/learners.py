"""The demo's learners: changes in every state, a visitor, and a freeze."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from app.demo.access import new_key, scope
from learning_ledger import AsyncLedger, models

_Kind = Literal["trait", "lesson", "skill", "outcome", "external"]


@dataclass(frozen=True)
class _Session:
    """What an engine and a reviewer do about one user in one session."""

    engine: AsyncLedger
    reviewer: AsyncLedger
    scope: models.ScopeInputDict
    user_id: str
    session_id: str

    async def join(self, persona_id: str | None = None, brain_ids: Sequence[str] = ()) -> None:
        await self.engine.learners.join_session(
            scope=self.scope,
            user_id=self.user_id,
            session_id=self.session_id,
            persona_id=persona_id,
            brain_ids=brain_ids,
        )

    async def propose(self, kind: _Kind, subject: str, after: object, reason: str) -> str:
        change: models.LearnerProposalDict = {
            "request_id": f"{self.session_id}/{kind}/{subject}",
            "kind": kind,
            "subject": subject,
            "after": after,
            "evidence": {"session_id": self.session_id},
            "reason": reason,
        }
        answer = await self.engine.learners.propose_change(
            scope=self.scope, user_id=self.user_id, session_id=self.session_id, change=change
        )
        return answer.change.id

    async def decide(
        self, change_id: str, verdict: models.LearnerVerdict, reason: str | None = None
    ) -> None:
        await self.reviewer.learners.decide_change(
            scope=self.scope,
            user_id=self.user_id,
            change_id=change_id,
            verdict=verdict,
            reason=reason,
        )

    async def learn(self, kind: _Kind, subject: str, after: object, reason: str) -> str:
        change_id = await self.propose(kind, subject, after, reason)
        await self.decide(change_id, "kept")
        return change_id


async def fill(admin: AsyncLedger) -> None:
    engine = await new_key(admin, "agent-engine", "memory_read", "memory_write", "learner_host")
    reviewer = await new_key(
        admin, "memory-reviewer", "memory_read", "memory_review", "learner_host"
    )
    clerk, helper = scope("billing", "clerk"), scope("support", "helper")

    await _month_end(_Session(engine, reviewer, clerk, "dana", "month-end-close"))
    await _supplier_review(_Session(engine, reviewer, clerk, "dana", "supplier-review"))
    await _refund_call(
        _Session(engine, reviewer, helper, "omar", "refund-call"),
        _Session(engine, reviewer, helper, "priya", "refund-call"),
    )

    lee = _Session(engine, reviewer, helper, "lee", "password-reset")
    await lee.learn("trait", "traits", {"language": "ko"}, "Wrote every message in Korean.")
    await admin.freezes.set(
        target={"type": "learner", "project_id": "support", "agent_id": "helper", "user_id": "lee"},
        mode="frozen",
        reason="Asked that nothing more be learned about them.",
    )


async def _month_end(dana: _Session) -> None:
    await dana.join(persona_id="concise")
    traits = {"role": "accounts payable", "language": "en-GB", "detail": "totals first"}
    await dana.learn("trait", "traits", traits, "Asked for totals before line items three times.")
    await dana.learn(
        "lesson",
        "invoice-currency",
        {"text": "Quote every invoice in euros."},
        "Corrected a total that was given in dollars.",
    )
    steps = ["List the unmatched invoices", "Match them by order number", "Flag gaps above 2%"]
    await dana.learn("skill", "close-the-month", {"steps": steps}, "These steps closed March.")
    await dana.learn(
        "outcome", "march-close", {"matched": 412, "flagged": 9}, "The close was signed off."
    )
    mistake = await dana.learn(
        "lesson",
        "skip-approval",
        {"text": "Invoices under 5,000 euros need no second approval."},
        "Approved one such invoice alone.",
    )
    await dana.decide(mistake, "reverted", "That was an exception. The limit is 500 euros.")


async def _supplier_review(dana: _Session) -> None:
    await dana.propose(
        "lesson",
        "invoice-currency",
        {"text": "Quote invoices in euros, but those of UK suppliers in pounds."},
        "Asked for pounds on both UK invoices.",
    )
    guess = await dana.propose(
        "lesson",
        "avoid-fridays",
        {"text": "Never send payment runs on a Friday."},
        "Postponed one payment run.",
    )
    await dana.decide(guess, "rejected", "That Friday was a bank holiday.")


async def _refund_call(omar: _Session, visitor: _Session) -> None:
    await omar.join(brain_ids=["helpdesk-memory"])
    await omar.learn(
        "lesson", "contact-by-email", {"text": "Follow up by email."}, "Declined a call back."
    )
    await omar.propose(
        "trait", "traits", {"plan": "business", "tone": "informal"}, "Named their plan."
    )
    await visitor.propose(
        "external",
        "helpdesk-memory/refund-7731",
        {"note": "The refund goes to the company card."},
        "A colleague joined the call and named the card.",
    )
