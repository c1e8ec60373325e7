"""A note is recalled by its name, its meta values and its content."""

from collections.abc import Sequence

from app.exposures.showing import Showing
from app.memory.recalling import recalled
from app.notes.schemas import Note
from app.notes.shelves import Shelf
from app.search.ahead import read_ahead
from app.search.query import Query
from app.search.ranking import rank_in
from app.search.reading import Part
from app.search.sources import Asking, View, strings_in
from app.store import Reader


async def search(
    shown: Showing, shelves: Sequence[Shelf], query: Query, limit: int
) -> tuple[list[Note], bool]:
    """The best notes, the very best first, and whether there are more."""
    parts = await shown.reader.each_at_once(_part(shown.reader, each, query) for each in shelves)
    ranking = await rank_in(list(filter(None, parts)), query, limit + 1)
    best = ranking.found[:limit]
    shown.documents(each.shown.row for each in best)
    by_chain = {shelf.chain: shelf for shelf in shelves}
    notes = [by_chain[each.view.chain].present(each.shown.row) for each in best]
    return notes, len(ranking.found) > limit


async def _part(reader: Reader, shelf: Shelf, query: Query) -> Part | None:
    """Most shelves are seen whole, so that is read in the same trip that finds out."""
    view, whole = await reader.at_once(
        _view(reader, shelf), read_ahead(reader, RECALLED_NOTES, shelf.chain, query)
    )
    if view is None:
        return None
    return await Part.open(reader, view) if view.hidden else whole


async def _view(reader: Reader, shelf: Shelf) -> View | None:
    is_served, hidden = await reader.at_once(shelf.is_served(reader), shelf.hidden_notes(reader))
    return View(RECALLED_NOTES, shelf.chain, set(map(str.encode, hidden))) if is_served else None


async def _views_for(reader: Reader, asking: Asking) -> list[View]:
    """The person's own shelf and the project's. Both lie outside every mission."""
    caller, learner = asking.caller, asking.learner
    scope = asking.scope.replace(mission_id=None)
    shelves = []
    if learner.user_id is not None and caller.covers(scope):
        shelves.append(Shelf(caller, "user", learner, None))
    if caller.covers(scope.replace(visibility="shared")):
        shelves.append(Shelf(caller, "project", learner._replace(user_id=None), None))
    return list(filter(None, await reader.each_at_once(_view(reader, each) for each in shelves)))


RECALLED_NOTES = recalled(
    "notes",
    texts=lambda note, body: [note.id, *strings_in(body)],
    ref=lambda note, _: {"shelf": "user" if note.user_id else "project", "name": note.id},
    shown=lambda body: str(body["content"]),
    views=_views_for,
)
