"""Search and summary, which answer from the derived tables instead of walking the records."""

from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from app.catalog import postings
from app.catalog.kinds import RESOURCE_KINDS
from app.catalog.search_schemas import CompanyLearningCount, CompanyLearningSearch
from app.core.scope import NAMESPACE_PREFIX
from app.core.text import words
from app.store import OneOf, Reader, Statement
from app.store.records.reading import read_listed
from app.store.records.tables import RECORD_COUNTS, RECORDS, TERM_SEPARATOR, Record
from app.store.records.terms import facet, status_facet

_END_OF_TIME = b"\xff"
_LARGEST_BATCH = 2000
_MOST_WORDS_LOOKED_UP = 4
# Sorting a posting costs about this much less than fetching a record to look at its terms.
_POSTINGS_PER_RECORD = 40

_CANDIDATES = Statement(
    sa.select(RECORDS.c.key, RECORDS.c.bound, RECORDS.c.namespace, RECORDS.c.terms)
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

    def matches(self, stored_terms: str) -> bool:
        lines = TERM_SEPARATOR + stored_terms
        if not all(TERM_SEPARATOR + prefix in lines for prefix in self.prefixes):
            return False
        terms = set(stored_terms.split(TERM_SEPARATOR))
        return not any(map(terms.isdisjoint, self.choices))


async def search(reader: Reader, wanted: Wanted, before: bytes | None, limit: int) -> list[Record]:
    """The newest matches that are older than the stamp `before`, verified."""
    term_lists, broad_prefixes = list(wanted.choices), []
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
        for key, bound, namespace, terms in await reader.fetch(_CANDIDATES, stamps=stamps):
            is_ours = namespace is None or str(namespace).startswith(NAMESPACE_PREFIX)
            if len(matches) < limit and is_ours and wanted.matches(str(terms)):
                matches[key] = bound
        if len(stamps) < batch:
            break
        before, batch = stamps[-1], min(batch * 4, _LARGEST_BATCH)
    return await read_listed(reader, matches)


async def _candidates(
    reader: Reader,
    term_lists: Sequence[Sequence[str]],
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
