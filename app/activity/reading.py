"""Pages of the feed, and the places between them."""

from typing import Any, NamedTuple

import sqlalchemy as sa

from app.activity.indexing import progress_of
from app.activity.scanning import Sieve, scan
from app.activity.schemas import ActivityEvent, ActivityFilter
from app.activity.showing import shown
from app.catalog.schemas import CompanyLearningResource
from app.core.errors import InvalidRequest
from app.records.reading import stamps_by_key
from app.store import LIMIT, Company, OneOf, Person, Reader, Statement
from app.store.ledger.facts import person_pseudonym
from app.store.ledger.rows import HEADS
from app.store.tables.own import LEAVES, TOMBSTONES
from app.store.tree.sealing import latest_checkpoint, verifier_key_of

_MOST_PROJECTS = 500
_ONE_RESOURCE = ("procedure", "strategy")


def _projects() -> sa.Select[Any]:
    """One step of the index for each project, however many chains it has."""
    first = sa.select(sa.func.min(HEADS.c.namespace).label("name")).where(HEADS.of_company)
    projects = first.cte("projects", recursive=True)
    following = first.where(HEADS.c.namespace > projects.c.name).scalar_subquery()
    projects = projects.union_all(sa.select(following).where(projects.c.name.is_not(None)))
    return sa.select(projects.c.name).limit(LIMIT)


_PROJECTS = Statement(_projects())
_TOMBSTONES = Statement(
    sa.select(TOMBSTONES.c.hash).where(TOMBSTONES.of_company, OneOf(TOMBSTONES.c.hash, "hashes"))
)


class Place(NamedTuple):
    """A point between two events, in one history of the company."""

    origin: str
    position: int
    last_row_id: str
    """That of the leaf before it. This tells histories apart if no restore was announced."""


class Page(NamedTuple):
    events: list[ActivityEvent]
    place: Place
    """Where the next page begins."""
    more: bool


class HistoryChanged(InvalidRequest):
    def __init__(self) -> None:
        super().__init__(
            "cursor: it is from before the company was restored, so the events after it may be "
            "others; start again without it, from `since_millis`, and skip the ids that you have"
        )


async def events_after(
    company: Company, place: Place | None, wanted: ActivityFilter, limit: int
) -> Page:
    """Oldest first, from the start if no place is given, as far as the feed is indexed."""
    async with company.read(keyed=True) as reader:
        origin, size = await _extent(company, reader, place)
        positions = range(place.position if place else 0, size)
        sieve = await _sieve(company, reader, wanted)
        events, rest = await scan(reader, sieve, positions, newest_first=False, limit=limit)
        following = rest.start if rest else max(size, positions.start)
        place = await _place(reader, origin, following)
        return Page(await shown(reader, events), place, bool(rest))


async def events_before(
    company: Company, place: Place | None, wanted: ActivityFilter, limit: int
) -> Page:
    """Newest first, from the end if no place is given."""
    async with company.read(keyed=True) as reader:
        origin, size = await _extent(company, reader, place)
        positions = range(place.position if place else size)
        sieve = await _sieve(company, reader, wanted)
        events, rest = await scan(reader, sieve, positions, newest_first=True, limit=limit)
        place = await _place(reader, origin, rest.start + 1 if rest else 0)
        return Page(await shown(reader, events), place, bool(rest))


async def end_of_feed(company: Company) -> Place:
    async with company.read(keyed=True) as reader:
        return await _place(reader, *await _extent(company, reader, None))


async def _extent(company: Company, reader: Reader, place: Place | None) -> tuple[str, int]:
    sealed = await latest_checkpoint(reader, verifier_key_of(company))
    origin = sealed.origin if sealed else ""
    if place and place.origin and place != await _place(reader, origin, place.position):
        raise HistoryChanged
    return origin, (await progress_of(reader)).size


async def _place(reader: Reader, origin: str, position: int) -> Place:
    leaf = await reader.row(LEAVES, position - 1)
    return Place(origin, position, leaf.row_id if leaf else "")


async def _sieve(company: Company, reader: Reader, wanted: ActivityFilter) -> Sieve:
    # Those that usually match least come first, since one that runs out spares the others.
    columns: dict[str, set[Any]] = {}
    if wanted.target_id:
        columns["target"] = {wanted.target_id.encode()}
    if wanted.resource:
        columns["target"] = await _stamps(reader, wanted.resource)
    if wanted.user_id:
        columns["person"] = await _hashes(company, reader, wanted.user_id)
    for column in ("credential_id", "agent_id", "project_id"):
        if value := getattr(wanted, column):
            columns[column] = {value}
    if wanted.actions:
        columns["action"] = set(wanted.actions)
    return Sieve(columns, wanted.since_millis, wanted.until_millis)


async def _stamps(reader: Reader, resource: CompanyLearningResource) -> set[bytes]:
    """A strategy and its procedure share their id, and their history."""
    kinds = _ONE_RESOURCE if resource.kind in _ONE_RESOURCE else [resource.kind]
    keys = [resource.replace(kind=kind).address(reader.company_id).key for kind in kinds]
    return set((await stamps_by_key(reader, keys)).values())


async def _hashes(company: Company, reader: Reader, user_id: str) -> set[str]:
    """The person's own, and their tombstones, which are all that some forgets have."""
    projects = {None, *(name for (name,) in await reader.fetch(_PROJECTS, limit=_MOST_PROJECTS))}
    hashes = [company.person_hash(Person(user_id, project_id)) for project_id in projects]
    buried = await reader.fetch(_TOMBSTONES, hashes=hashes)
    return {person_pseudonym(reader, user_id), *(hash for (hash,) in buried)}
