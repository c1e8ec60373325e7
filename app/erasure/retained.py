"""What an erasure leaves behind. A record type reports its own."""

from collections import Counter

from app.store import Retained, Store

_OTHERS_WORDS = Retained(
    "others_words",
    "What other people and agents wrote about the user belongs to them, and was not searched. "
    "Find the user's name, and redact it as a text.",
)
_SNAPSHOT_LABELS = Retained(
    "snapshot_labels",
    "A snapshot's label is the company's, and stays until the name in it is redacted as a text.",
)
_OTHER_PROJECTS = Retained(
    "other_projects",
    "The user's data in other projects and their own notes go only when project_id is null.",
)
_OTHER_COPIES = Retained(
    "other_copies",
    "The same words in any other document, message or resource were not searched for.",
)
_OTHER_FORMS = Retained(
    "other_copies",
    "The text stays wherever the filters left it out, and wherever it is spelt, split or encoded "
    "otherwise.",
)
_IMAGES = Retained(
    "images",
    "The images in the image directory are replaced. One that was dumped or copied elsewhere "
    "holds the data until you replace it.",
)
_OLDER_IMAGES = Retained(
    "images",
    "Earlier images hold the data until newer ones replace them. A restore erases it again.",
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


def beyond_a_forget(store: Store, project_id: str | None) -> list[Retained]:
    elsewhere = [] if project_id is None else [_OTHER_PROJECTS]
    return [*elsewhere, _OTHERS_WORDS, _SNAPSHOT_LABELS, *_earlier_copies(store)]


def beyond_a_redaction(store: Store) -> list[Retained]:
    return [_OTHER_COPIES, *_earlier_copies(store)]


def beyond_a_text_redaction(store: Store, in_identifiers: Counter[str]) -> list[Retained]:
    reason = (
        "So many records, of these types, hold the text in a name or an id, which cannot be "
        "rewritten. A find lists them. Keys and accounts were not searched."
    )
    identifiers = Retained("identifiers", reason, in_identifiers.total(), sorted(in_identifiers))
    return [identifiers, _OTHER_FORMS, *_earlier_copies(store)]


def beyond_retention(store: Store, held: int, digests: Retained) -> list[Retained]:
    reason = "So many records are past their time, and stay until their legal holds are released."
    left = [each for each in (Retained("legal_holds", reason, held), digests) if each.count]
    return [*left, _OLDER_IMAGES, _DATABASE[store.dialect]] if store.durable else left


def _earlier_copies(store: Store) -> list[Retained]:
    return [_IMAGES, _DATABASE[store.dialect]] if store.durable else []
