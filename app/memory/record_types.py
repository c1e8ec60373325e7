"""Sessions, documents and the changes to them, as record types."""

from typing import get_args

import orjson

from app.identity.tables import CREDENTIALS
from app.memory.documents import DOCUMENTS, Document, DocumentTable
from app.memory.forgetting import report_outside_stores, report_project_notes
from app.memory.on_behalf import export_project_notes, made_for
from app.memory.redaction import erase_changes
from app.memory.retention import HISTORY_OF_THE_DELETED, IDLE_DOCUMENTS, OLD_HISTORY, note_writers
from app.memory.rewriting import CHANGE_REWRITING, DOCUMENT_REWRITING
from app.memory.sessions import SESSIONS, session_members
from app.memory.tables import CHANGES, ChangeRow, present
from app.store import Learner, RecordType


def _exported(row: Document) -> object:
    return {
        "project_id": row.namespace or None,
        "agent_id": row.agent_key or None,
        "user_id": row.user_id or None,
        "id": row.id,
        "body": orjson.Fragment(row.body),
        "version": row.version,
        "created_at_millis": row.created_at,
        "updated_at_millis": row.updated_at,
    }


def _is_proposed_or_kept(old: ChangeRow | None, new: ChangeRow) -> bool:
    """Rejecting and reverting go on under a freeze, and keeping an `external` applies nothing."""
    return old is None or (old.verdict != new.verdict == "kept" and new.kind != "external")


def _deletes_a_document(change: ChangeRow) -> bool:
    """Whoever leaves one pending asks about the quota, as those could pile up without end."""
    content = change.content
    return change.kind != "external" and content.before is not None and content.after is None


SESSION = RecordType(
    SESSIONS,
    owner=lambda row: Learner(row.namespace, row.agent_key, row.user_id),
    written_at="started_at",
    forget_elsewhere=report_outside_stores,
    exported=session_members,
)
# Only a change moves a document, so freezes and redactions go by the changes.
DOCUMENT = RecordType(
    DOCUMENTS,
    owner=lambda row: Learner(row.namespace, row.agent_key, row.user_id or None),
    also_about=note_writers,
    written_at="updated_at",
    rewriting=DOCUMENT_REWRITING,
    found_as=lambda row: {"table": row.table_name, "id": row.id, "change_id": row.change_id},
    retention=[IDLE_DOCUMENTS],
    exported=_exported,
    labels=get_args(DocumentTable),
    label=lambda row: row.table_name,
)
CHANGE = RecordType(
    CHANGES,
    owner=lambda row: row.learner,
    also_about=made_for,
    ref="id",
    written_at="created_at",
    refers_to=[CREDENTIALS, SESSIONS, DOCUMENTS],
    learning=_is_proposed_or_kept,
    needs_room=lambda row: not _deletes_a_document(row),
    erase=erase_changes,
    rewriting=CHANGE_REWRITING,
    found_as=lambda row: {
        "change_id": row.id,
        "kind": row.kind,
        "subject": row.subject,
        "verdict": row.verdict,
    },
    retention=[OLD_HISTORY, HISTORY_OF_THE_DELETED],
    forget_elsewhere=report_project_notes,
    export_elsewhere=export_project_notes,
    exported=present,
)
