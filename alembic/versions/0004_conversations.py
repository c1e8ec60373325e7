"""Threads and their messages."""

import sqlalchemy as sa

from app.store.migrating import (
    binary,
    create_company_index,
    create_company_table,
    integer,
    seal_columns,
    text,
)

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    create_threads()
    create_messages()
    create_bookkeeping()


def create_threads() -> None:
    create_company_table(
        "threads",
        binary("id"),
        text("project_id"),
        text("agent_id"),
        text("name"),
        integer("last_position"),
        integer("erased_through"),
        integer("updated_at", nullable=True),
        key=("id",),
    )
    for name, columns in {
        "threads_by_time": (),
        "threads_by_project": ("project_id",),
        "threads_by_agent": ("agent_id",),
        "threads_by_project_and_agent": ("project_id", "agent_id"),
    }.items():
        create_company_index(
            name, "threads", *columns, "updated_at", "id", where="updated_at IS NOT NULL"
        )


def create_messages() -> None:
    create_company_table(
        "messages",
        binary("thread_id"),
        integer("position"),
        text("id"),
        text("project_id"),
        text("agent_id"),
        text("thread"),
        text("who"),
        text("owner", nullable=True),
        text("run", nullable=True),
        integer("call_position", nullable=True),
        integer("call_index", nullable=True),
        binary("origin"),
        integer("recorded_at"),
        integer("size"),
        binary("data", nullable=True),
        binary("text", nullable=True),
        *seal_columns(),
        sa.CheckConstraint("who IN ('user', 'assistant', 'tool', 'summary')", name="messages_who"),
        sa.ForeignKeyConstraint(
            ["company_id", "thread_id"],
            ["threads.company_id", "threads.id"],
            name="messages_thread",
        ),
        key=("thread_id", "position"),
    )
    create_company_index("messages_by_chain", "messages", "chain", "thread_id", "position")
    create_company_index("messages_by_id", "messages", "id")
    create_company_index(
        "messages_summaries", "messages", "thread_id", "position", where="who = 'summary'"
    )
    create_company_index(
        "messages_by_call",
        "messages",
        "thread_id",
        "call_position",
        where="call_position IS NOT NULL",
    )


def create_bookkeeping() -> None:
    create_company_table(
        "thread_owners",
        binary("chain"),
        binary("thread_id"),
        text("owner"),
        integer("last_position"),
        integer("updated_at"),
        key=("chain", "thread_id"),
        compact=True,
    )
    create_company_index(
        "thread_owners_by_time", "thread_owners", "chain", "updated_at", "thread_id"
    )
    create_company_index(
        "thread_owners_by_owner", "thread_owners", "owner", "updated_at", "thread_id"
    )
    create_company_table(
        "thread_requests",
        binary("id"),
        integer("first_position"),
        integer("last_position"),
        key=("id",),
        compact=True,
    )
    create_company_table(
        "open_calls",
        binary("thread_id"),
        integer("position"),
        integer("call_index"),
        text("call_id"),
        text("tool"),
        binary("chain"),
        key=("thread_id", "position", "call_index"),
    )
    create_company_index(
        "open_calls_by_id", "open_calls", "thread_id", "call_id", "tool", "position", "call_index"
    )
    create_company_index("open_calls_by_chain", "open_calls", "chain")
