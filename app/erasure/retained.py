"""What an erasure leaves behind. A feature above this one reports its own through a forget hook."""

import sqlalchemy as sa

from app.store import LIMIT, OneOf, Statement, Store, Write
from app.store.forget import Forgetting, Retained
from app.store.records.tables import RECORD_TERMS, RECORDS
from app.store.records.terms import facet
from app.store.sessions import sessions_involving

OUTSIDE_STORES = "outside_stores"

_MOST_RECORD_IDS = 100

_NAMING = sa.and_(RECORD_TERMS.of_company, RECORD_TERMS.c.term == sa.bindparam("term"))
_COUNT = Statement(sa.select(sa.func.count()).where(_NAMING))
_NEWEST = Statement(
    sa.select(RECORD_TERMS.c.stamp)
    .where(_NAMING)
    .order_by(RECORD_TERMS.c.stamp.desc())
    .limit(LIMIT)
)
_RECORD_IDS = Statement(
    sa.select(RECORDS.c.stamp, RECORDS.c.id).where(
        RECORDS.of_company, RECORDS.c.stamp.is_not(None), OneOf(RECORDS.c.stamp, "stamps")
    )
)

_OTHERS_WORDS = Retained(
    "others_words",
    "What other people and agents wrote about the user belongs to them, and was not searched. "
    "Redact the change or the thread that holds it.",
)
_SNAPSHOT_LABELS = Retained(
    "snapshot_labels", "A snapshot's label is the company's, and stays even if it names the user."
)
_OTHER_PROJECTS = Retained(
    "other_projects",
    "The user's data in other projects and their own notes go only when project_id is null.",
)
_OTHER_COPIES = Retained(
    "other_copies",
    "The same words in any other document, message or resource were not searched for.",
)
_IMAGES = Retained(
    "images",
    "The images in the image directory are replaced. One that was dumped or copied elsewhere "
    "holds the data until you replace it.",
)
_DATABASE = {
    "postgresql": Retained(
        "database",
        "PostgreSQL keeps deleted rows in its files until vacuum lets it overwrite them, and in "
        "its write-ahead log until that is recycled. Replicas do the same, and backups keep them "
        "until they expire.",
    ),
    "sqlite": Retained(
        "database",
        "An erasure rewrites SQLite's file and empties its log. Backups, file system snapshots "
        "and the disk's freed blocks are out of its reach.",
    ),
}


async def report_shared_records(write: Write, forgetting: Forgetting) -> None:
    """The person's own records have no such posting, so these are the ones that stay."""
    term = facet("person", forgetting.person.user_id)
    ((count,),) = await write.fetch(_COUNT, term=term)
    stamps = [stamp for (stamp,) in await write.fetch(_NEWEST, term=term, limit=_MOST_RECORD_IDS)]
    records = sorted(map(tuple, await write.fetch(_RECORD_IDS, stamps=stamps)), reverse=True)
    reason = (
        "These resources, in any project, are not the user's own, and name them as author, "
        "reporter, evaluator or executor. Others rely on them and on their evidence. "
        f"At most the newest {_MOST_RECORD_IDS} are listed."
    )
    forgetting.retained.append(
        Retained("shared_records", reason, count, [record_id for _, record_id in records])
    )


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


def beyond_a_forget(store: Store, project_id: str | None) -> list[Retained]:
    elsewhere = [] if project_id is None else [_OTHER_PROJECTS]
    return [*elsewhere, _OTHERS_WORDS, _SNAPSHOT_LABELS, *_earlier_copies(store)]


def beyond_a_redaction(store: Store) -> list[Retained]:
    return [_OTHER_COPIES, *_earlier_copies(store)]


def _earlier_copies(store: Store) -> list[Retained]:
    return [_IMAGES, _DATABASE[store.dialect]] if store.durable else []
