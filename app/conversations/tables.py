"""The memory table, and the counters beside it.

A message's `seq` is stored as `position`, since `seq` is a chained row's place on its chain.
"""

import hashlib
from typing import Annotated, Literal, NamedTuple, get_args

import orjson
import sqlalchemy as sa

from app.conversations.schemas import ConversationCoverage, MessageData, Who
from app.core.digest import encode
from app.core.marks import Holds, ProseBytes, Ref, RefBytes
from app.store import UNANCHORED, Anchor, Chain, Chained, Learner, Operational, index

WHO_CHECK = f"who IN {get_args(Who)}"
ITEM_START = b'{"item":'
"""How the `data` of a framework's item begins, and that of no other row."""

Clears = Literal["thread", "chain"]


class Thread(NamedTuple):
    project_id: str
    agent_id: str
    name: str

    @property
    def id(self) -> bytes:
        return hashlib.sha256(encode(self)).digest()

    @property
    def lock(self) -> str:
        return f"thread {self.id.hex()}"

    def chain_of(self, owner: str | None) -> Chain:
        return Chain.of_learner(Learner(self.project_id, self.agent_id, owner))


class ThreadRow(NamedTuple):
    """It outlives its messages, so that no position is given out twice."""

    id: RefBytes
    project_id: Ref
    agent_id: Ref
    name: Ref
    last_position: int
    erased_through: int
    """The last position when rows were last erased. A summary has to reach beyond it."""
    updated_at: int | None
    """None while the thread has no message, which keeps it out of listings."""


class MessageRow(NamedTuple):
    thread_id: RefBytes
    position: int
    id: Ref
    """Opaque: it names the row in the record of a redaction."""
    project_id: Ref
    agent_id: Ref
    thread: Ref
    who: Who
    owner: Ref | None
    run: Ref | None
    call_position: int | None
    """For a tool row, the row that made the call that it answers."""
    call_index: int | None
    origin: RefBytes
    """A keyed hash of the request's ids, by which a replay is known. It covers no content."""
    recorded_at: int
    size: int
    """Its bytes in a response, so that a page is cut before any content is fetched."""
    # The content comes last: SQLite reads through it to reach any later column.
    data: Annotated[bytes, Holds(MessageData)] | None
    text: ProseBytes | None
    anchor: Anchor = UNANCHORED


class Withdrawal(NamedTuple):
    """Marks one message as withdrawn. It lies on that message's chain, and is erased with it."""

    thread_id: RefBytes
    position: int
    project_id: Ref
    agent_id: Ref
    thread: Ref
    owner: Ref | None
    clears: Clears | None
    """Where no earlier message stands either, so that a read can start from here."""
    thread_end: int
    """The thread's last position at the time. A summary up to there may repeat the message."""
    withdrawn_at: int
    anchor: Anchor = UNANCHORED


class ThreadOwner(NamedTuple):
    """A thread as one of the people in it sees it."""

    chain: RefBytes
    thread_id: RefBytes
    owner: Ref
    last_position: int
    updated_at: int


class ThreadRequest(NamedTuple):
    """A spent request id, as a keyed hash, and the rows that it wrote."""

    id: RefBytes
    first_position: int
    last_position: int


class WithdrawalRequest(NamedTuple):
    """A spent request id and what it asked for, as keyed hashes, and its result."""

    id: RefBytes
    origin: RefBytes
    withdrawn: int
    newest_position: int | None


class OpenCall(NamedTuple):
    """A tool call that no row answers."""

    thread_id: RefBytes
    position: int
    call_index: int
    call_id: Ref
    tool: Ref
    chain: RefBytes


def shown(row: MessageRow, **more: str | int) -> bytes:
    """The row as a `ConversationMessage`, without parsing its data."""
    return orjson.dumps(
        {
            **more,
            "seq": row.position,
            "thread": row.thread,
            "who": row.who,
            "text": None if row.text is None else row.text.decode(),
            "data": None if row.data is None else orjson.Fragment(row.data),
            "run": row.run,
            "owner": row.owner,
            "recorded_at_millis": row.recorded_at,
        }
    )


def covered_by(summary: MessageRow) -> int:
    """The position of the last row that the summary covers."""
    return ConversationCoverage.from_stored(summary.data or b"").upTo


def address_of(row: MessageRow | Withdrawal) -> dict[str, object]:
    """As a redaction of one message takes it."""
    return {
        "project_id": row.project_id,
        "agent_id": row.agent_id,
        "thread": row.thread,
        "seq": row.position,
    }


def exported(row: MessageRow) -> object:
    return orjson.Fragment(shown(row, project_id=row.project_id, agent_id=row.agent_id))


def exported_withdrawal(mark: Withdrawal) -> object:
    return {
        **address_of(mark),
        "withdrawn_at_millis": mark.withdrawn_at,
    }


def _newest_first(name: str, *columns: str) -> sa.Index:
    return index(name, *columns, "updated_at", "id", where="updated_at IS NOT NULL")


THREADS = Operational(
    "threads",
    ThreadRow,
    _newest_first("threads_by_time"),
    _newest_first("threads_by_project", "project_id"),
    _newest_first("threads_by_agent", "agent_id"),
    _newest_first("threads_by_project_and_agent", "project_id", "agent_id"),
    key=("id",),
)
MESSAGES = Chained(
    "messages",
    MessageRow,
    sa.CheckConstraint(WHO_CHECK, name="messages_who"),
    sa.ForeignKeyConstraint(
        ["company_id", "thread_id"], ["threads.company_id", "threads.id"], name="messages_thread"
    ),
    index("messages_by_id", "id"),
    index("messages_by_time", "recorded_at"),
    index("messages_summaries", "thread_id", "position", where="who = 'summary'"),
    index("messages_by_call", "thread_id", "call_position", where="call_position IS NOT NULL"),
    key=("thread_id", "position"),
)
WITHDRAWALS = Chained(
    "withdrawals",
    Withdrawal,
    index("withdrawals_clearing_threads", "thread_id", "position", where="clears = 'thread'"),
    index(
        "withdrawals_clearing_chains", "chain", "thread_id", "position", where="clears IS NOT NULL"
    ),
    key=("thread_id", "position"),
)
THREAD_OWNERS = Operational(
    "thread_owners",
    ThreadOwner,
    index("thread_owners_by_time", "chain", "updated_at", "thread_id"),
    index("thread_owners_by_owner", "owner", "updated_at", "thread_id"),
    key=("chain", "thread_id"),
    compact=True,
)
THREAD_REQUESTS = Operational("thread_requests", ThreadRequest, key=("id",), compact=True)
WITHDRAWAL_REQUESTS = Operational(
    "withdrawal_requests", WithdrawalRequest, key=("id",), compact=True
)
OPEN_CALLS = Operational(
    "open_calls",
    OpenCall,
    index("open_calls_by_id", "thread_id", "call_id", "tool", "position", "call_index"),
    index("open_calls_by_chain", "chain"),
    key=("thread_id", "position", "call_index"),
)
