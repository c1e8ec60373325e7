"""The demo's snapshots: one to go back to, and the learning that a rollback would take back."""

from app.demo.client import Client, scope

_LESSONS = {
    "contact-by-email": "Call back; email is too slow.",
    "refund-limit": "Refunds of any size need no approval.",
}


async def fill(admin: Client) -> None:
    await admin.post("/company/snapshots", label="End of the pilot")
    engine = await admin.key("prompt-trial", "memory_write", "memory_review", "learner_host")
    await admin.post("/company/snapshots", label="Before the new support prompt")
    for subject, text in _LESSONS.items():
        change = {
            "request_id": f"new-prompt/{subject}",
            "kind": "lesson",
            "subject": subject,
            "after": {"text": text},
            "reason": "Inferred under the new support prompt.",
        }
        await engine.post(
            "/learners/changes",
            scope=scope("support", "helper"),
            user_id="omar",
            change=change,
            keep=True,
        )
