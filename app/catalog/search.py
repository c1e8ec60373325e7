"""Search and summary, which answer from the derived tables instead of walking the records."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import sqlalchemy as sa

from app.catalog import postings
from app.catalog.kinds import RESOURCE_KINDS
from app.catalog.search_schemas import CompanyLearningCount, CompanyLearningSearch
from app.core.scope import NAMESPACE_PREFIX
from app.core.text import words
from app.procedures.instruction_terms import INSTRUCTED_KINDS
from app.records.reading import read_listed
from app.records.tables import RECORD_COUNTS, RECORDS, TERM_SEPARATOR, Record
from app.records.terms import facet, status_facet
from app.store import OneOf, Reader, Statement

_END_OF_TIME = b"\xff"
_LARGEST_BATCH = 2000
_MOST_WORDS_LOOKED_UP = 4
# Sorting a posting costs about this much less than fetching a record to look at its terms.
_POSTINGS_PER_RECORD = 40


class _Candidate(NamedTuple):
    key: bytes
    stamp: bytes
    kind: str
    bound: str
    namespace: str | None
    terms: str

    def has_prefix(self, prefix: str) -> bool:
        return TERM_SEPARATOR + prefix in TERM_SEPARATOR + str(self.terms)

    def has_one_of_each(self, choices: Sequence[Sequence[str]]) -> bool:
        terms = set(str(self.terms).split(TERM_SEPARATOR))
        return not any(map(terms.isdisjoint, choices))

    @property
    def is_ours(self) -> bool:
        return self.namespace is None or str(self.namespace).startswith(NAMESPACE_PREFIX)


_CANDIDATES = Statement(
    sa.select(*(RECORDS.c[name] for name in _Candidate._fields))
    .where(RECORDS.of_company, OneOf(RECORDS.c.stamp, "stamps"))
    .order_by(RECORDS.c.stamp.desc())
)
_COUNTS = Statement(
    sa.select(RECORD_COUNTS.c.kind, RECORD_COUNTS.c.status, sa.func.sum(RECORD_COUNTS.c.total))
    .where(RECORD_COUNTS.of_company)
    .group_by(RECORD_COUNTS.c.kind, RECORD_COUNTS.c.status)
    .order_by(RECORD_COUNTS.c.kind, RECORD_COUNTS.c.status)
)


@dataclass(frozen=True)
class Wanted:
    """A resource must have a term that begins with each prefix, and one term of each choice."""

    prefixes: Sequence[str]
    choices: Sequence[Sequence[str]]

    @classmethod
    def of(cls, asked: CompanyLearningSearch) -> "Wanted":
        members = asked.filter.scope_members() if asked.filter else {}
        choices = [[facet(name, value)] for name, value in members.items()]
        text = asked.filter and asked.filter.text
        # The longest words come first, as they are likely the rarest.
        prefixes = sorted(set(words(text or "")), key=lambda word: (-len(word), word))
        if asked.status is not None:
            kinds = [asked.kind] if asked.kind else RESOURCE_KINDS
            choices.append([status_facet(kind, asked.status) for kind in kinds])
        elif asked.kind is not None:
            prefixes.insert(0, status_facet(asked.kind, ""))
        return cls(prefixes, choices)


async def search(reader: Reader, wanted: Wanted, before: bytes | None, limit: int) -> list[Record]:
    """The newest matches that are older than the stamp `before`, verified."""
    term_lists, broad_prefixes = [postings.Terms(choice) for choice in wanted.choices], []
    for prefix in wanted.prefixes[:_MOST_WORDS_LOOKED_UP]:
        terms = await postings.terms_with_prefix(reader, prefix)
        if terms is None:
            broad_prefixes.append(prefix)
        else:
            term_lists.append(terms)

    matches: dict[bytes, str] = {}
    before, batch, looked_at = before or _END_OF_TIME, limit, 0
    while len(matches) < limit:
        looked_at += batch
        stamps = await _candidates(reader, term_lists, broad_prefixes, before, batch, looked_at)
        found = await _matching(reader, wanted, stamps)
        matches |= {each.key: each.bound for each in found[: limit - len(matches)]}
        if len(stamps) < batch:
            break
        before, batch = stamps[-1], min(batch * 4, _LARGEST_BATCH)
    return await read_listed(reader, matches)


async def _matching(reader: Reader, wanted: Wanted, stamps: Sequence[bytes]) -> list[_Candidate]:
    rows = map(_Candidate._make, await reader.fetch(_CANDIDATES, stamps=stamps))
    left = [each for each in rows if each.is_ours and each.has_one_of_each(wanted.choices)]
    for prefix in wanted.prefixes:
        found = {each.stamp for each in left if each.has_prefix(prefix)}
        unsure = {each.stamp for each in left if each.kind in INSTRUCTED_KINDS} - found
        if unsure and postings.is_word(prefix):
            found |= await postings.instructed(reader, prefix, unsure)
        left = [each for each in left if each.stamp in found]
    return left


async def _candidates(
    reader: Reader,
    term_lists: Sequence[postings.Terms],
    broad_prefixes: Sequence[str],
    before: bytes,
    batch: int,
    looked_at: int,
) -> list[bytes]:
    """A batch of stamps that leaves out no match, from the condition that is rarest here.

    A broad prefix has to be sorted whole, which pays only once walking by time has cost as much.
    """
    options = [await postings.newest_with_terms(reader, each, before, batch) for each in term_lists]
    for prefix in broad_prefixes:
        stamps = await postings.newest_with_prefix(
            reader, prefix, before, batch, most_sorted=looked_at * _POSTINGS_PER_RECORD
        )
        if stamps is not None:
            options.append(stamps)
    if not options:
        return await postings.newest(reader, before, batch)
    # The shortest list, and among full ones that which reaches furthest back.
    return min(options, key=lambda stamps: (len(stamps), stamps[-1:]))


async def summary(reader: Reader) -> list[CompanyLearningCount]:
    return [
        CompanyLearningCount(kind=kind, status=status, count=int(total))
        for kind, status, total in await reader.fetch(_COUNTS)
        if total
    ]
