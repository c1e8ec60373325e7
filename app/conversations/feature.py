from app.conversations import tables
from app.conversations.forgetting import export_summaries, forget_summaries, people_summarised
from app.conversations.recalling import NO_LONGER_RECALLED, RECALLED_MESSAGES
from app.conversations.redaction import erase_messages
from app.conversations.retention import OLD_MESSAGES
from app.conversations.rewriting import MESSAGE_REWRITING
from app.conversations.routes import router
from app.conversations.table_check import check_memory_table
from app.conversations.watching import poll_threads
from app.memory.sessions import SESSIONS
from app.store import Learner, RecordType
from app.store.store import SchemaCheck
from app.web.feature import Feature

MESSAGE = RecordType(
    tables.MESSAGES,
    owner=lambda row: Learner(row.project_id, row.agent_id, row.owner),
    also_about=people_summarised,
    ref="id",
    written_at="recorded_at",
    refers_to=[SESSIONS],
    needs_room=lambda _: True,
    erase=erase_messages,
    rewriting=MESSAGE_REWRITING,
    found_as=tables.address_of,
    retention=[OLD_MESSAGES],
    forget_elsewhere=forget_summaries,
    export_elsewhere=export_summaries,
    exported=tables.exported,
)
WITHDRAWAL = RecordType(
    tables.WITHDRAWALS,
    owner=lambda mark: Learner(mark.project_id, mark.agent_id, mark.owner),
    written_at="withdrawn_at",
    refers_to=[tables.MESSAGES],
    found_as=tables.address_of,
    exported=tables.exported_withdrawal,
)
_COUNTERS = (
    tables.THREADS,
    tables.THREAD_OWNERS,
    tables.THREAD_REQUESTS,
    tables.WITHDRAWAL_REQUESTS,
    tables.OPEN_CALLS,
)

CONVERSATIONS = Feature(
    routers=[router],
    declares=[
        MESSAGE,
        WITHDRAWAL,
        *_COUNTERS,
        RECALLED_MESSAGES,
        NO_LONGER_RECALLED,
        SchemaCheck(check_memory_table),
    ],
    background=[poll_threads],
)
