"""What keeping a pending change would do now, and holding a reviewer's keep to that."""

from typing import Any

from app.core.digest import digest
from app.core.errors import ApiError, RevisionConflict
from app.memory import changes
from app.memory.documents import document
from app.memory.schemas import LearnerChange, LearnerKeepPreview, LearnerKeepRefusal
from app.memory.tables import ChangeRow, present
from app.store import Reader
from app.store.freezes import mode_of, refuse_unless_on


async def present_for_review(reader: Reader, change: ChangeRow) -> LearnerChange:
    """It shows the document as it stands, whoever wrote that: for administrators alone."""
    if change.verdict != "pending":
        return present(change)
    return present(change).replace(if_kept=await _preview(reader, change))


def require_as_previewed(kept: ChangeRow, plan: str) -> None:
    """Call this within the write that kept the change, so that a refusal undoes it."""
    content = kept.content
    if plan != _plan(kept, content.before, content.after):
        raise RevisionConflict(
            "plan: the document has changed since this was listed, so nothing was kept; "
            "list the change again, and send its new plan"
        )


async def _preview(reader: Reader, change: ChangeRow) -> LearnerKeepPreview:
    content, key = change.content, change.document_key
    before, after, refusal = content.before, content.after, None
    if key:
        current = await document(reader, key)
        before = changes.body_of(current)
        try:
            after = await changes.body_if_kept(reader, change, key, current)
            refuse_unless_on(await mode_of(reader, change.learner))
        except ApiError as error:
            if error.status != RevisionConflict.status:
                raise
            refusal = LearnerKeepRefusal(code=error.code, message=error.message)
    plan = _plan(change, before, after)
    return LearnerKeepPreview(before=before, after=after, refusal=refusal, plan=plan)


def _plan(change: ChangeRow, before: Any, after: Any) -> str:
    return digest([change.id, before, after])
