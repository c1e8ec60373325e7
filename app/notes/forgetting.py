"""A forget takes the `user` shelf with its chain. These hooks see to what lies beside that."""

import sqlalchemy as sa

from app.identity import credentials
from app.learners.tables import CHANGES
from app.notes.tables import MEASURES, NOTE_COUNTS
from app.store import Statement, Write
from app.store.forget import Forgetting, Retained

_MOST_IDS = 100
_KEYS_AT_ONCE = 100

_PROJECT = sa.bindparam("project_id", type_=CHANGES.c.project_id.type)
_NOTES_WRITTEN = Statement(
    sa.select(CHANGES.c.project_id, CHANGES.c.subject, sa.func.max(CHANGES.c.id))
    .where(
        CHANGES.of_company,
        CHANGES.c.proposed_by == sa.bindparam("credential_id"),
        CHANGES.c.kind == "note",
        sa.func.substr(CHANGES.c.chain_key, 1, 1) == "a",
        CHANGES.c.request_digest.is_not(None),
        sa.or_(_PROJECT.is_(None), CHANGES.c.project_id == _PROJECT),
    )
    .group_by(CHANGES.c.project_id, CHANGES.c.subject)
)


async def report_project_notes(write: Write, forgetting: Forgetting) -> None:
    """This must run while the person's keys still name them."""
    user_id, project_id = forgetting.person
    change_of_note: dict[tuple[str, str], str] = {}
    after = None
    while keys := await credentials.page(write, user_id, after=after, limit=_KEYS_AT_ONCE):
        for key in keys:
            rows = await write.fetch(_NOTES_WRITTEN, credential_id=key.id, project_id=project_id)
            change_of_note.update(((project, name), id) for project, name, id in rows)
        after = keys[-1].id
    ids = sorted(change_of_note.values(), reverse=True)
    reason = (
        "Notes that the user wrote or proposed on a project's shelf belong to the project. "
        "Each id is of a change to one of them, by which it can be redacted. "
        f"At most {_MOST_IDS} are listed."
    )
    forgetting.retained.append(Retained("project_notes", reason, len(ids), ids[:_MOST_IDS]))


async def drop_empty_counts(write: Write, forgetting: Forgetting) -> None:
    """A shelf that was emptied earlier still has totals of zero, under a hash of its owner."""
    shelves = [chain.id for chain in forgetting.chains if not chain.agent_id]
    if keys := [(shelf, measure) for shelf in shelves for measure in MEASURES]:
        await write.apply(NOTE_COUNTS.drops_zeros(keys))
