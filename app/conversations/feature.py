from app.conversations.forgetting import export_summaries, forget_summaries
from app.conversations.routes import router
from app.conversations.table_check import check_memory_table
from app.conversations.tables import MESSAGES, OPEN_CALLS, THREAD_OWNERS, THREAD_REQUESTS, THREADS
from app.conversations.watching import poll_threads
from app.web.feature import Feature

CONVERSATIONS = Feature(
    routers=[router],
    tables=[THREADS, MESSAGES, THREAD_OWNERS, THREAD_REQUESTS, OPEN_CALLS],
    forget_hooks=[forget_summaries],
    export_hooks=[export_summaries],
    schema_checks=[check_memory_table],
    background=[poll_threads],
)
