"""Pages of changes and of a learner's documents."""

from itertools import chain

import orjson

from app.exposures.showing import Showing, showing
from app.learners.access import shown_to
from app.learners.queries import (
    ChangeFilter,
    agent_pending_rows,
    change_sizes,
    changes_by_id,
    review_queue,
)
from app.learners.review import present_for_review
from app.learners.schemas import (
    TRAITS_SUBJECT,
    LearnerChangePage,
    LearnerDoc,
    LearnerDocPage,
    LearnerDocsRequest,
    LearnerPendingRequest,
    LearnerState,
    ListedTable,
)
from app.memory.documents import Document, DocumentKey, document, learner_docs
from app.memory.tables import present
from app.store import Learner
from app.store.freezes import mode_of
from app.web.paging import Pager, Paging
from app.web.routing import Call

_FIRST_PAGE = Paging(limit=100)
_NOTHING = LearnerDocPage(items=[], next_cursor=None)


async def changes(
    call: Call, paging: Paging, *wanted: ChangeFilter, for_administrator: bool
) -> LearnerChangePage:
    """Those that match any of the filters, which must not overlap."""
    company = call.caller.company
    pager = Pager(call, paging, "review" if for_administrator else "changes", *chain(*wanted))
    async with company.read() as reader:
        found: list[tuple[int, str]] = []
        for each in wanted:
            found += await review_queue(reader, each, after=pager.after, limit=pager.fetch_limit)
        found.sort(reverse=True)
        pager.fit(await change_sizes(reader, [id for _, id in found]))
        positions, cursor = pager.cut(found, list)
        rows = await changes_by_id(reader, [id for _, id in positions])
        if for_administrator:
            items = [await present_for_review(reader, row) for row in rows]
        else:
            items = [present(row) for row in await shown_to(call.caller, reader, rows)]
    return LearnerChangePage(items=items, next_cursor=cursor)


async def pending(call: Call, agent: Learner, request: LearnerPendingRequest) -> LearnerChangePage:
    wanted = (agent.project_id, agent.agent_id, request.created_before_millis)
    pager = Pager(call, request, "pending changes", *wanted)
    async with call.caller.company.read() as reader:
        found = await agent_pending_rows(
            reader, *wanted, after=pager.after, limit=pager.fetch_limit
        )
    rows, cursor = pager.cut(found, lambda row: (row.chain_key, row.id))
    return LearnerChangePage(items=[present(row) for row in rows], next_cursor=cursor)


async def state(call: Call, learner: Learner, session_id: str | None) -> LearnerState:
    async with showing(call.caller, learner, session_id) as shown:
        mode = await mode_of(shown.reader, learner)
        if mode == "off":
            return LearnerState(
                mode=mode, traits=None, lessons=_NOTHING, skills=_NOTHING, outcomes=_NOTHING
            )

        async def first_page(table: ListedTable) -> LearnerDocPage:
            return await _docs(
                shown, _docs_pager(call, _FIRST_PAGE, learner, table), learner, table
            )

        traits = await document(shown.reader, DocumentKey(learner, "traits", TRAITS_SUBJECT))
        shown.documents([traits] if traits else [])
        return LearnerState(
            mode=mode,
            traits=present_doc(traits) if traits else None,
            lessons=await first_page("lessons"),
            skills=await first_page("skills"),
            outcomes=await first_page("outcomes"),
        )


async def docs(call: Call, learner: Learner, request: LearnerDocsRequest) -> LearnerDocPage:
    pager = _docs_pager(call, request, learner, request.table)
    async with showing(call.caller, learner, request.session_id) as shown:
        if await mode_of(shown.reader, learner) == "off":
            return _NOTHING
        return await _docs(shown, pager, learner, request.table)


def present_doc(row: Document) -> LearnerDoc:
    return LearnerDoc(
        id=row.id,
        body=orjson.loads(row.body),
        version=row.version,
        created_at_millis=row.created_at,
        updated_at_millis=row.updated_at,
    )


def _docs_pager(call: Call, paging: Paging, learner: Learner, table: ListedTable) -> Pager:
    return Pager(call, paging, "documents", *learner, table)


async def _docs(
    shown: Showing, pager: Pager, learner: Learner, table: ListedTable
) -> LearnerDocPage:
    found = await learner_docs(
        shown.reader, table, learner, after=pager.after, limit=pager.fetch_limit
    )
    rows, cursor = pager.cut(found, lambda row: (row.created_at, row.id))
    shown.documents(rows)
    return LearnerDocPage(items=[present_doc(row) for row in rows], next_cursor=cursor)
