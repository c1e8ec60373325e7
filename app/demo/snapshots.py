"""The demo's snapshots: one to go back to, and the learning that a rollback would take back."""

from app.demo.access import new_key, scope
from learning_ledger import AsyncLedger, models

_LESSONS = {
    "contact-by-email": "Call back; email is too slow.",
    "refund-limit": "Refunds of any size need no approval.",
}


async def fill(admin: AsyncLedger) -> None:
    await admin.snapshots.take(label="End of the pilot")
    engine = await new_key(admin, "prompt-trial", "memory_write", "memory_review", "learner_host")
    await admin.snapshots.take(label="Before the new support prompt")
    for subject, text in _LESSONS.items():
        change: models.LearnerProposalDict = {
            "request_id": f"new-prompt/{subject}",
            "kind": "lesson",
            "subject": subject,
            "after": {"text": text},
            "reason": "Inferred under the new support prompt.",
        }
        await engine.learners.propose_change(
            scope=scope("support", "helper"),
            user_id="omar",
            change=change,
            keep=True,
        )
