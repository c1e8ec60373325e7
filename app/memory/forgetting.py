"""What a person's changes and sessions leave behind when their own chains go."""

from collections import defaultdict
from collections.abc import AsyncIterator

import sqlalchemy as sa

from app.identity import credentials
from app.memory.on_behalf import anonymise, changes_made_for
from app.memory.sessions import sessions_involving
from app.memory.tables import CHANGES
from app.store import Forgetting, Retained, Statement, Values, Write

_MOST_IDS = 100
_CHANGES_AT_ONCE = 2000

_PROJECT = sa.bindparam("project_id", type_=CHANGES.c.project_id.type)
_NOTES_WRITTEN = Statement(
    sa.select(CHANGES.c.project_id, CHANGES.c.subject, CHANGES.c.verdict, CHANGES.c.id).where(
        CHANGES.of_company,
        CHANGES.c.proposed_by == sa.bindparam("credential_id"),
        CHANGES.c.kind == "note",
        sa.func.substr(CHANGES.c.chain_key, 1, 1) == "a",
        CHANGES.c.request_digest.is_not(None),
        sa.or_(_PROJECT.is_(None), CHANGES.c.project_id == _PROJECT),
    )
)


async def report_project_notes(write: Write, forgetting: Forgetting) -> None:
    applied: dict[tuple[str, str], str] = {}
    unapplied: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    async for project_id, name, verdict, change_id in _leaving_behind(write, forgetting):
        note = project_id, name
        if verdict in ("kept", "reverted"):
            applied[note] = max(change_id, applied.get(note, ""))
        else:
            unapplied[note].add(change_id)
    # Redacting a change that took effect takes the whole note. Any other takes only itself.
    alone = (id for note, ids in unapplied.items() if note not in applied for id in ids)
    ids = sorted([*applied.values(), *alone], reverse=True)
    reason = (
        "Notes that the user, or a host for them, wrote or proposed on a project's shelf belong "
        "to the project. "
        "Each id is of a change to one of them, by which it can be redacted. "
        f"At most {_MOST_IDS} are listed."
    )
    forgetting.retained.append(Retained("project_notes", reason, len(ids), ids[:_MOST_IDS]))


async def _leaving_behind(write: Write, forgetting: Forgetting) -> AsyncIterator[Values]:
    """Each change of theirs to a project's shelf. Those that name them lose the name."""
    async for change in changes_made_for(write, forgetting.chains):
        await anonymise(write, change)
        yield change.project_id, change.subject, change.verdict, change.id
    user_id, project_id = forgetting.person
    async for key in credentials.every(write, user_id):
        async for rows in write.stream(
            _NOTES_WRITTEN, _CHANGES_AT_ONCE, credential_id=key.id, project_id=project_id
        ):
            for row in rows:
                yield row


OUTSIDE_STORES = "outside_stores"


async def report_outside_stores(write: Write, forgetting: Forgetting) -> None:
    """All of them, since once the sessions are gone nothing else can name them."""
    user_id, project_id = forgetting.person
    sessions = await sessions_involving(write, project_id, user_id)
    ids = sorted({brain_id for session in sessions for brain_id in session.brain_ids})
    reason = (
        "The user's sessions, and those of learners whom they visited, used these memory stores "
        "outside the service. Erase the user there too."
    )
    forgetting.retained.append(Retained(OUTSIDE_STORES, reason, len(ids), ids))
