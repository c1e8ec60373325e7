"""One question, put to every source that a feature declares."""

from collections.abc import Iterator

from app.core.scope import Scope
from app.exposures.showing import showing
from app.memory.documents import DOCUMENTS
from app.recall.schemas import RecallItem, RecallQuestion, RecallResponse
from app.search.passages import best_passage
from app.search.query import asked
from app.search.ranking import Found, Ranking, rank
from app.search.sources import Asking, Source
from app.store import Learner
from app.store.freezes import mode_of
from app.web.caller import Caller
from app.web.service import Service


async def recall(
    service: Service,
    caller: Caller,
    scope: Scope,
    learner: Learner,
    question: RecallQuestion,
    session_id: str | None = None,
) -> RecallResponse:
    query = await asked(
        service, caller, question.query, since=question.since_millis, until=question.until_millis
    )
    async with showing(caller, learner, session_id, keyed=True) as shown:
        reader = shown.reader
        asking = Asking(caller, scope, learner, await mode_of(reader, learner) == "off")
        views = [
            view
            for source in reader.schema.declared(Source)
            if question.sources is None or source.name in question.sources
            for view in await source.views(reader, asking)
        ]
        ranking = await rank(reader, views, query, question.limit + 1)
        given = list(_within_budget(ranking, question))
        shown.documents(each.shown.row for each, _ in given if each.view.source.source is DOCUMENTS)

    items = [
        RecallItem.model_validate(
            {
                "source": found.view.source.name,
                "ref": found.shown.ref,
                "text": text,
                "score": found.score,
                "at_millis": found.at,
            }
        )
        for found, text in given
    ]
    more = len(items) < len(ranking.found)
    return RecallResponse(items=items, more=more, ranked_by=ranking.ranked_by)


def _within_budget(ranking: Ranking, question: RecallQuestion) -> Iterator[tuple[Found, str]]:
    room = question.budget_bytes
    for found in ranking.found[: question.limit]:
        text = best_passage(found.shown.text, ranking.words, found.nearest_text())
        if room is not None:
            if len(text.encode()) > room:
                continue
            room -= len(text.encode())
        yield found, text
