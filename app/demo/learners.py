"""The demo's learners: changes in every state, a visitor, and a freeze."""

from dataclasses import dataclass
from typing import Any

from app.demo.client import Client, scope


@dataclass(frozen=True)
class _Session:
    """What an engine and a reviewer do about one user in one session."""

    engine: Client
    reviewer: Client
    scope: dict[str, str]
    user_id: str
    session_id: str

    async def join(self, **members: object) -> None:
        await self._post(self.engine, "/sessions", session_id=self.session_id, **members)

    async def propose(self, kind: str, subject: str, after: object, reason: str) -> str:
        change = {
            "request_id": f"{self.session_id}/{kind}/{subject}",
            "kind": kind,
            "subject": subject,
            "after": after,
            "evidence": {"session_id": self.session_id},
            "reason": reason,
        }
        answer = await self._post(
            self.engine, "/changes", session_id=self.session_id, change=change
        )
        return str(answer["change"]["id"])

    async def decide(self, change_id: str, verdict: str, reason: str | None = None) -> None:
        members = {"change_id": change_id, "verdict": verdict, "reason": reason}
        await self._post(self.reviewer, "/changes/decide", **members)

    async def learn(self, kind: str, subject: str, after: object, reason: str) -> str:
        change_id = await self.propose(kind, subject, after, reason)
        await self.decide(change_id, "kept")
        return change_id

    async def _post(self, client: Client, path: str, **members: object) -> Any:
        return await client.post(
            f"/learners{path}", scope=self.scope, user_id=self.user_id, **members
        )


async def fill(admin: Client) -> None:
    engine = await admin.key("agent-engine", "memory_read", "memory_write", "learner_host")
    reviewer = await admin.key("memory-reviewer", "memory_read", "memory_review", "learner_host")
    clerk, helper = scope("billing", "clerk"), scope("support", "helper")

    await _month_end(_Session(engine, reviewer, clerk, "dana", "month-end-close"))
    await _supplier_review(_Session(engine, reviewer, clerk, "dana", "supplier-review"))
    await _refund_call(
        _Session(engine, reviewer, helper, "omar", "refund-call"),
        _Session(engine, reviewer, helper, "priya", "refund-call"),
    )

    lee = _Session(engine, reviewer, helper, "lee", "password-reset")
    await lee.learn("trait", "traits", {"language": "ko"}, "Wrote every message in Korean.")
    await admin.post(
        "/company/freezes",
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
