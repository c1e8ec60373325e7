"""Keeping forgotten people's names out of the ids that receipts list."""

from collections.abc import Iterable, Iterator
from itertools import islice

import regex
import sqlalchemy as sa

from app.core.text import fold
from app.erasure.schemas import ErasureReceipt, ErasureRetained
from app.store import Company, OneOf, Person, Reader, Statement
from app.store.tables.own import TOMBSTONES

MASK = "[forgotten]"

# The service makes these ids. Those of any other entry count as names, which users chose.
_OPAQUE = frozenset(
    {"credentials", "accounts", "namesake_accounts", "project_notes", "document_history"}
    | {"identifiers", "damaged_rows"}
)
# A shorter name would be found by chance within other words.
_SHORTEST_WITHIN_A_WORD = 3
_MOST_WORDS_IN_A_NAME = 8
_TRIED_AT_ONCE = 500
_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")

_FORGOTTEN = Statement(
    sa.select(TOMBSTONES.c.hash).where(TOMBSTONES.of_company, OneOf(TOMBSTONES.c.hash, "hashes"))
)


def names_in(receipt: ErasureReceipt) -> list[str]:
    return [name for entry in receipt.retained if _lists_names(entry) for name in entry.ids]


def without_names(receipt: ErasureReceipt) -> ErasureReceipt:
    return receipt.replace(
        retained=[each.replace(ids=[]) if _lists_names(each) else each for each in receipt.retained]
    )


def masked(receipt: ErasureReceipt, user_ids: Iterable[str]) -> ErasureReceipt:
    longest_first = sorted(user_ids, key=lambda user_id: (-len(user_id), user_id))

    def mask(name: str) -> str:
        for user_id in longest_first:
            name = MASK.join(_without(user_id, part) for part in name.split(MASK))
        return name

    return receipt.replace(
        retained=[
            each.replace(ids=list(map(mask, each.ids))) if _lists_names(each) else each
            for each in receipt.retained
        ]
    )


async def forgotten_in(
    reader: Reader, company: Company, receipt: ErasureReceipt, project_id: str | None
) -> set[str]:
    """A tombstone names nobody, so each run of words in the receipt's names is tried as a user."""
    people = (
        Person(run, project)
        for name in names_in(receipt)
        for run in _runs_of_words(name)
        for project in {None, project_id}
    )
    found: set[str] = set()
    while tried := {company.person_hash(each): each for each in islice(people, _TRIED_AT_ONCE)}:
        rows = await reader.fetch(_FORGOTTEN, hashes=list(tried))
        found.update(tried[tombstone].user_id for (tombstone,) in rows)
    return found


def _lists_names(entry: ErasureRetained) -> bool:
    return entry.what not in _OPAQUE


def _without(user_id: str, text: str) -> str:
    pattern = regex.escape(fold(user_id))
    if len(user_id) < _SHORTEST_WITHIN_A_WORD:
        pattern = rf"(?<![\p{{L}}\p{{N}}]){pattern}(?![\p{{L}}\p{{N}}])"
    text = regex.sub(pattern, MASK, text, flags=regex.IGNORECASE | regex.FULLCASE)
    # What is left of it is in another Unicode form.
    return MASK.join(
        regex.sub(pattern, MASK, fold(part)) if regex.search(pattern, fold(part)) else part
        for part in text.split(MASK)
    )


def _runs_of_words(name: str) -> Iterator[str]:
    yield name
    words = list(_WORD.finditer(name))
    for number, first in enumerate(words):
        for last in words[number : number + _MOST_WORDS_IN_A_NAME]:
            yield name[first.start() : last.end()]
